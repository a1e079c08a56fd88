#include "recon/pipeline/stack.hpp"

#include "recon/pipeline/blend.hpp"
#include "recon/pipeline/reconstruct.hpp"
#include "recon/projectors/filtered/camera.hpp"

namespace recon {
namespace {

/// Gives how far a grid reaches along a direction, counted from a point.
Bounds reach_of(const VolumeGrid& grid, Vec3 from, Vec3 direction) {
  double half = 0;
  for (int axis = 0; axis < 3; ++axis)
    half += (grid.middle(axis) + 0.5) * std::abs(dot(grid.step(axis), direction));
  const double middle = dot(grid.center_mm - from, direction);
  return {middle - half, middle + half};
}

/// Hands one scan's slices to the blender, and says which of them are still needed.
class LayerSink final : public VolumeSink {
 public:
  LayerSink(Blender& blender, Index layer, Range slices, const VolumeChain& chain)
      : blender_(&blender), layer_(layer), first_(slices.begin) {
    for (Index k = slices.begin; k < slices.end; ++k)
      kept_.digests.push_back(chain.has(k) ? digest_of({}) : Digest{});
  }

  [[nodiscard]] const KeptSlices* kept_slices() const override { return &kept_; }

  void write(Range slices, std::span<const float> voxels) override {
    const std::size_t each = voxels.size() / slices.size();
    for (Index k = slices.begin; k < slices.end; ++k) {
      if (kept_.digests[k] == Digest{})
        blender_->add(layer_, first_ + k, voxels.subspan((k - slices.begin) * each, each));
    }
  }

 private:
  Blender* blender_;
  Index layer_;
  Index first_;
  KeptSlices kept_;
};

class StackTask final : public Task {
 public:
  struct Part {
    Scan scan;
    double gain;
    bool is_own;
    Range reach;   // Its field of view lies within these slices, which may go beyond the grid.
    Range slices;  // These are the ones in the grid.
  };

  StackTask(std::shared_ptr<const Method> method, std::vector<Part> parts, const VolumeGrid& grid,
            const Context& context)
      : method_(std::move(method)), parts_(std::move(parts)), grid_(grid) {
    const Index slice_bytes = grid.slice_voxels() * kFloatBytes;
    for (Index reached = 0; const Part& part : parts_) {
      reached = std::max(reached, part.slices.end);
      const auto is_shared = [&](Index k) {
        return std::ranges::count_if(parts_, [&](const Part& any) { return any.slices.contains(k); }) > 1;
      };
      Index shared = 0;
      for (Index k = part.slices.begin; k < reached; ++k) shared += is_shared(k) ? 1 : 0;
      most_waiting_ = std::max(most_waiting_, shared);
    }
    on_disk_ = context.map_on_disk && 3 * most_waiting_ * slice_bytes > context.spare_bytes();
    held_bytes_ =
        (1 + (on_disk_ ? 0 : most_waiting_)) * slice_bytes + std::ssize(parts_) * BlendWeights::bytes(grid);
    const Context spare = context.muted().reserving(held_bytes_);
    for (const Part& part : parts_) {
      const PlanSummary own = method_->estimate(part.scan, grid_of(part.slices), spare);
      const Index slabs = summary_.slabs + own.slabs;
      if (own.memory.host > summary_.memory.host) summary_ = own;
      summary_.slabs = slabs;
    }
  }

  [[nodiscard]] PlanSummary summary() const override { return summary_; }

  TaskResult run(const Scan& scan, VolumeChain& chain, const Context& context) const override {
    Blender blender(grid_, layers(), chain, context.threads, allocator(context));
    TaskResult result;
    result.tallies.resize(scan.geometry().view_count());
    const auto count = static_cast<double>(parts_.size());
    for (Index n = 0; n < std::ssize(parts_); ++n) {
      const Part& part = parts_[n];
      LayerSink sink(blender, n, part.slices, chain);
      if (sink.kept_slices()->count() == part.slices.size()) continue;
      Context own = context.reserving(held_bytes_)
                        .step(static_cast<double>(n) / count, static_cast<double>(n + 1) / count);
      own.checkpoints = nullptr;
      own.finish_early = {};
      RunResult done = reconstruct(part.scan, *method_, grid_of(part.slices), sink, own);
      result.updates += done.updates;
      result.seconds.add(done.seconds);
      if (part.is_own) result.tallies = std::move(done.tallies);
      if (done.convergence) result.convergence = std::move(done.convergence);
    }
    for (Index k = 0; k < grid_.size[2]; ++k) {
      if (!chain.has(k)) blender.add_air(k);
    }
    return result;
  }

 private:
  [[nodiscard]] VolumeGrid grid_of(Range slices) const {
    return grid_.part({grid_.all()[0], grid_.all()[1], slices});
  }

