#include "recon/analytic/path.hpp"
#include "recon/core/quantile.hpp"
#include "recon/core/rounding.hpp"
#include "recon/geometry/default_field.hpp"
#include "recon/geometry/helix.hpp"

namespace recon {
namespace {

constexpr double kWidestHalfFan = radians(60);
/// However slow the feed, the window has so many rows between its edges, and so many lines.
constexpr double kLeastWindowRows = 16;
constexpr double kLeastLines = 12;
/// In the middle of the detector, the lines lie so many rows apart. They spread towards two of its corners.
constexpr double kLineSpacing = 0.8;

/// Returns how far the source turns, at most, from one end of a voxel's half turn to the voxel's own height.
double turn_to_own_height(double half_fan) {
  constexpr int kChords = 64;
  double most = 0;
  for (int n = 0; n <= kChords; ++n) {
    const double beyond = half_fan * n / kChords;
    const double within =
        std::sqrt(std::max(math::pow(math::sin(half_fan), 2) - math::pow(math::sin(beyond), 2), 0.0));
    most = std::max(most, (kPi / 2 + beyond) * (1 + within / math::cos(beyond)));
  }
  return most;
}

/// Heights on the detector are given over its distance from the source, and so are slopes of rays.
class Katsevich {
 public:
  Katsevich(const Geometry& geometry, const Orbit& orbit)
      : helix_(find_helix(geometry, orbit).value_or(Helix{})),
        orbit_(orbit),
        curved_(geometry.is_curved()),
        fan_(measure_fan(geometry, orbit, geometry.views)) {
    for (const View& view : geometry.views) {
      const Vec3 beam = unit(flattened(orbit.center - view.source, orbit.axis));
      for (int n = 0; const Vec3 corner : geometry.corners(view)) {
        const Vec3 ray = corner - view.source;
        seen_slope_ = std::min(seen_slope_, (n++ < 2 ? 1 : -1) * dot(ray, orbit.axis) / dot(ray, beam));
      }
    }
    std::vector<double> steps(helix_.angles.size() - 1);
    for (std::size_t n = 0; n < steps.size(); ++n)
      steps[n] = std::abs(helix_.angles[n + 1] - helix_.angles[n]);
    coverage_.step = median(steps);
    if (const double widest = std::ranges::max(steps); widest > 2.5 * coverage_.step)
      coverage_.widest_bridge = widest;
    const ScanDistances distances = mean_distances(geometry, orbit);
    row_slope_ = distances.pixel_mm[1] / distances.source_to_detector_mm;

    half_fan_ = std::min(fan_.least, kWidestHalfFan);
    if (largest_feed_mm(half_fan_) >= helix_.feed_mm()) return;
    double covered = 0;
    for (int halvings = 1; halvings < 20; ++halvings) {
      const double step = std::ldexp(half_fan_, -halvings);
      covered += largest_feed_mm(covered + step) >= helix_.feed_mm() ? step : 0;
    }
    half_fan_ = covered;
  }

  void check(Warnings& warnings) const {
    require_axis_in_sight(fan_);
    if (!(seen_slope_ > 0)) {
      throw InputError(
          "in a helix the detector must reach above and below the source. Check geometry.central_row_px and "
          "projections.crop_px; if they are right, set reconstruction.method = \"cgls\"");
    }
    if (!(half_fan_ > 0)) refuse_feed(fan_.least);
    if (!(complete_part(radius_mm()).height_mm > 0)) {
      throw InputError(
          "the helix has only {:.3g} turns, and no slice is seen from all sides. Check the angles; if they "
          "are "
          "right, set reconstruction.method = \"cgls\"",
          helix_.turns());
    }
    check_gaps(coverage_, warnings);
    if (fan_.wide() > 1.5 * fan_.narrow()) {
      warnings.emplace_back(
          "the axis is far from the detector's middle, so the helix's field of view ends at the narrow side. "
          "Check geometry.axis_column_px. To use the wide side too, set reconstruction.method = \"cgls\"");
    }
  }

  [[nodiscard]] const Helix& helix() const { return helix_; }
  [[nodiscard]] double radius_mm() const { return orbit_.radius_mm * math::sin(half_fan_); }

