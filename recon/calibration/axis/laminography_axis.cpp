// In laminography no ray has an opposite. The axis comes from the mean of the views instead, which it
// mirrors. Each detail of the sample is seen from two sides of the turn, and the two add up only under the
// right lean and direction. So those give the volume with the most detail.

#include <numeric>

#include "recon/analytic/fdk.hpp"
#include "recon/calibration/axis/mean_image.hpp"
#include "recon/calibration/axis/paths.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/geometry/axis_change.hpp"
#include "recon/pipeline/reconstruct.hpp"

namespace recon {
namespace {

constexpr ReductionLimits kRoughPlate{90, {96, 96}};
constexpr ReductionLimits kFinePlate{180, {256, 256}};
constexpr int kSteepestLeanDeg = 70;
constexpr int kOctants = 8;

/// The trial volume is this wide and this thick, in voxels of a pixel's size.
std::array<Index, 3> trial_size(ImageSize pixels) {
  const Index side = std::max<Index>(3 * std::min(pixels.columns, 2 * pixels.rows) / 5, 8);
  return {side, side, std::max<Index>(side / 2, 8)};
}

/// Gives the detail in each sector of the volume. It is scaled so that views which do not agree at all give
/// the same under any lean, and is 0 under a lean that cannot be reconstructed.
std::vector<double> detail_in_sectors(Acquisition scan, double more_lean_deg, const Context& context) {
  const double voxel_mm =
      mean_distances(scan.geometry, scan.orbit).pixel_mm[0] / level_magnification(scan.geometry, scan.orbit);
  const Vec3 center = axis_point_in_beam(scan.geometry.views.front(), scan.orbit);
  change_lean(scan.geometry, scan.orbit, more_lean_deg);
  const VolumeGrid grid{trial_size(scan.geometry.size),
                        {voxel_mm, voxel_mm, voxel_mm},
                        center,
                        volume_axes(scan.orbit, 0),
                        false};
  const Fdk smooth(FdkOptions{Filter::hann, true});
  std::vector<double> detail(kOctants);
  if (!smooth.can_reconstruct(Scan(scan))) return detail;
  const Context own = for_small_reconstruction(context.reserving(grid.voxels() * kFloatBytes));
  const std::vector<float> voxels = reconstruct_part(Scan(scan), smooth, grid, grid, own);

  const double scale = 1 / math::cos(mean_lean_rad(scan.geometry, scan.orbit));
  const Index side = grid.size[0];
  for (Index j = 1; j + 1 < side; ++j) {
    for (Index i = 1; i + 1 < side; ++i) {
      const double x = static_cast<double>(i) - grid.middle(0);
      const double y = static_cast<double>(j) - grid.middle(1);
      if (math::hypot(x, y) > grid.middle(0)) continue;
      double& sum = detail[(x < 0 ? 4 : 0) + (y < 0 ? 2 : 0) + (std::abs(x) < std::abs(y) ? 1 : 0)];
      for (Index n = j * side + i; n < grid.voxels(); n += grid.slice_voxels())
        sum += scale * (math::pow(voxels[n + 1] - voxels[n - 1], 2) +
                        math::pow(voxels[n + side] - voxels[n - side], 2));
    }
  }
  return detail;
}

double sum_of(const std::vector<double>& detail) {
  return std::accumulate(detail.begin(), detail.end(), 0.0);
}

Direction compare_directions(Acquisition scan, const Context& context) {
  std::vector<double> gains = detail_in_sectors(scan, 0, context);
  reverse_rotation(scan.geometry, scan.orbit);
  const std::vector<double> other = detail_in_sectors(scan, 0, context);
  const double usual = (sum_of(gains) + sum_of(other)) / (2 * kOctants);
  std::ranges::transform(gains, other, gains.begin(),
                         [&](double a, double b) { return math::log((a + usual) / (b + usual)); });
  return direction_from(gains);
}

/// Returns the change of the lean that gives the most detail, to a few degrees.
double search_lean(const Acquisition& scan, const Context& context) {
  const double given = degrees(mean_lean_rad(scan.geometry, scan.orbit));
  std::pair best{0.0, 0.0};
  for (int lean = -kSteepestLeanDeg; lean <= kSteepestLeanDeg; lean += 5) {
    // A stated lean keeps its sign, since the other sign looks much like the other direction.
    if (lean * given < 0 && std::abs(given) > degrees(kLeastLaminographyLean)) continue;
    best = std::max(best, std::pair(sum_of(detail_in_sectors(scan, lean - given, context)), lean - given));
  }
  return best.second;
}

std::optional<Measured> refine_lean(const Acquisition& scan, double start_deg, const Context& context) {
  const auto costs = [&](double more_deg) {
    std::vector<double> detail = detail_in_sectors(scan, start_deg + more_deg, context);
    std::ranges::transform(detail, detail.begin(), std::negate{});
    return detail;
  };
  const double step_deg = degrees(2 / static_cast<double>(scan.geometry.size.columns));
  const auto found = find_minimum(costs, step_deg, 10);
  if (!found) return std::nullopt;
  // What the volume leaves out of the sample shifts the peak by up to a step. A stated lean within that is
  // kept.
  const Measured change{start_deg + found->value, math::hypot(found->deviation, 0.75 * step_deg)};
  return std::abs(change.value) < 2 * change.deviation ? Measured{0, change.deviation} : change;
}

/// The mean of a round sample is made of rings, which show the axis's column and not its tilt.
void place_by_mean(const Scan& scan, bool with_tilt, AxisEstimate& estimate, const Context& context) {
  constexpr double kTiltedMismatch = 0.85;
  auto line =
      with_tilt ? find_mirror_line(scan, {std::nullopt, true, kTiltedMismatch}, context) : std::nullopt;
  if (line) estimate.tilt_deg = line->tilt_deg;
  if (!line) line = find_mirror_line(scan, {std::nullopt, false}, context);
  if (!line) return;
  estimate.columns = line->columns;
  estimate.method = "the mirrored mean of the views";
}

}  // namespace

AxisEstimate find_laminography_axis(const Scan& scan, AxisQuestion question, const Context& context) {
  AxisEstimate estimate;
  if (has_mirrored_mean(scan)) place_by_mean(scan, question.tilt, estimate, context);
  Geometry placed = scan.geometry();
  change_axis(placed, scan.orbit(),
              {estimate.columns.value_or(Measured{}).value, estimate.tilt_deg.value_or(Measured{}).value});
  const auto on_reduced = [&](ReductionLimits limits, const auto& search) {
    Acquisition small = reduce_scan(scan.with(placed, scan.orbit()), limits, context).scan;
    if (estimate.direction == Direction::reversed) reverse_rotation(small.geometry, small.orbit);
    search(small,
           context.reserving(small.geometry.view_count() * small.geometry.size.pixels() * kFloatBytes));
  };

  double lean_deg = 0;
  on_reduced(kRoughPlate, [&](Acquisition& small, const Context& own) {
    const bool lean_is_stated = std::abs(mean_lean_rad(small.geometry, small.orbit)) > kLeastLaminographyLean;
    if (lean_is_stated) estimate.direction = compare_directions(small, own);
    if (estimate.direction == Direction::reversed) reverse_rotation(small.geometry, small.orbit);
    if (question.lean) lean_deg = search_lean(small, own);
  });
  if (question.lean)
    on_reduced(kFinePlate, [&](const Acquisition& small, const Context& own) {
      estimate.lean_deg = refine_lean(small, lean_deg, own);
    });
  if (estimate.lean_deg) estimate.method += estimate.method.empty() ? "detail" : ", and detail";
  return estimate;
}

Index find_laminography_axis_bytes(const Scan& scan, AxisQuestion question) {
  const ReductionLimits limits = question.lean ? kFinePlate : kRoughPlate;
  const auto [x, y, z] = trial_size(thinned_and_binned(scan, limits).geometry().size);
  const ScanOutline outline = scan.outline();
  return std::max(reduced_scan_bytes(scan, limits) + x * y * z * kFloatBytes,
                  outline.kept_bytes + outline.least_bytes + outline.images.resident_bytes +
                      mirror_line_bytes(outline.images));
}

}  // namespace recon
