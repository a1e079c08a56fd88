#pragma once

// These image steps take XXH3 through the whole blocks of some slices, where those lie. Each row is a slice.

#include <array>

#include "recon/core/host_device.hpp"
#include "recon/core/index.hpp"

namespace recon::steps {

/// XXH3 has eight accumulators. Each takes one word of every stripe, and is scrambled after each block.
inline constexpr Index kHashLanes = 8;
inline constexpr Index kBlockStripes = 16;
inline constexpr Index kHashBlockBytes = kBlockStripes * kHashLanes * 8;
using HashSecret = std::array<std::uint64_t, kBlockStripes + kHashLanes>;

/// What a block adds does not depend on the blocks before it. There is a column for each lane of each block.
struct SumHashBlocks {
  const std::uint32_t* voxels;
  Index slice_voxels;
  Index blocks;
  HashSecret secret;
  std::uint64_t* sums;

  RECON_HOST_DEVICE void operator()(Index slice, Index column) const {
    const Index lane = column % kHashLanes;
    const std::uint32_t* stripe = voxels + slice * slice_voxels + column / kHashLanes * (kHashBlockBytes / 4);
    std::uint64_t sum = 0;
    for (Index n = 0; n < kBlockStripes; ++n, stripe += 2 * kHashLanes) {
      const auto word = [&](Index at) { return stripe[2 * at] | std::uint64_t{stripe[2 * at + 1]} << 32; };
      const std::uint64_t keyed = word(lane) ^ secret[n + lane];
      sum += word(lane ^ 1) + (keyed & UINT32_MAX) * (keyed >> 32);
    }
    sums[slice * blocks * kHashLanes + column] = sum;
  }
};

/// There is a column for each lane.
struct ChainHashBlocks {
  const std::uint64_t* sums;
  Index blocks;
  HashSecret secret;
  std::array<std::uint64_t, kHashLanes> start;
  std::uint64_t* accumulators;

  RECON_HOST_DEVICE void operator()(Index slice, Index lane) const {
    constexpr std::uint64_t kPrime = 0x9E3779B1;
    const std::uint64_t key = secret[kBlockStripes + lane];
    std::uint64_t value = start[lane];
    for (Index block = 0; block < blocks; ++block) {
      value += sums[(slice * blocks + block) * kHashLanes + lane];
      value = (value ^ value >> 47 ^ key) * kPrime;
    }
    accumulators[slice * kHashLanes + lane] = value;
  }
};

}  // namespace recon::steps
