#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "recon/core/index.hpp"

namespace recon::io {

/// Says how a chunk's samples became the bytes that are stored.
struct ZarrCodecs {
  enum class Packing : std::uint8_t { none, blosc, zstd, gzip, zlib };

  /// Takes in the next codec from bytes to bytes. Throws InputError for one that recon does not have.
  void add(std::string_view name, const std::filesystem::path& array);
  /// Returns false unless `stored` is sound, and fills `out` exactly.
  [[nodiscard]] bool unpack(std::span<const std::byte> stored, std::span<std::byte> out) const;

  Packing packing = Packing::none;
  bool has_checksum = false;
};

inline constexpr Index kZarrChecksumBytes = 4;
/// Tells whether the last bytes are the CRC-32C of the others.
bool ends_with_its_checksum(std::span<const std::byte> bytes);

[[noreturn]] void throw_unknown_codec(const std::filesystem::path& array, std::string_view name);

}  // namespace recon::io
