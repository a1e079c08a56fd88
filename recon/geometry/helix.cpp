#include "recon/geometry/helix.hpp"

#include <numeric>

namespace recon {
namespace {

constexpr double kLongestHelixStep = radians(46);
/// A source may stray from the helix by this share of the feed, or by this many rows.
constexpr double kMostStrayShare = 0.02;
constexpr double kMostStrayRows = 1;

}  // namespace

double Helix::window_edge(double fan_angle, bool upper, double radius_mm) const {
  const double turned = kPi / 2 + (upper == (rise_mm > 0) ? -fan_angle : fan_angle);
  return (upper ? 1 : -1) * std::abs(rise_mm) / radius_mm * turned / math::pow(math::cos(fan_angle), 2);
}

std::vector<double> unwrapped_angles(const Geometry& geometry, const Orbit& orbit) {
  std::vector<double> angles = source_angles(geometry, orbit);
  for (std::size_t n = 1; n < angles.size(); ++n)
    angles[n] = angles[n - 1] + std::remainder(angles[n] - angles[n - 1], 2 * kPi);
  return angles;
}

std::optional<Helix> find_helix(const Geometry& geometry, const Orbit& orbit) {
  Helix helix{unwrapped_angles(geometry, orbit)};
  const std::vector<double>& angles = helix.angles;
  double least_step = 0;
  double most_step = 0;
  for (std::size_t n = 1; n < angles.size(); ++n) {
    const double step = angles[n] - angles[n - 1];
    least_step = std::min(least_step, step);
    most_step = std::max(most_step, step);
  }
  const bool turns_one_way = (least_step < -1e-12) != (most_step > 1e-12);
  if (!turns_one_way || most_step - least_step > kLongestHelixStep) return std::nullopt;

  const auto count = static_cast<double>(angles.size());
  const double middle = std::accumulate(angles.begin(), angles.end(), 0.0) / count;
  const auto height = [&](Index n) { return dot(geometry.views[n].source - orbit.center, orbit.axis); };
  double mean = 0;
  double moment = 0;
  double spread = 0;
  for (Index n = 0; n < geometry.view_count(); ++n) {
    mean += height(n) / count;
    moment += (angles[n] - middle) * height(n);
    spread += math::pow(angles[n] - middle, 2);
  }
  helix.rise_mm = moment / spread;
  helix.first_height_mm = mean + helix.rise_mm * (angles.front() - middle);
  for (Index n = 0; n < geometry.view_count(); ++n)
    helix.stray_mm = std::max(helix.stray_mm, std::abs(height(n) - helix.height_mm(n)));

  const double row_mm = mean_distances(geometry, orbit).pixel_mm[1] / level_magnification(geometry, orbit);
  if (helix.stray_mm > std::max(kMostStrayShare * helix.feed_mm(), kMostStrayRows * row_mm) ||
      !(helix.travel_mm() > helix.stray_mm))
    return std::nullopt;
  return helix;
}

}  // namespace recon
