#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "recon/core/threads.hpp"

namespace recon {

using VoxelIndex = std::array<Index, 3>;

/// This says how two sets of voxels differ. A NaN differs from everything, itself included.
struct Difference {
  Index voxels = 0;
  Index differing = 0;  ///< These differ in any bit.
  Index over_tolerance = 0;
  Index not_finite = 0;  ///< These differ by no finite number.
  double max_abs = 0;    ///< This and the sum cover only the finite differences.
  double sum_of_squares = 0;
  /// This is the first voxel with no finite difference, or else the one with the largest.
  std::optional<VoxelIndex> worst;
  VoxelIndex first{};  ///< `first` and `last` bound the differing voxels, if there are any.
  VoxelIndex last{};

  /// Sums round, so parts are always merged in the order of their voxels.
  void merge(const Difference& later);
  [[nodiscard]] double rmse() const;
};

/// Compares slice `k`, whose lines have `width` voxels. `Value` is float or double.
template <class Value>
Difference compare_slice(std::span<const Value> a, std::span<const Value> b, Index width, Index k,
                         double tolerance, const Threads& threads);

/// Returns the norm of the difference of two volumes over that of `reference`, or NaN if either holds a NaN.
double relative_l2(std::span<const float> values, std::span<const float> reference);

Difference total_difference(std::span<const Difference> slices);

}  // namespace recon
