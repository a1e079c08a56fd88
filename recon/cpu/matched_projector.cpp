// A vector holds consecutive rays of a fan, or consecutive voxels of a line.

#include "recon/cpu/matched_projector.hpp"

#include "recon/projectors/host_steps.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/matched_projector.cpp"
#include <hwy/foreach_target.h>

#include "recon/cpu/cells.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

constexpr int kFansAtOnce = 8;
constexpr int kTileSide = 16;

/// Lanes beyond the last index repeat it.
HWY_INLINE Floats counted_from(int first, int last) {
  return floats(hn::Min(hn::Iota(kI, first), ints(last)));
}

HWY_INLINE void project_fan(const FanBatch& batch, int view, int column) {
  const FanLayout& layout = batch.layout;
  const RayFan fan = batch.fans[batch.fan_at(view, column)];
  const Index ahead = layout.stride(fan.main_axis());
  const int aside = layout.stride(1 - fan.main_axis());
  for (int first = 0; first < layout.rows; first += kLanes) {
    const int count = std::min(kLanes, layout.rows - first);
    const Floats rows = counted_from(first, layout.rows - 1);
    const Range planes = layout.planes_met(fan, first, first + count - 1);
    Floats sum = 0;
    for (Index plane = planes.begin; plane < planes.end; ++plane) {
      const Crossing crossing = fan.at(static_cast<float>(plane));
      const auto line = static_cast<Index>(crossing.across);
      const Cells up = Cells::at_share(crossing.share(rows), layout.volume.length);
      const float* near = batch.voxels + (plane + 1) * ahead + line * aside;
      sum = sum + bilinear<Floats>(corners<true>(near, up.whole, ints(aside), ints(1)),
                                   crossing.across - static_cast<float>(line), up.part);
    }
    std::array<float, kLanes> sums{};
    store(sum, sums.data());
    for (int n = 0; n < count; ++n)
      batch.rays[batch.ray_at(view, column) + first + n] = sums[n] * layout.sample_mm(fan, first + n);
  }
}

HWY_FLATTEN void project_fans(const FanBatch& batch, int view, int first_column) {
  for (int column = first_column; column < std::min(first_column + kFansAtOnce, batch.layout.columns);
       ++column)
    project_fan(batch, view, column);
}

/// Returns what a fan's rays give to some voxels of a line.
HWY_INLINE Floats gathered(const Crossing& crossing, const RowWindow& window, const FanLayout& layout,
                           const float* rays, Floats voxels) {
  const Ints first = Cells::at_share(window.first_row(voxels), layout.rows - window.count - 1).whole;
  const Ints place = first - hn::BroadcastLane<0>(first);
  const bool close = hn::AllTrue(kF, is_below(place, 2 * kLanes));
  Floats row = floats(first);
  Floats sum = 0;
  for (int n = 0; n < window.count; ++n, row = row + 1) {
    const float* near = rays + hn::GetLane(first) + n;
    const Floats values = close ? look_up<2>([&](int offset) HWY_ATTR { return load(near + offset); }, place)
                                : Floats(hn::GatherIndex(kF, rays + n, first));
    const Floats distance = hn::Abs(rise_above(crossing, layout.height(), row, voxels).lanes);
    sum = fused(larger(1 - distance, 0), values, sum);
  }
  return sum;
}

HWY_FLATTEN void gather_plane(const FanBatch& batch, int axis, int plane) {
  const FanLayout& layout = batch.layout;
  const int length = layout.volume.length;
  const Index pitch = round_up(length, kLanes);
  std::vector<float> sums((layout.count(1 - axis) + 2) * pitch);
  for (int number = 0; number < batch.count * layout.columns; ++number) {
    if (!batch.fans[number].crosses(axis, plane)) continue;
    const Crossing crossing = batch.fans[number].at(static_cast<float>(plane));
    const RowWindow window = RowWindow::of(crossing, layout);
    const auto line = static_cast<Index>(crossing.across);
    const float to_far = crossing.across - static_cast<float>(line);
    for (int first = 0; first < length; first += kLanes) {
      if (!reaches(crossing, layout, first + 1, first + kLanes)) continue;
      const Floats values = gathered(crossing, window, layout, batch.rays + Index{number} * layout.rows,
                                     counted_from(first + 1, length));
      float* near = &sums[line * pitch + first];
      store(fused(1 - to_far, values, load(near)), near);
      store(fused(to_far, values, load(near + pitch)), near + pitch);
    }
  }
  for (Index line = 1; line <= layout.count(1 - axis); ++line) {
    float* voxels =
        batch.voxels + Index{plane + 1} * layout.stride(axis) + line * layout.stride(1 - axis) + 1;
    for (int n = 0; n < length; ++n) voxels[n] += sums[line * pitch + n];
  }
}

/// Goes through one layer of a stage's extent in tiles, since most stages transpose what they read.
template <class Stage>
HWY_FLATTEN void run_layer(const Stage stage, int layer) {
  const auto [width, height, layers] = stage.extent();
  for (int left = 0; left < width; left += kTileSide) {
    for (int j = 0; j < height; ++j) {
      for (int i = left; i < std::min(left + kTileSide, width); ++i) stage(i, j, layer);
    }
  }
}

struct StageRunner {
  const Threads* threads;

  void operator()(const stages::Clear& clear) const { std::fill_n(clear.values, clear.count, 0.0F); }
  void operator()(const stages::ProjectFans& stage) const {
    const FanBatch& batch = stage.batch;
    threads->for_each(batch.count * ceil_div(batch.layout.columns, kFansAtOnce), [&](Index item) {
      project_fans(batch, static_cast<int>(item % batch.count),
                   static_cast<int>(item / batch.count * kFansAtOnce));
    });
  }
  void operator()(const stages::GatherFans& stage) const {
    threads->for_each(stage.batch.layout.count(stage.axis),
                      [&](Index plane) { gather_plane(stage.batch, stage.axis, static_cast<int>(plane)); });
  }
  template <class Stage>
  void operator()(const Stage& stage) const {
    threads->for_each(stage.extent()[2], [&](Index layer) { run_layer(stage, static_cast<int>(layer)); });
  }
};

void run_stage(const MatchedStage& stage, const Threads& threads) {
  std::visit(StageRunner{&threads}, stage);
}

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {
namespace {

class CpuMatchedProjector final : public MatchedProjector {
 public:
  CpuMatchedProjector(const MatchedPlan& plan, int threads, SimdLevel level)
      : plan_(&plan), threads_(threads), level_(level) {}

  void apply(const MatchedCall& call) override {
    const Threads threads(threads_);
    const std::shared_ptr<float> rays = zeros_on_host(plan_->ray_floats(), threads);
    const std::shared_ptr<float> voxels = zeros_on_host(plan_->voxel_floats(), threads);
    plan_->for_each_stage(
        call, {plan_->views().data(), plan_->fans().data(), rays.get(), voxels.get()},
        [&](const MatchedStage& stage) { RECON_AT_LEVEL(level_, run_stage)(stage, threads); });
  }

 private:
  const MatchedPlan* plan_;
  int threads_;
  SimdLevel level_;
};

}  // namespace

std::unique_ptr<MatchedProjector> open_matched(const MatchedPlan& plan, int threads, SimdLevel level) {
  return std::make_unique<CpuMatchedProjector>(plan, threads, level);
}

}  // namespace recon::cpu
#endif
