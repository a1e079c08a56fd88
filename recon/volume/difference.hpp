#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "recon/core/threads.hpp"

namespace recon {

using VoxelIndex = std::array<Index, 3>;

/// How two sets of voxels differ. A NaN differs from everything, itself included.
struct Difference {
  Index voxels = 0;
  Index differing = 0;  ///< in any bit
  Index over_tolerance = 0;
  Index not_finite = 0;  ///< differing pairs whose difference is no finite number
  double max_abs = 0;    ///< this and the sum are over the finite differences
  double sum_of_squares = 0;
  std::optional<VoxelIndex> worst;  ///< the first with no finite difference, or else with the largest
  VoxelIndex first{};               ///< the box round the differing voxels, if there are any
  VoxelIndex last{};

  /// Sums round, so parts are always merged in the order of their voxels.
  void merge(const Difference& later);
  [[nodiscard]] double rmse() const;
};

/// Compares slice `k`, whose lines have `width` voxels. `Value` is float or double.
template <class Value>
Difference compare_slice(std::span<const Value> a, std::span<const Value> b, Index width, Index k,
                         double tolerance, const Threads& threads);

/// The length of the difference of two volumes, over the length of `reference`. NaN if either holds one.
double relative_l2(std::span<const float> values, std::span<const float> reference);

/// The slices' differences, merged.
Difference total_difference(std::span<const Difference> slices);

}  // namespace recon
