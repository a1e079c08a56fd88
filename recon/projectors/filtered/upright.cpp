#include "recon/projectors/filtered/upright.hpp"

#include "recon/core/math.hpp"

namespace recon {
namespace {

/// Two detectors count as the same if they differ by less than this many pixels.
constexpr double kAlignment = 1e-3;

using Point = Camera::Point;

/// The real detector's centre gets the coordinates that it has there.
Camera upright_camera(const View& view, ImageSize real, const Orbit& orbit, const UprightOptions& options) {
  Camera camera(view.source, orbit.center - view.source, options.axes[2]);
  const double distance = dot(view.center - view.source, camera.beam);
  camera.focal = {distance / norm(view.column_step),
                  distance / norm(view.row_step) * math::cos(options.lean)};
  const Point center = camera.project(view.center);
  camera.principal = {static_cast<double>(real.columns - 1) / 2 - center.u,
                      static_cast<double>(real.rows - 1) / 2 - center.v};
  return camera;
}

/// Gives the real detector's corners. Those of a curved one lie higher and lower than the middle of its
/// edges.
std::array<Point, 4> corners_on(const Camera& camera, const Geometry& geometry, const View& view) {
  std::array<Point, 4> corners{};
  std::ranges::transform(geometry.corners(view), corners.begin(), [&](Vec3 corner) {
    const Point at = camera.project(corner);
    if (!geometry.is_curved()) return at;
    const double angle = (at.u - camera.principal.u) / camera.focal.u;
    return Point{camera.principal.u + camera.focal.u * math::tan(angle),
                 camera.principal.v + (at.v - camera.principal.v) / math::cos(angle)};
  });
  return corners;
}

std::array<float, 2> line_through(Point a, Point b) {
  const double slope = (b.u - a.u) / (b.v - a.v);
  return as_floats(a.u - slope * a.v, slope);
}

std::array<float, 9> homography(const Camera& camera, const Geometry& geometry, const View& view) {
  // The three normals give a ray's pixel, up to a factor.
  const auto [per_u, per_v, base] = camera.ray_terms();
  const Vec3 first = geometry.pixel(view, 0, 0) - view.source;
  const double scale = 1 / dot(cross(view.column_step, view.row_step), camera.beam);
  const Vec3 c = scale * cross(view.row_step, first);
  const Vec3 r = scale * cross(first, view.column_step);
  const Vec3 w = scale * cross(view.column_step, view.row_step);
  return as_floats(dot(c, per_u), dot(c, per_v), dot(c, base), dot(r, per_u), dot(r, per_v), dot(r, base),
                   dot(w, per_u), dot(w, per_v), dot(w, base));
}

/// `first` is where the real detector's bottom left pixel would lie if it were aligned.
UprightView make_view(const Camera& camera, const Geometry& geometry, const View& view, Point first) {
  const std::array<Point, 4> corners = corners_on(camera, geometry, view);
  const Point low{first.u - 0.5, first.v - 0.5};
  const Point high{low.u + static_cast<double>(geometry.size.columns),
                   low.v + static_cast<double>(geometry.size.rows)};
  const std::array<Point, 4> ideal{{{low.u, high.v}, high, {high.u, low.v}, low}};
  const bool aligned = !geometry.is_curved() && std::ranges::equal(corners, ideal, [](Point a, Point b) {
    return math::hypot(a.u - b.u, a.v - b.v) < kAlignment;
  });
  return {
      .to_pixel = aligned ? as_floats(1, 0, -first.u, 0, -1, high.v - 0.5, 0, 0, 1)
                          : homography(camera, geometry, view),
      .left_edge = line_through(corners[3], corners[0]),
      .right_edge = line_through(corners[2], corners[1]),
      .axis_u = static_cast<float>(camera.principal.u),
      .source_v = static_cast<float>(camera.principal.v),
      .inverse_focal_u = static_cast<float>(1 / camera.focal.u),
      .inverse_focal_v = static_cast<float>(1 / camera.focal.v),
      .aligned = aligned,
      .curved = geometry.is_curved(),
      .strips = 0,
      .strip_height = 0,
      .voxel_shadow = {},
  };
}

/// These are the rows that are filtered. Row v lies at `first + stride * v`, in rows of the real pitch.
struct RowSpacing {
  double first = 0;
  double stride = 1;

  /// A mean over an even number of rows lies between two of them. A thick slice gets four rows, which adds
  /// little blur. Their number must be whole, or a thin feature would not count the same at every height.
  explicit RowSpacing(const VoxelSpan& span)
      : first(std::lround(span.rows) % 2 == 0 ? -0.5 : 0), stride(std::max(span.rows / 4, 1.0)) {}