  /// Gives the cylinder of this radius whose voxels all have their whole half turn.
  [[nodiscard]] FieldOfView::Cylinder complete_part(double radius_mm) const {
    const double half_fan = math::asin(std::min(radius_mm / orbit_.radius_mm, math::sin(kWidestHalfFan)));
    const double lost_mm = std::abs(helix_.rise_mm) * turn_to_own_height(half_fan) +
                           (feather_slope() + row_pitch(row_slope_)) * (orbit_.radius_mm + radius_mm);
    const double middle = (helix_.height_mm(0) + helix_.height_mm(std::ssize(helix_.angles) - 1)) / 2;
    return {orbit_.center + middle * orbit_.axis, radius_mm, helix_.travel_mm() - 2 * lost_mm};
  }

  /// Gives the angle from the view before to the one after. A view at an end stands in for the one that is
  /// missing.
  [[nodiscard]] double angle_between_neighbours(Index view) const {
    const Range three = Range{view, view + 1}.widened(1).clamped(std::ssize(helix_.angles));
    return helix_.angles[three.end - 1] - helix_.angles[three.begin];
  }

  [[nodiscard]] KappaWindow make_window(const UprightDetector& upright, const VolumeGrid& grid,
                                        std::vector<Camera>& cameras) const {
    double furthest_mm = 0;
    for (Index corner = 0; corner < 8; ++corner) {
      const auto end = [&](int axis) { return (corner >> axis) % 2 * (grid.size[axis] - 1); };
      furthest_mm = std::max(
          furthest_mm, norm(flattened(grid.position(end(0), end(1), end(2)) - orbit_.center, orbit_.axis)));
    }
    const double needed =
        std::min({math::asin(std::min(furthest_mm / orbit_.radius_mm, 1.0)), fan_.least, kWidestHalfFan});
    if (largest_feed_mm(needed) < helix_.feed_mm()) refuse_feed(needed);

    KappaWindow window;
    const Camera given = cameras.front();
    const double pitch = row_pitch(1 / given.focal.v);
    const Index above = std::lround(std::ceil((widest_slope(half_fan_) + feather_slope()) / pitch)) + 1;
    window.size = {upright.size().columns, 2 * above + 1};
    for (Camera& camera : cameras) {
      camera.focal.v = 1 / pitch;
      camera.principal.v = static_cast<double>(above);
    }
    add_lines(window, given, upright.size());
    add_pixels(window, given, cameras.front());

    window.axis = orbit_.axis;
    for (Index view = 0; view < std::ssize(helix_.angles); ++view) {
      const double angle = angle_between_neighbours(view);
      window.per_radian.push_back(angle != 0 ? static_cast<float>(1 / angle) : 0);
      window.heights_mm.push_back(dot(orbit_.center, orbit_.axis) + helix_.height_mm(view));
    }
    // Interpolation spreads the window, and the more so on a warped detector.
    constexpr Index kSpreadRows = 10;
    const double deepest_mm = std::ranges::max(cameras, {}, &Camera::radius_mm).radius_mm +
                              (grid.masked ? std::min(furthest_mm, 1.01 * radius_mm()) : furthest_mm);
    window.reach_mm =
        static_cast<double>(above + (given.up == grid.axes[2] ? 2 : kSpreadRows)) * pitch * deepest_mm +
        helix_.stray_mm;
    return window;
  }

 private:
  [[nodiscard]] double slope_per_radian() const { return std::abs(helix_.rise_mm) / orbit_.radius_mm; }
  [[nodiscard]] double widest_slope(double half_fan) const {
    return std::max(helix_.window_edge(half_fan, true, orbit_.radius_mm),
                    helix_.window_edge(-half_fan, true, orbit_.radius_mm));
  }
  [[nodiscard]] double row_pitch(double upright_pitch) const {
    return std::min(upright_pitch, kPi * slope_per_radian() / kLeastWindowRows);
  }
  /// The window's edges are soft over this much to each side, so that no voxel crosses one between two views.
  [[nodiscard]] double feather_slope() const {
    return std::max(row_pitch(row_slope_), slope_per_radian() * coverage_.step);
  }

  [[nodiscard]] double largest_feed_mm(double half_fan) const {
    return helix_.feed_mm() * seen_slope_ / (widest_slope(half_fan) * (curved_ ? math::cos(half_fan) : 1));
  }

  [[noreturn]] void refuse_feed(double half_fan) const {
    const double largest = largest_feed_mm(std::min(half_fan, kWidestHalfFan));
    throw InputError(
        "the helix's feed of {:.4g} mm a turn is too fast for this detector, which leaves parts of the "
        "volume "
        "unseen. The largest that works is {:g} mm. Check geometry.feed_per_turn_mm{}",
        helix_.feed_mm(), with_digits(0.995 * largest, 3),
        half_fan_ > 0 ? fmt::format(", or choose a volume.size that stays within {:g} mm of the axis",
                                    with_digits(0.995 * radius_mm(), 3))
                      : "");
  }

