#include "recon/volume/hash.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "recon/core/error.hpp"

namespace recon {

static_assert(std::endian::native == std::endian::little,
              "voxels are hashed and stored as they lie in memory");

Digest digest_of(std::span<const std::byte> bytes) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes.data(), bytes.size()));
  return std::bit_cast<Digest>(canonical);
}

std::string hex_text(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

Digest slice_digest(std::span<const float> voxels) { return digest_of(std::as_bytes(voxels)); }

std::string volume_hash(std::span<const Digest> slices) {
  if (const auto missing = std::ranges::find(slices, Digest{}); missing != slices.end())
    throw ResultError("the device never delivered slice {}", missing - slices.begin());
  return hex_text(digest_of(std::as_bytes(slices)));
}

}  // namespace recon
