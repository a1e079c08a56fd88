#include "gpu/matched_projector.hpp"

#include <mutex>

#include "gpu/kernels/matched.hpp"

namespace recon::gpu {
namespace {

constexpr const char* kMatchedStage = "projection";

/// Calls share the working arrays, so each waits for the last, whatever its stream.
class CudaMatchedProjector final : public MatchedProjector {
 public:
  CudaMatchedProjector(int device, const MatchedPlan& plan)
      : device_(device),
        plan_(&plan),
        views_(std::ssize(plan.views())),
        fans_(std::ssize(plan.fans())),
        rays_(plan.ray_floats()),
        voxels_(plan.voxel_floats()) {
    views_.upload(plan.views(), own_);
    fans_.upload(plan.fans(), own_);
    own_.synchronize();
  }

  ~CudaMatchedProjector() override { cudaEventSynchronize(last_call_.get()); }

  void apply(const MatchedCall& call) override {
    const std::scoped_lock lock(mutex_);
    const CurrentDevice current(device_);
    if (call.stream) {
      queue(call, Stream(kMatchedStage, static_cast<cudaStream_t>(*call.stream)));
      return;
    }
    const Index voxels = MatchedPlan::floats_in(plan_->volume_shape());
    const Index pixels = MatchedPlan::floats_in(plan_->projections_shape());
    if (!staged_) staged_.emplace(voxels + pixels);
    const Index given = call.adjoint ? pixels : voxels;
    staged_->upload({call.input.first, static_cast<std::size_t>(given)}, own_);
    queue({call.adjoint, {staged_->get(), call.input.strides}, staged_->get() + given, {}, call.stop}, own_);
    staged_->download(given, {call.output, static_cast<std::size_t>(voxels + pixels - given)}, own_);
    own_.synchronize();
  }

 private:
  void queue(const MatchedCall& call, const Stream& stream) const {
    const Launcher launcher(stream);
    last_call_.hold(stream);
    try {
      plan_->for_each_stage(call, {views_.get(), fans_.get(), rays_.get(), voxels_.get()},
                            [&](const MatchedStage& stage) { launch_stage(launcher, stream, stage); });
    } catch (...) {
      cudaStreamSynchronize(stream.get());  // The caller may now free the arrays.
      throw;
    }
    last_call_.record(stream);
  }

  int device_;
  const MatchedPlan* plan_;
  std::mutex mutex_;
  Stream own_{kMatchedStage};
  Event last_call_;
  DeviceBuffer<FanView> views_;
  DeviceBuffer<RayFan> fans_;
  DeviceBuffer<float> rays_;
  DeviceBuffer<float> voxels_;
  std::optional<DeviceBuffer<float>> staged_;  // Arrays of the host's pass through this.
};

}  // namespace

std::unique_ptr<MatchedProjector> open_matched(int device, const MatchedPlan& plan) {
  const CurrentDevice current(device);
  return std::make_unique<CudaMatchedProjector>(device, plan);
}

}  // namespace recon::gpu
