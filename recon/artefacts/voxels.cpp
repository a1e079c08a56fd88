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

/// Combines each of so many lines, which lie `step` apart, with its two neighbours in its own place.
template <class Combine>
void combine_lines(float* first, Index width, Index step, Index lines, Combine combine) {
  std::vector<float> before(first, first + width);
  std::vector<float> own(width);
  for (Index at = 0; at < lines && lines > 1; ++at) {
    float* line = first + at * step;
    std::copy_n(line, width, own.begin());
    const float* after = at < lines - 1 ? line + step : own.data();
    for (Index i = 0; i < width; ++i) line[i] = combine(before[i], own[i], after[i]);
    before.swap(own);
  }
}

}  // namespace

/// At the grid's faces, a voxel stands in for its missing neighbour.
template <class Combine>
Voxels VoxelSpace::along_axes(std::span<const float> values, int axes, int times, Combine combine) const {
  const Index width = grid_.size[0];
  const Index height = grid_.size[1];
  const Index slice = width * height;
  Voxels result(values.size());
  for (int time = 0; time < times; ++time, values = result) {
    threads_.for_each(grid_.size[2], [&](Index k) {
      std::vector<float> own(width);
      for (Index first = k * slice; first < (k + 1) * slice; first += width) {
        std::copy_n(&values[first], width, own.begin());
        combine_within_line(own.data(), width, combine, &result[first]);
      }
      combine_lines(&result[k * slice], width, width, height, combine);
    });
    if (axes < 3) continue;
    // Longer pieces than lines suit the cache.
    constexpr Index kPiece = 512;
    threads_.for_each(ceil_div(slice, kPiece), [&](Index n) {
      combine_lines(&result[n * kPiece], std::min(kPiece, slice - n * kPiece), slice, grid_.size[2], combine);
    });
  }
  return result;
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