  /// The line of angle psi holds the rays to the two places that the source has after psi and after 2 psi.
  void add_lines(KappaWindow& window, const Camera& camera, ImageSize upright) const {
    const double rise = helix_.rise_mm / orbit_.radius_mm;
    const double step = std::min(kLineSpacing / (camera.focal.v * slope_per_radian()), kPi / kLeastLines);
    const double last =
        std::min(kPi / 2 + half_fan_ + feather_slope() / slope_per_radian() + step, 0.9 * kPi);
    const Index each_way = std::lround(std::ceil(last / step));
    Bounds rows;
    for (Index n = -each_way; n <= each_way; ++n) {
      // The lines are listed from the lowest to the highest.
      const double psi = std::copysign(last, rise) * static_cast<double>(n) / static_cast<double>(each_way);
      const double slope = camera.focal.v / camera.focal.u * rise * (n == 0 ? 1 : psi / math::tan(psi));
      const double v = camera.principal.v + camera.focal.v * rise * psi - slope * camera.principal.u;
      window.lines.push_back({static_cast<float>(v), static_cast<float>(slope)});
      rows.include(v);
      rows.include(v + slope * static_cast<double>(upright.columns));
    }
    window.upright_rows = rows.rows(kResampleRows + 1, upright.rows);
  }

  /// Each pixel takes the line through it that lies nearest to the middle one.
  void add_pixels(KappaWindow& window, const Camera& upright, const Camera& own) const {
    const auto [columns, rows] = window.size;
    const Index middle = std::ssize(window.lines) / 2;
    window.pixels.resize(window.size.pixels());
    for (Index u = 0; u < columns; ++u) {
      const auto v_of = [&](Index line) { return double{window.lines[line].at(static_cast<float>(u))}; };
      Range rising{middle, middle + 1};
      while (rising.begin > 0 && v_of(rising.begin - 1) < v_of(rising.begin)) --rising.begin;
      while (rising.end <= 2 * middle && v_of(rising.end) > v_of(rising.end - 1)) ++rising.end;
      const double fan_angle = math::atan((static_cast<double>(u) - own.principal.u) / own.focal.u);
      const double bottom = helix_.window_edge(fan_angle, false, orbit_.radius_mm);
      const double top = helix_.window_edge(fan_angle, true, orbit_.radius_mm);
      for (Index row = 0, line = rising.begin; row < rows; ++row) {
        const double slope = (static_cast<double>(row) - own.principal.v) / own.focal.v;
        const double v = upright.principal.v + upright.focal.v * slope;
        while (line + 2 < rising.end && v_of(line + 1) < v) ++line;
        const double share = rising.size() > 1 ? (v - v_of(line)) / (v_of(line + 1) - v_of(line)) : 0;
        const double inside = std::min(top - slope, slope - bottom) / feather_slope();
        window.pixels[row * columns + u] = {
            static_cast<float>(static_cast<double>(line) + std::clamp(share, 0.0, 1.0)),
            static_cast<float>(std::clamp((1 + inside) / 2, 0.0, 1.0))};
      }
    }
  }

  Helix helix_;
  Orbit orbit_;
  bool curved_;
  Fan fan_;
  Coverage coverage_;
  double seen_slope_ = HUGE_VAL;  // The detector reaches at least so far above and below the source.
  double row_slope_ = 0;
  double half_fan_ = 0;  // The window fits the detector out to this angle.
};

}  // namespace

PathSetup set_up_helix(const Geometry& geometry, const Orbit& orbit, Warnings& warnings) {
  const auto method = std::make_shared<const Katsevich>(geometry, orbit);
  method->check(warnings);
  Geometry level = geometry;
  Orbit circle = orbit;
  level_out(level, circle);
  const auto seen = default_field(level, circle, {});
  return {.kind = fmt::format("helix over {:.4g} mm", method->helix().travel_mm()),
          .field = {orbit, method->complete_part(method->radius_mm())},
          .default_field = method->complete_part(seen ? seen->radius_mm : method->radius_mm()),
          .ray_weight =
              [method](Index view, double /*fan_angle*/) {
                return std::abs(method->angle_between_neighbours(view)) / 2;
              },
          .make_window = std::bind_front(&Katsevich::make_window, method)};
}

}  // namespace recon
