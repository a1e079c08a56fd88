#include <liblzf/lzf.h>

#include <utility>

#include "io/images/hdf5/hdf5_library.hpp"

namespace recon::io {
namespace {

/// Returns the unpacked size, or 0 for a damaged chunk. The filter's third value is the size of a chunk.
std::size_t unpack_lzf(unsigned /*flags*/, std::size_t count, const unsigned* values, std::size_t packed,
                       std::size_t* capacity, void** buffer) {
  constexpr std::size_t kLzfRatio = 88;  // three bytes repeat at most 264
  const unsigned size = count > 2 ? values[2] : 0;
  void* unpacked = size > 0 && size <= kLzfRatio * packed ? H5allocate_memory(size, false) : nullptr;
  if (unpacked == nullptr) return 0;
  const bool whole = lzf_decompress(*buffer, static_cast<unsigned>(packed), unpacked, size) == size;
  H5free_memory(std::exchange(*buffer, unpacked));
  *capacity = size;
  return whole ? size : 0;
}

}  // namespace

void register_hdf5_lzf() {
  constexpr H5Z_filter_t kLzfFilter = 32000;
  static const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kLzfFilter, 0, 1, "lzf", nullptr, nullptr, unpack_lzf};
  [[maybe_unused]] static const herr_t once = H5Zregister(&filter);
}

}  // namespace recon::io
