#include "recon/analytic/ray_weights.hpp"

#include "recon/core/math.hpp"

namespace recon {
namespace {

/// Gaps up to this are always bridged by their neighbours.
constexpr double kSmallGap = radians(5);
constexpr double kLeastFadePixels = 16;
constexpr double kLeastOverlapPixels = 4;

void check_arc(const Coverage& coverage, double fan, bool allow_short_arc, Warnings& warnings) {
  const double measured = coverage.measured();
  const double lost = coverage.lost(0);
  if (lost > coverage.step / 2) {
    std::string problem = fmt::format(
        "the views cover only {:.4g} of the 180 degrees of directions that FDK needs", degrees(kPi - lost));
    if (measured < kRadiansSuspicion) problem += ". Are the angles in radians? They must be in degrees";
    report_short_arc(problem, "smeared and its values too low", allow_short_arc, warnings);
  } else if (coverage.lost(fan) > coverage.step / 2) {
    warnings.push_back(
        fmt::format("the views cover {:.1f} degrees, but a complete scan needs 180 plus the fan ({:.1f}) in "
                    "one piece, so the outer part of the volume lacks some directions. If that part matters, "
                    "set reconstruction.method = \"tv\"",
                    degrees(measured), degrees(fan)));
  }
}

[[noreturn]] void refuse_offsets(std::string_view reason) {
  throw InputError(
      "the detector is offset to both sides, but {}, so FDK cannot join the views. Check the geometry; if it "
      "is right, set reconstruction.method = \"cgls\"",
      reason);
}

}  // namespace

void RayWeights::Pass::open(const Fan& fan, Index columns, Warnings& warnings) {
  const double pixel = (fan.wide() + fan.narrow()) / static_cast<double>(columns);
  open_edge = fan.near_edge();
  overlap = fan.least;
  fade = std::min(2 * overlap, std::max(fan.wide() - fan.narrow(), kLeastFadePixels * pixel));
  if (overlap < kLeastOverlapPixels * pixel) {
    warnings.push_back(fmt::format(
        "the detector reaches only {:.1f} pixels past the axis, which leaves a ring round it. Check "
        "geometry.axis_column_px and projections.crop_px, or scan with a smaller offset",
        overlap / pixel));
  }
}

double RayWeights::Pass::window(double angle, double fan_angle) const {
  if (!open_edge) return coverage.window(angle);
  const double from_edge = overlap + (open_edge == Edge::left ? fan_angle : -fan_angle);
  const double part = std::clamp(from_edge / fade, 0.0, 1.0);
  return coverage.window(angle) * math::pow(math::sin(kPi / 2 * part), 2);
}

RayWeights::RayWeights(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc, Warnings& warnings)
    : angles_(source_angles(geometry, orbit)), open_edges_(opposite_offsets(geometry, orbit)) {
  if (open_edges_.empty()) {
    weigh_one_pass(geometry, orbit, allow_short_arc, warnings);
  } else {
    weigh_opposite_offsets(geometry, orbit, allow_short_arc, warnings);
  }
}

void RayWeights::weigh_one_pass(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc,
                                Warnings& warnings) {
  const Fan fan = measure_fan(geometry, orbit, geometry.views);
  require_axis_in_sight(fan);

  Pass& pass = passes_.emplace_back(Pass{find_coverage(angles_, kSmallGap)});
  if (!pass.coverage.openings.empty() && (fan.is_offset() || pass.coverage.lost(2 * fan.narrow()) > 0))
    pass.coverage = find_coverage(angles_, kBridgeableGap);
  shares_ = pass.coverage.share;
  check_arc(pass.coverage, 2 * fan.narrow(), allow_short_arc, warnings);
  check_gaps(pass.coverage, warnings);

  if (fan.is_offset() && pass.coverage.openings.empty()) {
    pass.open(fan, geometry.size.columns, warnings);
    open_edges_.assign(angles_.size(), fan.near_edge());
  } else if (fan.wide() > 1.5 * fan.narrow()) {
    warnings.emplace_back(
        "the axis is far from the detector's middle, but the scan is no full turn, so the field of view ends "
        "at the narrow side. Check geometry.axis_column_px and the angles; an offset detector needs a "
        "full turn");
  }
}

void RayWeights::weigh_opposite_offsets(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc,
                                        Warnings& warnings) {
  shares_.resize(angles_.size());
  double half_fan = kPi;
  for (const Edge edge : {Edge::left, Edge::right}) {
    std::vector<Index> members;
    std::vector<View> views;
    std::vector<double> angles;
    for (Index n = 0; n < geometry.view_count(); ++n) {
      if (open_edges_[n] != edge) continue;
      if (!measure_fan(geometry, orbit, {&geometry.views[n], 1}).is_offset())
        refuse_offsets("it is centred in some views");
      members.push_back(n);
      views.push_back(geometry.views[n]);
      angles.push_back(angles_[n]);
    }
    const Fan fan = measure_fan(geometry, orbit, views);
    if (fan.least <= 0) refuse_offsets("some views do not see the axis");
    half_fan = std::min(half_fan, fan.wide());

    Pass& pass = passes_.emplace_back(Pass{find_coverage(angles, kBridgeableGap)});
    for (std::size_t n = 0; n < members.size(); ++n) shares_[members[n]] = pass.coverage.share[n];
    check_gaps(pass.coverage, warnings);
    pass.open(fan, geometry.size.columns, warnings);
  }
  if (sees_every_line(half_fan)) return;
  if (!allow_short_arc) refuse_offsets("the two arcs together lack some directions");
  warnings.emplace_back(
      "the two arcs together lack some directions, so the volume will be smeared. For a better one, set "
      "reconstruction.method = \"tv\"");
}

double RayWeights::line_windows(double angle, double fan_angle) const {
  double sum = 0;
  for (const Pass& pass : passes_)
    sum += pass.window(angle, fan_angle) + pass.window(angle + kPi - 2 * fan_angle, -fan_angle);
  return sum;
}

bool RayWeights::sees_every_line(double half_fan) const {
  constexpr int kAngles = 720;
  constexpr int kFanAngles = 8;
  for (int n = 0; n < kAngles; ++n) {
    for (int m = 0; m <= kFanAngles; ++m) {
      if (line_windows(2 * kPi * n / kAngles, half_fan * m / kFanAngles) <= 0) return false;
    }
  }
  return true;
}

double RayWeights::weight(Index view, double fan_angle) const {
  const Pass& pass = passes_.size() > 1 && open_edges_[view] == Edge::right ? passes_[1] : passes_[0];
  const double own = pass.window(angles_[view], fan_angle);
  return own > 0 ? shares_[view] * own / line_windows(angles_[view], fan_angle) : 0;
}

std::string RayWeights::kind() const {
  if (passes_.size() > 1) return "two arcs with opposite detector offsets";
  if (!open_edges_.empty()) return "full turn with an offset detector (half fan)";
  const Coverage& coverage = passes_.front().coverage;
  if (coverage.openings.empty()) return "full turn";
  const bool limited = coverage.lost(0) > coverage.step / 2;
  return fmt::format("{} over {:.1f} degrees", limited ? "limited arc" : "short scan",
                     degrees(coverage.measured()));
}

}  // namespace recon
