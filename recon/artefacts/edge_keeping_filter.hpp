#pragma once

// This averages each voxel with those neighbours that are nearly as dense, first with the nearest and then
// with those two voxels away. A step that is higher than the limits stays as sharp as it was.

#include "recon/volume/filter.hpp"

namespace recon {

class EdgeKeepingFilter final : public VolumeFilter {
 public:
  static constexpr Index kHalo = 4;
  /// A thread takes so many lines of each slice at a time, and holds this many.
  static constexpr Index kStripLines = 24;
  static constexpr Index kHeldLines = 4 * (kStripLines + 2 * kHalo) * (kSlicesAtOnce + 2 * kHalo);

  /// A limit of 0 leaves out its step.
  explicit EdgeKeepingFilter(std::array<double, 2> limits) : limits_(limits) {}

  [[nodiscard]] Index halo() const override { return kHalo; }
  void apply(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
             const Threads& threads) const override;

 private:
  std::array<double, 2> limits_;
};

}  // namespace recon
