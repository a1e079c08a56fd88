#pragma once

#include <algorithm>
#include <vector>

#include "recon/core/threads.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/sink.hpp"

namespace recon {

/// Keeps the whole volume: in `place` if that is given, and else for take().
class MemorySink final : public VolumeSink {
 public:
  explicit MemorySink(const VolumeGrid& grid, int threads = 1, float* place = nullptr)
      : slice_voxels_(grid.slice_voxels()),
        voxels_(place != nullptr ? 0 : grid.voxels()),
        place_(place != nullptr ? place : voxels_.data()),
        threads_(threads) {}

  void write(Range slices, std::span<const float> voxels) override {
    threads_.for_each(slices.size(), [&](Index n) {
      std::copy_n(&voxels[n * slice_voxels_], slice_voxels_, &place_[(slices.begin + n) * slice_voxels_]);
    });
  }

  [[nodiscard]] std::vector<float> take() { return std::move(voxels_); }

 private:
  Index slice_voxels_;
  std::vector<float> voxels_;
  float* place_;
  Threads threads_;
};

}  // namespace recon
