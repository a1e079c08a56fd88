#pragma once

#include "io/images/image_file.hpp"
#include "io/images/zarr/zarr_node.hpp"

namespace recon::io {

/// This is one of the types of number that a Zarr array may hold.
struct ZarrType {
  std::string_view code;  ///< Zarr 2 has this after the byte order,
  std::string_view name;  ///< and Zarr 3 has this.
  Index stored_bytes;
  SampleType read_as;
  /// Makes `count` samples of stored ones that lie `stride` bytes apart.
  void (*convert)(const std::byte* stored, Index stride, bool big_endian, Index count, std::byte* out);
  /// Writes one sample as it would be stored, little-endian.
  void (*store)(double value, std::byte* out);
};

/// Throws InputError if the array holds anything else.
const ZarrType& zarr_type_of(const ZarrNode& array);

/// Returns the sample that stands for all of a missing chunk, as it would be stored, little-endian.
std::array<std::byte, 8> zarr_fill_of(const ZarrNode& array, const ZarrType& type);

}  // namespace recon::io
