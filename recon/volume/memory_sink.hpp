#pragma once

#include <algorithm>
#include <vector>

#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/sink.hpp"

namespace recon {

/// Keeps the whole volume.
class MemorySink final : public VolumeSink {
 public:
  explicit MemorySink(const VolumeGrid& grid) : slice_voxels_(grid.slice_voxels()), voxels_(grid.voxels()) {}

  void write(Range slices, std::span<const float> voxels) override {
    std::ranges::copy(voxels, voxels_.begin() + slices.begin * slice_voxels_);
  }

  [[nodiscard]] std::vector<float> take() { return std::move(voxels_); }

 private:
  Index slice_voxels_;
  std::vector<float> voxels_;
};

}  // namespace recon