  [[nodiscard]] std::vector<Blender::Layer> layers() const {
    std::vector<Blender::Layer> all;
    all.reserve(parts_.size());
    for (const Part& part : parts_)
      all.push_back({part.slices,
                     {grid_, part.reach, method_->field_of_view(part.scan, grid_of(part.reach))},
                     static_cast<float>(part.gain)});
    return all;
  }

  [[nodiscard]] std::function<std::shared_ptr<float>()> allocator(const Context& context) const {
    const Index voxels = grid_.slice_voxels();
    if (on_disk_) {
      return [voxels, file = context.map_on_disk(most_waiting_ * voxels), used = Index{0}]() mutable {
        return std::shared_ptr<float>(file, file.get() + voxels * used++);
      };
    }
    return [voxels] {
      const auto slice = std::make_shared<std::vector<float>>(voxels);
      return std::shared_ptr<float>(slice, slice->data());
    };
  }

  std::shared_ptr<const Method> method_;
  std::vector<Part> parts_;
  VolumeGrid grid_;
  Index most_waiting_ = 0;
  bool on_disk_ = false;
  Index held_bytes_ = 0;
  PlanSummary summary_;
};

}  // namespace

Scan Stack::placed(Index number, const Scan& own) const {
  const Scan& scan = number == own_ ? own : scans_[number].scan;
  return scan.translated(scans_[number].shift)
      .with(own.corrections().only(
          {Changes::single_pixels, Changes::levels, Changes::contrast, Changes::noise}));
}

Layout Stack::lay_out(const Scan& scan, const VolumeRequest& request, const Context& context) const {
  const VolumeRequest whole{.size = {}, .voxel_mm = request.voxel_mm, .center_mm = {}};
  const Scan middle = placed((std::ssize(scans_) - 1) / 2, scan);
  Layout layout = each_->lay_out(middle, whole, context);
  const VolumeGrid frame = layout.grid;
  Bounds along;
  double radius_mm = 0;
  for (Index n = 0; n < std::ssize(scans_); ++n) {
    const VolumeGrid own = each_->lay_out(placed(n, scan), whole, context).grid;
    const Bounds reach = reach_of(own, frame.center_mm, frame.axes[2]);
    along.include(reach.low);
    along.include(reach.high);
    radius_mm = std::max(radius_mm, (own.middle(0) + 0.5) * own.voxel_mm[0]);
  }
  // The slices lie as the middle scan's would.
  const double step = frame.voxel_mm[2];
  const double first = reach_of(frame, frame.center_mm, frame.axes[2]).low;
  along = {first + step * std::round((along.low - first) / step),
           first + step * std::round((along.high - first) / step)};
  VolumeRequest filled = request;
  filled.voxel_mm = frame.voxel_mm;
  layout.grid = resolve_grid(
      filled, middle.geometry(), middle.orbit(),
      {{frame.center_mm + (along.low + along.high) / 2 * frame.axes[2], radius_mm, along.high - along.low}});
  layout.scan_kind = fmt::format("{} stacked scans, each: {}", scans_.size(), layout.scan_kind);
  return layout;
}

VolumeMask Stack::field_of_view(const Scan& scan, const VolumeGrid& grid) const {
  const VolumeGrid own = each_->lay_out(scan, {}, {}).grid;
  return {grid, FieldOfView(scan.orbit(), own.middle(0) * own.voxel_mm[0])};
}

std::unique_ptr<Task> Stack::plan(const Scan& scan, const VolumeGrid& grid, Range /*slices*/,
                                  const Context& context) const {
  if (context.cluster != nullptr)
    throw InputError("stacked scans cannot be shared among ranks. Leave out --mpi");
  std::vector<StackTask::Part> parts;
  for (Index n = 0; n < std::ssize(scans_); ++n) {
    const Scan own = placed(n, scan);
    const Bounds reach = reach_of(each_->lay_out(own, {}, context.muted()).grid, grid.origin(),
                                  1 / grid.voxel_mm[2] * grid.axes[2]);
    const Range all{std::lround(std::ceil(reach.low)), std::lround(std::floor(reach.high)) + 1};
    const Range slices = intersection(all, grid.slices());
    if (slices.empty()) continue;
    const VolumeGrid part = grid.part({grid.all()[0], grid.all()[1], slices});
    if (each_->field_of_view(own, part).keeps_any_voxel())
      parts.push_back({own, scans_[n].gain, n == own_, all, slices});
  }
  if (parts.empty())
    throw OutsideFieldOfView(
        "none of the stacked scans sees the volume. Check volume.center_mm and volume.size");
  // A slice then waits only from one scan to the next that covers it.
  std::ranges::stable_sort(parts, {}, [](const StackTask::Part& part) { return part.slices.begin; });
  return std::make_unique<StackTask>(each_, std::move(parts), grid, context);
}

}  // namespace recon
