#include "app/core/measuring/measure.hpp"

#include <limits>

#include "recon/core/error.hpp"

namespace recon::app {
namespace {

/// Counts finite values.
struct ValueTally {
  double count = 0;
  double mean = 0;
  double squares = 0;
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();

  void add(double value) {
    if (!std::isfinite(value)) return;
    const double from_old_mean = value - mean;
    mean += from_old_mean / ++count;
    squares += from_old_mean * (value - mean);
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }

  void report(MarkingFigures& found) const {
    if (count == 0) return;
    found.mean = mean;
    found.deviation = std::sqrt(squares / std::max(count - 1, 1.0));
    found.least = least;
    found.greatest = greatest;
  }
};

void measure_profile(const Marking& line, const VoxelSource& voxels, const std::stop_token& stop,
                     MarkingFigures& found) {
  const Vec3 span = line.points[1] - line.points[0];
  if (!(norm(span) > 0)) return;
  const double steps = std::clamp(std::round(norm(span) / std::ranges::min(voxels.grid.voxel_mm)), 1.0, 1e6);
  VolumeGrid points{.size = {std::lround(steps) + 1, 1, 1}, .center_mm = line.center()};
  points.voxel_mm[0] = norm(span) / steps;
  points.axes[0] = unit(span);
  const std::vector<float> values = resample(voxels, points, kPlanes[0], 0, {}, stop).values;
  found.profile.assign(values.begin(), values.end());
  ValueTally tally;
  for (const double value : values) tally.add(value);
  tally.report(found);
}

void measure_region(const Marking& marking, const VoxelSource& voxels, const std::stop_token& stop,
                    MarkingFigures& found) {
  const VolumeGrid& grid = voxels.grid;
  const MarkedRegion region(marking, grid);
  const auto [half_width, half_height, half_depth] = region.half_sizes_mm();
  (marking.is_round() ? found.diameter_mm : found.width_mm) = 2 * half_width;
  if (!marking.is_round()) found.height_mm = 2 * half_height;
  if (marking.has_depth()) {
    found.depth_mm = 2 * half_depth;
    found.area_mm2 = (marking.is_round() ? kPi : 4) * half_width * half_height;
  }

  ValueTally tally;
  double material = 0;
  const double threshold = marking.threshold.value_or(0);
  const auto [across, lines, slices] = region.bounds_in(grid);
  const Vec3 step = grid.step(0);
  std::vector<float> buffer;
  for (Index k = slices.begin; k < slices.end && !lines.empty(); ++k) {
    throw_if_stopped(stop);
    const std::span<const float> rows = voxels.rows(k, lines, buffer);
    for (Index j = lines.begin; j < lines.end; ++j) {
      const Vec3 start = grid.position(0, j, k);
      for (Index i = across.begin; i < across.end; ++i) {
        const float value = rows[(j - lines.begin) * grid.size[0] + i];
        if (!std::isfinite(value) || !region.contains(start + static_cast<double>(i) * step)) continue;
        tally.add(value);
        material += static_cast<double>(value >= threshold);
      }
    }
  }
  tally.report(found);
  const double voxel_mm3 = grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2];
  found.voxels = tally.count;
  found.volume_mm3 = tally.count * voxel_mm3;
  if (!marking.threshold || tally.count == 0) return;
  found.threshold = threshold;
  found.material_mm3 = material * voxel_mm3;
  found.porosity_percent = 100 * (1 - material / tally.count);
}

}  // namespace

MarkingFigures measure(const Marking& marking, const VoxelSource& voxels, const std::stop_token& stop) {
  MarkingFigures found;
  const Vec3 first_arm = marking.points[0] - marking.points[1];
  if (marking.is_region()) {
    measure_region(marking, voxels, stop, found);
  } else if (marking.kind == Marking::Kind::angle) {
    const Vec3 second_arm = marking.points[2] - marking.points[1];
    found.angle_deg = degrees(math::atan2(norm(cross(first_arm, second_arm)), dot(first_arm, second_arm)));
  } else {
    found.length_mm = norm(first_arm);
  }
  if (marking.kind == Marking::Kind::profile) measure_profile(marking, voxels, stop, found);
  return found;
}

}  // namespace recon::app
