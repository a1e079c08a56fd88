#include "recon/artefacts/voxels.hpp"

#include "recon/core/arithmetic.hpp"

namespace recon {

/// At the grid's faces, a voxel stands in for its missing neighbour.
template <class Combine>
Voxels VoxelSpace::along_axes(std::span<const float> values, int axes, int times, Combine combine) const {
  const auto [width, height, depth] = grid_.size;
  Voxels next(values.size());
  Voxels done;
  for (int pass = 0; pass < axes * times; ++pass) {
    const int axis = pass % axes;
    if (grid_.size[axis] == 1) continue;
    threads_.for_each(depth, [&](Index k) {
      for (Index j = 0; j < height; ++j) {
        const float* own = &values[(k * height + j) * width];
        float* out = &next[(k * height + j) * width];
        if (axis == 0) {
          for (Index i = 1; i < width - 1; ++i) out[i] = combine(own[i - 1], own[i], own[i + 1]);
          for (const Index i : {Index{0}, width - 1})
            out[i] = combine(own[std::max<Index>(i - 1, 0)], own[i], own[std::min(i + 1, width - 1)]);
          continue;
        }
        const Index at = axis == 1 ? j : k;
        const Index step = axis == 1 ? width : width * height;
        const float* before = at > 0 ? own - step : own;
        const float* after = at < grid_.size[axis] - 1 ? own + step : own;
        for (Index i = 0; i < width; ++i) out[i] = combine(before[i], own[i], after[i]);
      }
    });
    next.swap(done);
    next.resize(done.size());
    values = done;
  }
  return done.empty() ? Voxels(values.begin(), values.end()) : std::move(done);
}

Voxels VoxelSpace::blurred(std::span<const float> values, float weight, int axes, int times) const {
  return along_axes(values, axes, times,
                    [weight](float a, float b, float c) { return b + weight * (a + c - 2 * b); });
}

Voxels VoxelSpace::least(std::span<const float> values, int radius) const {
  return along_axes(values, 3, radius, [](float a, float b, float c) { return std::min(std::min(a, b), c); });
}

Voxels VoxelSpace::greatest(std::span<const float> values, int radius) const {
  return along_axes(values, 3, radius, [](float a, float b, float c) { return larger(larger(a, b), c); });
}

float VoxelSpace::slope(const Voxels& values, Index voxel) const {
  float squares = 0;
  Index step = 1;
  for (const Index size : grid_.size) {
    const Index at = voxel / step % size;
    const float rise = values[at < size - 1 ? voxel + step : voxel] - values[at > 0 ? voxel - step : voxel];
    squares += rise * rise / 4;
    step *= size;
  }
  return std::sqrt(squares);
}

}  // namespace recon
