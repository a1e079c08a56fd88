#include "recon/pipeline/reconstruct.hpp"

#include "recon/core/stopwatch.hpp"
#include "recon/pipeline/cluster.hpp"

namespace recon {
namespace {

/// Keeps some of the voxels of a grid.
class CroppingSink final : public VolumeSink {
 public:
  CroppingSink(const VolumeGrid& grid, const std::array<Range, 3>& kept)
      : grid_(grid), kept_(kept), voxels_(grid.part(kept).voxels()) {}

  [[nodiscard]] Index held_bytes() const override { return std::ssize(voxels_) * kFloatBytes; }

  void write(Range slices, std::span<const float> voxels) override {
    const auto& [across, lines, layers] = kept_;
    const Range wanted = intersection(slices, layers);
    for (Index k = wanted.begin; k < wanted.end; ++k) {
      for (Index j = lines.begin; j < lines.end; ++j) {
        std::copy_n(&voxels[((k - slices.begin) * grid_.size[1] + j) * grid_.size[0] + across.begin],
                    across.size(),
                    &voxels_[((k - layers.begin) * lines.size() + j - lines.begin) * across.size()]);
      }
    }
  }

  [[nodiscard]] std::vector<float> take() { return std::move(voxels_); }

 private:
  VolumeGrid grid_;
  std::array<Range, 3> kept_;
  std::vector<float> voxels_;
};

/// Widens some voxels of a part by the filters' halo, as far as the volume reaches.
std::array<Range, 3> with_halo(std::array<Range, 3> voxels, Index halo, const VolumeGrid& volume,
                               const VolumeGrid& part) {
  for (int axis = 0; axis < 3; ++axis) {
    const Range all = part.extent_of(volume, axis);
    Range& own = voxels[axis];
    own = {std::clamp(all.begin, own.begin - halo, own.begin), std::clamp(all.end, own.end, own.end + halo)};
  }
  return voxels;
}

}  // namespace

std::string Method::fingerprint(const VolumeGrid& volume) const {
  const auto& [iterations, start, subsets, strength, nonnegative, extend] = options_.iterative;
  std::string text =
      fmt::format("{} {} {} {} {} {} {} {} {}", options_.name(), fmt::underlying(options_.fdk.filter),
                  options_.fdk.allow_short_arc, iterations.value_or(0), start == Start::zero,
                  subsets.value_or(0), strength.value_or(0), nonnegative, extend);
  if (options_.is_analytic()) return text;
  const Vec3 origin = volume.origin();
  return fmt::format("{} {} {} {} {} {}", text, origin.x, origin.y, origin.z, volume.voxels(),
                     volume.voxel_mm[0]);
}

RunResult reconstruct(const Scan& scan, const Method& method, const VolumeGrid& grid, VolumeSink& sink,
                      const Context& context) {
  const Context own = context.reserving(sink.held_bytes());
  const KeptSlices* kept = sink.kept_slices();
  const Stopwatch watch;
  const std::unique_ptr<Task> task =
      method.plan(scan, grid, kept != nullptr ? kept->missing() : grid.slices(), own);
  PlanSummary plan = task->summary();
  plan.memory.host += sink.use_spare(std::max<Index>(own.memory.bytes - plan.memory.host, 0));
  if (own.cluster != nullptr) own.cluster->start(scan, own);
  own.observer().planned(plan);
  const double planned = watch.seconds();

  const Scan corrected = scan.corrected(own.with_spare(plan.correction_bytes));
  if (own.cluster != nullptr) own.cluster->share_measurements(corrected);
  const double measured = watch.seconds();

  VolumeChain chain(grid, scan.outline().scale, sink);
  TaskResult done = task->run(corrected, chain, own);
  if (own.cluster != nullptr && !own.cluster->is_root()) return {};
  done.seconds.startup += planned;
  done.seconds.survey = measured - planned;

  own.warn(describe_flaws(corrected.images(), done.tallies));
  Corrections corrections = corrected.corrections();
  for (const Correction* each : corrections.in_use())
    corrections.note(*each, each->count(corrected, done.tallies, own));
  const PixelCalibration& calibration = corrected.calibration();
  return {chain.summary(),        std::move(done),         plan,
          std::move(corrections), calibration.white_level, calibration.dead_pixels};
}

std::vector<float> reconstruct_part(const Scan& scan, const Method& method, const VolumeGrid& volume,
                                    const VolumeGrid& part, const Context& context) {
  const std::array<Range, 3> support =
      with_halo(method.support(scan, volume, part), scan.outline().halo, volume, part);
  const VolumeGrid grid = part.part(support);
  std::array<Range, 3> kept;
  for (int axis = 0; axis < 3; ++axis)
    kept[axis] = {-support[axis].begin, part.size[axis] - support[axis].begin};
  CroppingSink sink(grid, kept);
  reconstruct(scan, method, grid, sink, context);
  return sink.take();
}

}  // namespace recon
