#include "recon/projectors/filtered/stored_detector.hpp"

namespace recon {
namespace {

/// A warp may meet rays at up to this angle from the new beam, and give up to so many times the pixels.
constexpr double kSteepestWarp = radians(75);
constexpr double kMostWarpGrowth = 6;

std::array<Camera::Point, 4> corner_pixels(Range columns, Range rows) {
  const auto at = [](Index u, Index v) {
    return Camera::Point{static_cast<double>(u), static_cast<double>(v)};
  };
  return {at(columns.begin, rows.begin), at(columns.end - 1, rows.begin), at(columns.begin, rows.end - 1),
          at(columns.end - 1, rows.end - 1)};
}

/// Gives a camera with other columns, whose pixels about the ray `middle` are as fine as the given one's.
Camera turned_camera(const Camera& given, Vec3 middle, Vec3 up, double column_stride) {
  Camera turned(given.source, given.radius_mm * middle, up);
  const double cosine = 1 / norm(middle);
  const double pitch = std::min(column_stride * cosine / given.focal.u, cosine * cosine / given.focal.v);
  const double turned_cosine = dot(unit(middle), turned.beam);
  turned.focal = {turned_cosine / pitch, turned_cosine * turned_cosine / pitch};
  const Camera::Point at = turned.project_ray(middle);
  turned.principal = {-at.u, -at.v};
  return turned;
}

Warp warp_between(const Camera& turned, const Camera& given) {
  const auto [per_u, per_v, base] = turned.ray_terms();
  const Vec3 w = turned.radius_mm / given.radius_mm * given.beam;
  const Vec3 u = turned.radius_mm / given.radius_mm * given.focal.u * given.across + given.principal.u * w;
  const Vec3 v = turned.radius_mm / given.radius_mm * given.focal.v * given.up + given.principal.v * w;
  return as_floats(dot(u, per_u), dot(u, per_v), dot(u, base), dot(v, per_u), dot(v, per_v), dot(v, base),
                   dot(w, per_u), dot(w, per_v), dot(w, base));
}

std::pair<ViewMatrix, SliceStep> make_matrix(const Camera& camera, const VolumeGrid& grid,
                                             const BackprojectionFrame& frame) {
  const Vec3 w = 1 / camera.radius_mm * camera.beam;
  const Vec3 u = camera.focal.u / camera.radius_mm * camera.across +
                 (camera.principal.u - frame.middle_column() - 0.5) * w;
  const Vec3 v =
      camera.focal.v / camera.radius_mm * camera.up + (camera.principal.v - frame.middle_row()) * w;
  const auto of = [](Vec3 row, Vec3 vector) { return static_cast<float>(dot(row, vector)); };
  const Vec3 center = grid.center_mm + (frame.middle_slice() - grid.middle(2)) * grid.step(2) - camera.source;
  return {{of(u, grid.step(0)), of(u, grid.step(1)), of(u, center), of(v, grid.step(0)), of(v, grid.step(1)),
           of(v, grid.step(2)), of(v, center), of(w, grid.step(0)), of(w, grid.step(1)), of(w, center)},
          frame.oblique ? SliceStep{of(u, grid.step(2)), of(w, grid.step(2))} : SliceStep{}};
}

/// Larger voxels share few rows, and many of their footprints would overflow a GPU's narrow patch.
bool has_small_voxels(std::span<const ViewMatrix> matrices) {
  constexpr double kLargestPx = 1.3;
  double pixels = 0;
  for (const ViewMatrix& m : matrices) pixels += std::max<double>(math::hypot(m.ux, m.uy), m.vz) / m.w0;
  return pixels <= kLargestPx * static_cast<double>(matrices.size());
}

}  // namespace

StoredDetector::StoredDetector(std::vector<Camera> cameras, ImageSize size, const VolumeGrid& grid,
                               Falloff falloff, double column_stride)
    : grid_(grid), unwarped_(size), frame_{.slices = static_cast<int>(grid.size[2]), .falloff = falloff} {
  if (cameras.front().up != grid.axes[2]) {
    if (!frame_.is_flat()) size = warp_to_grid(cameras, column_stride);
    frame_.oblique = warps_.empty();
  }
  frame_.columns = static_cast<int>(size.columns);
  frame_.rows = static_cast<int>(size.rows);
  for (const Camera& camera : cameras)
    std::tie(matrices_.emplace_back(), slice_steps_.emplace_back()) = make_matrix(camera, grid, frame_);
  frame_.has_runs = !frame_.is_flat() && has_small_voxels(matrices_);
}

ImageSize StoredDetector::warp_to_grid(std::vector<Camera>& cameras, double column_stride) {
  const Camera::Point middle{static_cast<double>(unwarped_.columns - 1) / 2,
                             static_cast<double>(unwarped_.rows - 1) / 2};
  std::vector<Camera> turned;
  Camera::Point last;
  for (const Camera& given : cameras) {
    Camera& camera =
        turned.emplace_back(turned_camera(given, given.ray(middle), grid_.axes[2], column_stride));
    Bounds u;
    Bounds v;
    for (const Camera::Point corner : corner_pixels({0, unwarped_.columns}, {0, unwarped_.rows})) {
      if (!(dot(unit(given.ray(corner)), camera.beam) > math::cos(kSteepestWarp))) return unwarped_;
      u.include(camera.project_ray(given.ray(corner)).u);
      v.include(camera.project_ray(given.ray(corner)).v);
    }
    camera.principal = {camera.principal.u - u.low, camera.principal.v - v.low};
    last = {std::max(last.u, u.high - u.low), std::max(last.v, v.high - v.low)};
  }
  if (last.u * last.v > kMostWarpGrowth * static_cast<double>(unwarped_.pixels())) return unwarped_;
  std::ranges::transform(turned, cameras, back_inserter(warps_), warp_between);
  cameras = std::move(turned);
  return {std::lround(last.u) + 2, std::lround(last.v) + 2};
}

Range StoredDetector::rows_for_slices(Range slices) const {
  Bounds v;
  for (std::size_t n = 0; n < matrices_.size(); ++n) {
    const ViewMatrix& m = matrices_[n];
    for (const double x : {-grid_.middle(0), grid_.middle(0)}) {
      for (const double y : {-grid_.middle(1), grid_.middle(1)}) {
        for (const Index k : {slices.begin, slices.end - 1}) {
          const auto z = static_cast<double>(k - frame_.middle_slice());
          const double w = m.wx * x + m.wy * y + m.w0 + slice_steps_[n].wz * z;
          if (w < 0.05) return {0, frame_.rows};  // Near the source, rounding alone spans many rows.
          v.include((m.vx * x + m.vy * y + m.vz * z + m.v0) / w + frame_.middle_row());
        }
      }
    }
  }
  return v.rows(kBackprojectRows, frame_.rows);
}

Range StoredDetector::unwarped_rows_for(Range rows) const {
  if (warps_.empty()) return rows;
  Bounds v;
  for (const Warp& m : warps_) {
    for (const Camera::Point at : corner_pixels({0, frame_.columns}, rows)) {
      const double w = m[6] * at.u + m[7] * at.v + m[8];
      if (w < 0.05) return {0, unwarped_.rows};
      v.include((m[3] * at.u + m[4] * at.v + m[5]) / w);
    }
  }
  return v.rows(kResampleRows + 1, unwarped_.rows);
}

}  // namespace recon
