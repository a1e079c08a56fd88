#include "recon/analytic/ray_weights.hpp"

namespace recon {
namespace {

/// Gaps up to kSmallGap are always bridged by their neighbours. Gaps up to kBridgeableGap are bridged if the
/// opposite views cannot fill them.
constexpr double kSmallGap = radians(5);
constexpr double kBridgeableGap = radians(15);
/// A scan counts as half-fan if one side of the fan is this many times wider than the other.
constexpr double kHalfFanRatio = 1.1;
constexpr double kLeastFadePixels = 16;
constexpr double kLeastOverlapPixels = 4;

/// This says how far the detector reaches to each side of the axis, as fan angles.
struct Fan {
  double left = 0;  // `left` and `right` are means over the views, at half height.
  double right = 0;
  double least = kPi;  // This is the least reach of any corner in any view.
};

Fan measure_fan(const Geometry& geometry, const Orbit& orbit) {
  Fan fan;
  const double share = 0.5 / static_cast<double>(geometry.view_count());
  for (const View& view : geometry.views) {
    const Vec3 beam = unit(flattened(orbit.center - view.source, orbit.axis));
    const Vec3 across = cross(beam, orbit.axis);
    const auto corners = geometry.corners(view);
    for (std::size_t n = 0; n < 4; ++n) {
      const Vec3 ray = corners[n] - view.source;
      const bool on_right = n == 1 || n == 2;
      const double reach = std::atan2(dot(ray, across), dot(ray, beam)) * (on_right ? 1 : -1);
      (on_right ? fan.right : fan.left) += share * reach;
      fan.least = std::min(fan.least, reach);
    }
  }
  return fan;
}

}  // namespace

RayWeights::RayWeights(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc, Warnings& warnings)
    : angles_(source_angles(geometry, orbit)), coverage_(find_coverage(angles_, kSmallGap)) {
  const Fan fan = measure_fan(geometry, orbit);
  const double narrow = std::min(fan.left, fan.right);
  const double wide = std::max(fan.left, fan.right);
  if (narrow <= 0 || (fan.least <= 0 && wide > kHalfFanRatio * narrow)) {
    throw InputError(
        "the rotation axis runs off the detector, so the middle of the sample was never seen. Check "
        "geometry.axis_column_px, geometry.axis_tilt_deg and projections.crop_px");
  }

  const bool offset = wide > kHalfFanRatio * narrow;
  if (!coverage_.openings.empty() && (offset || coverage_.lost(2 * narrow) > 0)) {
    coverage_ = find_coverage(angles_, kBridgeableGap);
  }
  check_arc(2 * narrow, allow_short_arc, warnings);

  if (offset && coverage_.openings.empty()) {
    const double pixel = (wide + narrow) / static_cast<double>(geometry.size.columns);
    open_edge_ = fan.left < fan.right ? Edge::left : Edge::right;
    overlap_ = fan.least;
    fade_ = std::min(2 * overlap_, std::max(wide - narrow, kLeastFadePixels * pixel));
    if (overlap_ < kLeastOverlapPixels * pixel) {
      warnings.push_back(fmt::format(
          "the detector reaches only {:.1f} pixels past the axis; expect a ring round it", overlap_ / pixel));
    }
  } else if (wide > 1.5 * narrow) {
    warnings.emplace_back(
        "the axis is far from the detector's middle, but the scan is no full turn, so the field of view ends "
        "at the narrow side");
  }
}

void RayWeights::check_arc(double fan, bool allow_short_arc, Warnings& warnings) const {
  const double measured = coverage_.measured();
  const double lost = coverage_.lost(0);
  if (lost > coverage_.step / 2) {
    std::string problem = fmt::format(
        "the views cover only {:.4g} of the 180 degrees of directions that FDK needs", degrees(kPi - lost));
    if (measured < kRadiansSuspicion) problem += ". Are the angles in radians? They must be in degrees";
    if (!allow_short_arc) {
      throw InputError(
          "{}. Check the angles. If they are right, set reconstruction.allow_short_arc = true to accept a "
          "smeared volume, or better, reconstruction.method = \"tv\"",
          problem);
    }
    warnings.push_back(problem + ". The volume will be smeared and its values too low");
  } else if (coverage_.lost(fan) > coverage_.step / 2) {
    warnings.push_back(
        fmt::format("the views cover {:.1f} degrees, but a complete scan needs 180 plus the fan ({:.1f}) in "
                    "one piece, so the outer part of the volume lacks some directions",
                    degrees(measured), degrees(fan)));
  }
  if (coverage_.widest_bridge > radians(2)) {
    warnings.push_back(
        fmt::format("the angles have a gap of {:.1f} degrees among steps of {:.3g}; expect streaks",
                    degrees(coverage_.widest_bridge), degrees(coverage_.step)));
  }
}

double RayWeights::fan_window(double fan_angle) const {
  if (!open_edge_) return 1;
  const double from_edge = overlap_ + (open_edge_ == Edge::left ? fan_angle : -fan_angle);
  const double part = std::clamp(from_edge / fade_, 0.0, 1.0);
  return std::pow(std::sin(kPi / 2 * part), 2);
}

double RayWeights::weight(Index view, double fan_angle) const {
  const double own = coverage_.window(angles_[view]) * fan_window(fan_angle);
  const double opposite = coverage_.window(angles_[view] + kPi - 2 * fan_angle) * fan_window(-fan_angle);
  return own > 0 ? coverage_.share[view] * own / (own + opposite) : 0;
}

std::string RayWeights::kind() const {
  if (open_edge_) return "full turn with an offset detector (half fan)";
  if (coverage_.openings.empty()) return "full turn";
  const bool limited = coverage_.lost(0) > coverage_.step / 2;
  return fmt::format("{} over {:.1f} degrees", limited ? "limited arc" : "short scan",
                     degrees(coverage_.measured()));
}

}  // namespace recon
