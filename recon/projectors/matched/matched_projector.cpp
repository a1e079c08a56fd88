#include "recon/projectors/matched/matched_projector.hpp"

#include "recon/core/error.hpp"
#include "recon/projectors/matched/fan_detector.hpp"

namespace recon {
namespace {

/// A batch's sum is rounded before it is added to a voxel, so these two are part of the result.
constexpr Index kMostFanViews = 64;
constexpr Index kMostBatchRays = Index{1} << 28;

/// This gives places in voxels along a layout's lines, planes and length. Points count the border.
struct LayoutFrame {
  const VolumeGrid* grid;
  std::array<int, 3> axes;

  [[nodiscard]] double along(int n, Vec3 vector) const {
    return dot(vector, grid->axes[axes[n]]) / grid->voxel_mm[axes[n]];
  }
  [[nodiscard]] double place(int n, Vec3 point) const {
    return along(n, point - grid->center_mm) + grid->middle(axes[n]) + 1;
  }
  /// Returns the row that takes a line, a plane and 1 to the dot product of `normal` and the ray to there.
  [[nodiscard]] Triple dotted(Vec3 normal, Vec3 source) const {
    const Vec3 corner = grid->position(-1, -1, -1) - source;
    return {static_cast<float>(dot(normal, grid->step(axes[0]))),
            static_cast<float>(dot(normal, grid->step(axes[1]))), static_cast<float>(dot(normal, corner))};
  }
};

RayFan fan_through(Vec3 source, Vec3 first_ray, Vec3 row_step, const LayoutFrame& frame,
                   const FanLayout& layout) {
  constexpr float kLeastDistance = 0.01F;
  const int main = std::abs(frame.along(1, first_ray)) >= std::abs(frame.along(0, first_ray)) ? 1 : 0;
  const double per_plane = 1 / frame.along(main, first_ray);
  const double from_source = 1 - frame.place(main, source);
  const double across = frame.along(1 - main, first_ray) * per_plane;
  const double low = frame.along(2, first_ray) * per_plane / layout.height();
  const double pitch = frame.along(2, row_step) * per_plane / layout.height();
  const auto narrow = [](double value) { return static_cast<float>(value); };
  RayFan fan{
      {narrow(frame.place(1 - main, source) + from_source * across),
       narrow(frame.place(2, source) / layout.height() + from_source * low), narrow(from_source * pitch)},
      {narrow(across), narrow(low), narrow(pitch)},
      0,
      0};
  GridRay path{.end = layout.count(main)};
  path.clip(fan.start.across, fan.slope.across, 0, narrow(layout.count(1 - main) + 1));
  const float outwards = per_plane > 0 ? 1 : -1;
  path.clip(outwards * narrow(from_source), outwards, kLeastDistance, 1e30F);
  if (path.first >= path.end) return fan;
  fan.first = main * RayFan::kSecondAxis + path.first;
  fan.end = main * RayFan::kSecondAxis + path.end;
  return fan;
}

}  // namespace

MatchedPlan::MatchedPlan(const Geometry& geometry, const VolumeGrid& grid)
    : volume_shape_{grid.size[2], grid.size[1], grid.size[0]},
      projections_shape_{geometry.view_count(), geometry.size.rows, geometry.size.columns} {
  std::vector<FanDetector> detectors;
  detectors.reserve(geometry.views.size());
  for (Index view = 0; view < geometry.view_count(); ++view) {
    const ImageSize size = detectors.emplace_back(geometry, view, grid).size;
    upright_ = {std::max(upright_.columns, size.columns), std::max(upright_.rows, size.rows)};
  }
  batch_views_ = std::min({kMostBatchRays / upright_.pixels(), kMostFanViews, geometry.view_count()});
  if (batch_views_ < 1) throw InputError("the images are too large for the projector. Use larger pixels");

  for (const std::array axes : {std::array{0, 1, 2}, std::array{1, 2, 0}, std::array{0, 2, 1}}) {
    const LayoutFrame frame{&grid, axes};
    const auto count = [&](int n) { return static_cast<int>(grid.size[axes[n]]); };
    const auto voxel = [&](int n) { return static_cast<float>(grid.voxel_mm[axes[n]]); };
    const FanLayout layout{{count(2), count(0), count(1)},
                           {voxel(0), voxel(1), voxel(2)},
                           static_cast<int>(upright_.columns),
                           static_cast<int>(upright_.rows)};
    if (layout.volume.plane_floats() > INT32_MAX)
      throw InputError("the volume is too large for the projector. Choose larger voxels");
    const Index first = std::ssize(views_);
    for (Index view = 0; view < geometry.view_count(); ++view) {
      const FanDetector& detector = detectors[view];
      if (detector.axis != axes[2]) continue;
      const Vec3 source = geometry.views[view].source;
      const auto& [column_step, row_step, first_ray] = detector.steps;
      const Basis dual = dual_of(detector.steps);
      views_.push_back({detector.map, static_cast<int>(view), frame.dotted(dual[0], source),
                        frame.dotted(dual[2], source)});
      std::array<bool, 2>& main_axes = main_axes_.emplace_back();
      for (Index column = 0; column < detector.size.columns; ++column) {
        const RayFan& fan = fans_.emplace_back(fan_through(
            source, first_ray + static_cast<double>(column) * column_step, row_step, frame, layout));
        if (fan.first < fan.end) main_axes[fan.main_axis()] = true;
      }
      fans_.resize(views_.size() * upright_.columns);
    }
    if (std::ssize(views_) > first) sets_.push_back({axes, layout, {first, std::ssize(views_)}});
  }
}

Index MatchedPlan::voxel_floats() const { return sets_.front().layout.volume.floats(); }

Index MatchedPlan::bytes() const {
  return (ray_floats() + voxel_floats()) * kFloatBytes + std::ssize(fans_) * Index{sizeof(RayFan)} +
         std::ssize(views_) * Index{sizeof(FanView)};
}

bool MatchedPlan::has_main_axis(Range views, int axis) const {
  return std::ranges::any_of(std::span(main_axes_).subspan(views.begin, views.size()),
                             [&](const std::array<bool, 2>& axes) { return axes[axis]; });
}

void MatchedPlan::for_each_stage(const MatchedCall& call, const MatchedBuffers& buffers,
                                 const std::function<void(const MatchedStage&)>& run) const {
  const auto rows = static_cast<int>(projections_shape_[1]);
  const auto columns = static_cast<int>(projections_shape_[2]);
  for (const ViewSet& set : sets_) {
    const auto in_layout = [&](Shape strides) {
      return Shape{strides[2 - set.axes[2]], strides[2 - set.axes[0]], strides[2 - set.axes[1]]};
    };
    const PaddedLayout& volume = set.layout.volume;
    run(stages::Clear{buffers.voxels, volume.floats()});
    if (!call.adjoint)
      run(stages::Pad{volume, buffers.voxels, {call.input.first, in_layout(call.input.strides)}});
    for (Index first = set.views.begin; first < set.views.end; first += batch_views_) {
      throw_if_stopped(call.stop);
      const Range views = set.views.piece(first, batch_views_);
      const FanBatch batch{set.layout,
                           static_cast<int>(views.size()),
                           buffers.views + first,
                           buffers.fans + first * upright_.columns,
                           buffers.rays,
                           buffers.voxels};
      if (!call.adjoint) {
        run(stages::ProjectFans{batch});
        run(stages::Resample{batch, columns, rows, {call.output, packed_strides(projections_shape_)}});
        continue;
      }
      run(stages::Spread{batch, columns, rows, call.input});
      for (int axis = 0; axis < 2; ++axis) {
        if (has_main_axis(views, axis)) run(stages::GatherFans{batch, axis});
      }
    }
    if (call.adjoint) {
      run(stages::Unpad{volume,
                        buffers.voxels,
                        {call.output, in_layout(packed_strides(volume_shape_))},
                        &set != sets_.data()});
    }
  }
}

}  // namespace recon