  void apply(Camera& camera) const {
    camera.focal.v /= stride;
    camera.principal.v = (camera.principal.v - first) / stride;
  }

  void apply(UprightView& view) const {
    const auto respace = [&](float& constant, float& per_v) {
      constant = static_cast<float>(constant + first * per_v);
      per_v = static_cast<float>(stride * per_v);
    };
    for (const int n : {0, 3, 6}) respace(view.to_pixel[n + 2], view.to_pixel[n + 1]);
    respace(view.left_edge[0], view.left_edge[1]);
    respace(view.right_edge[0], view.right_edge[1]);
    view.source_v = static_cast<float>((view.source_v - first) / stride);
    view.inverse_focal_v = static_cast<float>(stride * view.inverse_focal_v);
  }
};

/// Returns how many strips make up a voxel's height, if none is to stray a quarter of a column from upright.
int count_strips(const Camera& camera, const View& view, const VoxelSpan& span) {
  const double columns_a_row = std::abs(dot(view.row_step, camera.across)) / norm(view.column_step);
  return static_cast<int>(std::clamp(std::ceil(2 * columns_a_row * span.rows), 1.0, std::ceil(span.rows)));
}

}  // namespace

UprightDetector::UprightDetector(const Geometry& geometry, const Orbit& orbit, const UprightOptions& options)
    : real_rows_(geometry.size.rows) {
  Bounds u;
  Bounds v;
  for (const View& view : geometry.views) {
    Camera& camera = cameras_.emplace_back(upright_camera(view, geometry.size, orbit, options));
    if (options.alike)
      std::tie(camera.focal, camera.principal) = std::pair(cameras_[0].focal, cameras_[0].principal);
    for (const Point at : corners_on(camera, geometry, view)) {
      u.include(at.u);
      v.include(at.v);
      if (options.mirror_about_axis) u.include(2 * camera.principal.u - at.u);
    }
    for (const Vec3 corner : geometry.corners(view)) v.include(camera.project(corner).v);
  }
  const Point first{static_cast<double>(options.margin) - std::floor(u.low), -std::floor(v.low)};
  const VoxelSpan& span = options.span;
  const RowSpacing spacing(span);
  size_ = {std::lround(std::ceil(u.high) + first.u) + options.margin + 1,
           std::lround(std::ceil((std::ceil(v.high) + first.v - spacing.first) / spacing.stride)) + 1};

  for (std::size_t n = 0; n < cameras_.size(); ++n) {
    Camera& camera = cameras_[n];
    camera.principal = {camera.principal.u + first.u, camera.principal.v + first.v};
    UprightView& view = views_.emplace_back(make_view(camera, geometry, geometry.views[n], first));
    if (span.averages_rows()) {
      spacing.apply(view);
      spacing.apply(camera);
      view.strips = view.aligned ? 1 : count_strips(camera, geometry.views[n], span);
      view.strip_height = static_cast<float>(span.rows / spacing.stride / view.strips);
    }
    if (span.averages_columns()) {
      view.voxel_shadow = as_floats(span.columns[0] * std::abs(dot(options.axes[0], camera.across)),
                                    span.columns[1] * std::abs(dot(options.axes[1], camera.across)));
    }
  }
}

Range UprightDetector::real_rows_for(Range rows) const {
  Bounds real;
  for (const UprightView& view : views_) {
    const auto& m = view.to_pixel;
    const auto include = [&](double u, double v) {
      real.include((m[3] * u + m[4] * v + m[5]) / (m[6] * u + m[7] * v + m[8]));
    };
    const double reach = view.strips * static_cast<double>(view.strip_height) / 2;
    for (const auto& [row, beyond] : {std::pair{rows.begin, -reach}, {rows.end - 1, reach}}) {
      const double v = static_cast<double>(row) + beyond;
      const std::array ends{view.left_edge[0] + view.left_edge[1] * static_cast<double>(row),
                            view.right_edge[0] + view.right_edge[1] * static_cast<double>(row)};
      // On a curved detector, a row bends towards the source's plane at its ends.
      const double widest = std::max(view.axis_u - ends[0], ends[1] - view.axis_u) * view.inverse_focal_u;
      for (const double u : ends) {
        include(u, v);
        if (view.curved) include(u, view.source_v + (v - view.source_v) / math::hypot(1, widest));
      }
    }
  }
  return real.rows(kResampleRows + 1, real_rows_);  // The extra row allows for rounding.
}

}  // namespace recon
