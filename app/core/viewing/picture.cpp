#include "app/core/viewing/picture.hpp"

#include <fmt/format.h>

#include <cmath>

#include <numeric>

#include "recon/core/math.hpp"

namespace recon::app {

VolumeGrid reduced_slice_of(const VolumeGrid& grid, Plane plane, Index index, Index reduction) {
  VolumeGrid slice = grid.slice(index, plane.normal);
  for (const int axis : {plane.across, plane.up}) {
    slice.size[axis] = ceil_div(grid.size[axis], reduction);
    slice.voxel_mm[axis] *= static_cast<double>(reduction);
    slice.center_mm = slice.center_mm + static_cast<double>(slice.size[axis] * reduction - grid.size[axis]) /
                                            2 * grid.step(axis);
  }
  return slice;
}

std::string describe_slice(const VolumeGrid& grid, Plane plane, Index index) {
  const double at =
      dot(grid.origin(), grid.axes[plane.normal]) + static_cast<double>(index) * grid.voxel_mm[plane.normal];
  return fmt::format("{} {} at {:.{}f} mm", "xyz"[plane.normal], index, at, decimals_for(grid));
}

int decimals_for(const VolumeGrid& grid) {
  return std::max(0, 1 - static_cast<int>(std::floor(math::log10(std::ranges::min(grid.voxel_mm)))));
}

float Picture::at(double column, double row) const {
  const auto index = [&](double position, Index count) {
    return std::clamp<Index>(std::lround(position) / reduction, 0, count - 1);
  };
  return values[index(row, size.rows) * size.columns + index(column, size.columns)];
}

std::vector<float> sorted_sample(std::span<const float> values, std::size_t most) {
  // An odd step does not fall into one column of an image whose width is a power of two.
  const std::size_t step = values.size() / most | 1;
  std::vector<float> sample;
  for (std::size_t n = 0; n < values.size(); n += step) {
    if (std::isfinite(values[n]) && values[n] != 0 && values[n] != -1000) sample.push_back(values[n]);
  }
  std::ranges::sort(sample);
  return sample;
}

Window automatic_window(std::span<const float> sorted) {
  if (sorted.empty()) return {};
  const Window window{sorted[sorted.size() / 100], sorted[sorted.size() - 1 - sorted.size() / 1000]};
  if (window.high > window.low) return window;
  return {std::min(window.low, 0.0), std::max(window.high, 0.0)};
}

double automatic_threshold(std::span<const float> sorted) {
  const double total = std::accumulate(sorted.begin(), sorted.end(), 0.0);
  double sum = 0;
  double best = 0;
  double threshold = 0;
  for (std::size_t n = 1; n < sorted.size(); ++n) {
    sum += sorted[n - 1];
    const auto below = static_cast<double>(n);
    const auto above = static_cast<double>(sorted.size() - n);
    const double apart = (total - sum) / above - sum / below;
    if (const double variance = below * above * apart * apart; variance > best) {
      best = variance;
      threshold = sum / below + apart / 2;
    }
  }
  return threshold;
}

std::vector<bool> solid_part(const Picture& picture, double level) {
  constexpr Index kReach = 2;
  const auto [columns, rows] = picture.size;
  std::vector<bool> solid(picture.values.size());
  const auto above = [&](Index column, Index row) {
    return picture.values[row * picture.size.columns + column] > level;
  };
  std::vector<Index> counts(columns);
  for (Index row = 0; row < rows; ++row) {
    const Range lines = Range{row, row + 1}.widened(kReach).clamped(rows);
    std::ranges::fill(counts, 0);
    for (Index line = lines.begin; line < lines.end; ++line) {
      for (Index column = 0; column < columns; ++column)
        counts[column] += static_cast<Index>(above(column, line));
    }
    for (Index column = 0; column < columns; ++column) {
      const Range near = Range{column, column + 1}.widened(kReach).clamped(columns);
      const Index count = std::reduce(counts.begin() + near.begin, counts.begin() + near.end);
      solid[row * columns + column] = above(column, row) || 2 * count > near.size() * lines.size();
    }
  }
  return solid;
}

std::vector<double> line_profile(const Picture& picture, std::array<double, 2> from,
                                 std::array<double, 2> to) {
  const double steps = std::max(std::round(math::hypot(to[0] - from[0], to[1] - from[1])), 1.0);
  std::vector<double> profile(std::lround(steps) + 1);
  for (std::size_t n = 0; n < profile.size(); ++n) {
    const double x = std::lerp(from[0], to[0], static_cast<double>(n) / steps);
    const double y = std::lerp(from[1], to[1], static_cast<double>(n) / steps);
    const auto along_row = [&](double row) {
      return std::lerp(double{picture.at(std::floor(x), row)}, double{picture.at(std::floor(x) + 1, row)},
                       x - std::floor(x));
    };
    profile[n] = std::lerp(along_row(std::floor(y)), along_row(std::floor(y) + 1), y - std::floor(y));
  }
  return profile;
}

}  // namespace recon::app
