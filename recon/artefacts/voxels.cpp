#include "recon/artefacts/voxels.hpp"

#include "recon/core/arithmetic.hpp"

namespace recon {

namespace {

template <class Combine>
void combine_within_line(const float* own, Index width, Combine combine, float* out) {
  for (Index i = 1; i < width - 1; ++i) out[i] = combine(own[i - 1], own[i], own[i + 1]);
  for (const Index i : {Index{0}, width - 1})
    out[i] = combine(own[std::max<Index>(i - 1, 0)], own[i], own[std::min(i + 1, width - 1)]);
}

/// The line is number `at` of so many, which lie `step` apart.
template <class Combine>
void combine_lines(const float* own, Index step, Index at, Index lines, Combine combine,
                   std::span<float> out) {
  const float* before = at > 0 ? own - step : own;
  const float* after = at < lines - 1 ? own + step : own;
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = combine(before[i], own[i], after[i]);
}

}  // namespace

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
          combine_within_line(own, width, combine, out);
          continue;
        }
        const Index step = axis == 1 ? width : width * height;
        combine_lines(own, step, std::array{j, k}[axis - 1], grid_.size[axis], combine, {out, out + width});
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
  return along_axes(values, 3, radius, [](float a, float b, float c) { return -larger(larger(-a, -b), -c); });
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
