#include "recon/artefacts/trial_slices.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/artefacts/voxels.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/region.hpp"
#include "recon/calibration/threshold.hpp"
#include "recon/pipeline/reconstruct.hpp"

namespace recon {
namespace {

constexpr Index kTrialSide = 320;
/// A flaw below this share of the sample's grey value cannot be seen, so its fall counts for little.
constexpr double kUnseenFlaw = 0.002;

struct TrialSlice {
  VolumeGrid grid;
  std::vector<float> values;
};

/// With `whole`, the voxels grow until the slices take in the field of view. Otherwise they show its middle.
std::vector<TrialSlice> trial_slices(const Scan& all_views, bool whole, const Context& context) {
  const Fdk smooth(FdkOptions{Filter::hann, true});
  const Scan scan =
      all_views.corrected(context.muted()).keeping_views(sparse_views(all_views, whole ? 128 : 400));
  VolumeGrid volume = smooth.lay_out(scan, {}, {}).grid;
  const Index factor = whole ? ceil_div(volume.size[0], kTrialSide / 3) : 1;
  for (const int axis : {0, 1}) {
    volume.size[axis] = std::min(ceil_div(volume.size[axis], factor), kTrialSide);
    volume.voxel_mm[axis] *= static_cast<double>(factor);
  }
  std::vector<TrialSlice> slices;
  for (const Index k : spread_indices(volume.size[2], 3)) slices.push_back({volume.slice(k), {}});
  const Index each = mean_in_ball_bytes(scan) + 8 * kMiB;
  for_small_trials(std::ssize(slices), each, context, [&](Index n, const Context& own) {
    slices[n].values =
        reconstruct_part(scan, smooth, slices[n].grid, slices[n].grid, for_small_reconstruction(own));
  });
  return slices;
}

Verdict compared(std::span<const TrialSlice> before, std::span<const TrialSlice> after, bool levels) {
  Voxels all;
  for (const TrialSlice& slice : before) all.insert(all.end(), slice.values.begin(), slice.values.end());
  const float surface = dividing_level(all);
  std::array<std::vector<float>, 2> flaws;
  for (std::size_t k = 0; k < before.size(); ++k) {
    const VoxelSpace space(before[k].grid, 1);
    const std::array<Voxels, 2> pair{space.blurred(before[k].values), space.blurred(after[k].values)};
    const Voxels near = space.greatest(pair[0], 3);
    for (Index n = 0; n < space.grid().voxels(); ++n) {
      if (before[k].values[n] == 0 || (levels && near[n] > surface / 2)) continue;
      for (const int which : {0, 1})
        flaws[which].push_back(levels ? std::abs(pair[which][n]) : space.slope(pair[which], n));
    }
  }
  if (flaws[0].empty()) return Verdict::left_out("the slices show no air");
  // The sample's own edges and grains must not count, or erasing them would seem to help.
  const float cap = 5 * median(flaws[0]);
  const auto mean = [&](const std::vector<float>& values) {
    double sum = 0;
    for (const float value : values) sum += std::min(value, cap);
    return sum / static_cast<double>(values.size()) / (2 * double{surface}) + kUnseenFlaw;
  };
  return Verdict{levels ? "shading of the air" : "roughness", mean(flaws[0]), mean(flaws[1]), {}};
}

}  // namespace

Verdict try_on_slices(const Scan& scan, const Correction& correction, const Context& context) {
  if (!Fdk(FdkOptions{.allow_short_arc = true}).can_reconstruct(scan.with_views(sparse_views(scan, 128))))
    return Verdict::left_out("it can be tried only on a path that suits FDK");
  const bool levels = correction.description().changes == Changes::levels;
  const std::string_view name = correction.description().name;
  return *scan.cache().get(
      fmt::format("trial of {}", name), scan.fingerprint_before(correction), context,
      [&](const Context& own) {
        own.begin_measuring(name, trial_slices_bytes(scan));
        Corrections settings = scan.corrections().before(correction);
        const std::vector<TrialSlice> before = trial_slices(scan.with(settings), levels, own);
        for (const CorrectionKey& key : correction.description().keys)
          settings[key.name] = scan.corrections()[key.name];
        const std::vector<TrialSlice> after = trial_slices(scan.with(settings), levels, own);

        return compared(before, after, levels);
      });
}

Index trial_slices_bytes(const Scan& scan) {
  return mean_in_ball_bytes(scan) + 24 * kTrialSide * kTrialSide * kFloatBytes;
}

}  // namespace recon
