#pragma once

// These are the operations on the small volumes from which artefacts are estimated.

#include <vector>

#include "recon/core/memory.hpp"
#include "recon/core/threads.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon {

/// This leaves new values as they are, so that their pages are first touched by the threads that fill them.
/// Large arrays get huge pages, since touching small ones takes longer than most operations.
template <class Value>
struct Uncleared : std::allocator<Value> {
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{count * sizeof(Value) >= 4 * kMiB ? 2 * kMiB : alignof(std::max_align_t)};
  }
  Value* allocate(std::size_t count) {
    auto* values = static_cast<Value*>(operator new(count * sizeof(Value), alignment(count)));
    prefer_huge_pages(std::as_writable_bytes(std::span(values, count)));
    return values;
  }
  void deallocate(Value* values, std::size_t count) noexcept { operator delete(values, alignment(count)); }
  // NOLINTNEXTLINE(readability-identifier-naming): the standard names it
  void construct(Value* /*place*/) noexcept {}
};

using Voxels = std::vector<float, Uncleared<float>>;

/// This is the grid of such volumes, with the threads that work on them.
class VoxelSpace {
 public:
  VoxelSpace(const VolumeGrid& grid, int threads) : grid_(grid), threads_(threads) {}

  [[nodiscard]] const VolumeGrid& grid() const { return grid_; }
  [[nodiscard]] const Threads& threads() const { return threads_; }

  /// Gives `value(n)` at each voxel n.
  template <class Value>
  [[nodiscard]] Voxels each(const Value& value) const {
    Voxels result(grid_.voxels());
    const Index count = grid_.slice_voxels();
    threads_.for_each(grid_.size[2], [&](Index k) {
      for (Index n = k * count; n < (k + 1) * count; ++n) result[n] = value(n);
    });
    return result;
  }

  /// Along the first two axes or all three, both neighbours of a voxel get this weight, so many times over.
  [[nodiscard]] Voxels blurred(std::span<const float> values, float weight = 0.25F, int axes = 3,
                               int times = 1) const;
  /// These give the extremes within a cube round each voxel.
  [[nodiscard]] Voxels least(std::span<const float> values, int radius) const;
  [[nodiscard]] Voxels greatest(std::span<const float> values, int radius) const;

  /// Gives the length of the gradient, counted for each voxel.
  [[nodiscard]] float slope(const Voxels& values, Index voxel) const;

 private:
  template <class Combine>
  [[nodiscard]] Voxels along_axes(std::span<const float> values, int axes, int times, Combine combine) const;

  VolumeGrid grid_;
  Threads threads_;
};

}  // namespace recon
