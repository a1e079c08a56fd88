#pragma once

// A matched projector gives line integrals, and applies the exact transpose of that. It works on the caller's
// arrays where they lie. The iterative methods have a pair of their own, which can be cut into slabs.

#include <functional>
#include <optional>
#include <stop_token>

#include "recon/projectors/matched/stages.hpp"

namespace recon {

/// A volume's axes are z, y and x, and those of the projections are views, rows and columns.
struct MatchedCall {
  bool adjoint = false;
  Strided<const float> input;  ///< It has no gaps, if it is on the host and the projector is not.
  float* output = nullptr;     ///< It has no gaps.
  /// If this is set, the arrays are on the projector's GPU, and the work is only queued on this stream.
  std::optional<void*> stream;
  std::stop_token stop;
};

/// These are where a device holds the plan's tables and its working arrays.
struct MatchedBuffers {
  const FanView* views;
  const RayFan* fans;
  float* rays;
  float* voxels;
};

/// The plan holds what a scan and a grid come to, on any device.
class MatchedPlan {
 public:
  using Shape = std::array<Index, 3>;

  /// Throws InputError if they are beyond the projector.
  MatchedPlan(const Geometry& geometry, const VolumeGrid& grid);

  [[nodiscard]] Shape volume_shape() const { return volume_shape_; }
  [[nodiscard]] Shape projections_shape() const { return projections_shape_; }
  static Index floats_in(Shape shape) { return shape[0] * shape[1] * shape[2]; }
  static Shape packed_strides(Shape shape) { return {shape[1] * shape[2], shape[2], 1}; }

  [[nodiscard]] const std::vector<FanView>& views() const { return views_; }
  [[nodiscard]] const std::vector<RayFan>& fans() const { return fans_; }
  [[nodiscard]] Index ray_floats() const { return batch_views_ * upright_.pixels(); }
  [[nodiscard]] Index voxel_floats() const;
  /// This is what a device needs besides the caller's arrays.
  [[nodiscard]] Index bytes() const;

  void for_each_stage(const MatchedCall& call, const MatchedBuffers& buffers,
                      const std::function<void(const MatchedStage&)>& run) const;

 private:
  /// A set holds the views whose upright detectors stand along one axis of the grid.
  struct ViewSet {
    std::array<int, 3> axes{};  // These are the grid's axes along the layout's lines, planes and length.
    FanLayout layout;
    Range views;
  };

  [[nodiscard]] bool has_main_axis(Range views, int axis) const;

  Shape volume_shape_;
  Shape projections_shape_;
  ImageSize upright_;
  Index batch_views_ = 1;
  std::vector<ViewSet> sets_;
  std::vector<FanView> views_;
  std::vector<RayFan> fans_;
  std::vector<std::array<bool, 2>> main_axes_;  // This says which ones each view's fans have.
};

/// Several threads may call it at once. The plan must outlive it.
class MatchedProjector {
 public:
  virtual ~MatchedProjector() = default;

  virtual void apply(const MatchedCall& call) = 0;
};

}  // namespace recon
