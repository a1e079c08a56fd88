#include "recon/volume/hash.hpp"

#include <fmt/ranges.h>
// slice_digests() sets the state's members, so the code must be that of this header and no shared library's.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "recon/core/error.hpp"
#include "recon/volume/hash_steps.hpp"

namespace recon {

static_assert(std::endian::native == std::endian::little,
              "voxels are hashed and stored as they lie in memory");

namespace {

Digest canonical_form(XXH128_hash_t hash) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, hash);
  return std::bit_cast<Digest>(canonical);
}

}  // namespace

Digest digest_of(std::span<const std::byte> bytes) {
  return canonical_form(XXH3_128bits(bytes.data(), bytes.size()));
}

std::string hex_text(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

Digest slice_digest(std::span<const float> voxels) { return digest_of(std::as_bytes(voxels)); }

std::vector<Digest> slice_digests(const Site& site, std::span<const float> voxels, Index slices) {
  using steps::kHashBlockBytes, steps::kHashLanes;
  constexpr Index kBytesAtOnce = 128 * kMiB;
  const Index length = std::ssize(voxels) / slices;
  // The library goes on from there, and must see the last stripe itself.
  const Index blocks = std::max<Index>(length * kFloatBytes - 8 * kHashLanes, 0) / kHashBlockBytes;
  const Index tail = length - blocks * kHashBlockBytes / kFloatBytes;
  steps::HashSecret secret{};
  XXH3_generateSecret_fromSeed(secret.data(), 0);
  XXH3_state_t fresh{};
  XXH3_128bits_reset(&fresh);

  std::vector<Digest> digests;
  for (const Index at_once = ceil_div(kBytesAtOnce, length * kFloatBytes); std::ssize(digests) < slices;) {
    const Index count = std::min(at_once, slices - std::ssize(digests));
    const float* first = voxels.data() + std::ssize(digests) * length;
    std::vector<std::uint64_t> accumulators(count * kHashLanes);
    site.fetch(std::as_writable_bytes(std::span(accumulators)), [&](std::span<std::byte> there) {
      const auto sums = site.allocate<std::uint64_t>(count * blocks * kHashLanes);
      site.run(steps::SumHashBlocks{reinterpret_cast<const std::uint32_t*>(first), length, blocks, secret,
                                    sums.get()},
               count, blocks * kHashLanes);
      site.run(steps::ChainHashBlocks{sums.get(), blocks, secret, std::to_array(fresh.acc),
                                      bytes_as<std::uint64_t>(there).data()},
               count, kHashLanes);
    });
    std::vector<float> tails(count * tail);
    site.fetch(std::as_writable_bytes(std::span(tails)), [&](std::span<std::byte> there) {
      site.run(steps::Rearrange<float>{first + length - tail, length, 1, bytes_as<float>(there).data(), tail},
               count, tail);
    });
    for (Index n = 0; n < count; ++n) {
      XXH3_state_t state = fresh;
      std::copy_n(&accumulators[n * kHashLanes], kHashLanes, state.acc);
      state.totalLen = blocks * kHashBlockBytes;
      XXH3_128bits_update(&state, &tails[n * tail], tail * kFloatBytes);
      digests.push_back(canonical_form(XXH3_128bits_digest(&state)));
    }
  }
  return digests;
}

std::string volume_hash(std::span<const Digest> slices) {
  if (const auto missing = std::ranges::find(slices, Digest{}); missing != slices.end())
    throw ResultError("the device never delivered slice {}", missing - slices.begin());
  return hex_text(digest_of(std::as_bytes(slices)));
}

}  // namespace recon
