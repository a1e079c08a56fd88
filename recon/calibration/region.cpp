#include "recon/calibration/region.hpp"

#include "recon/corrections/full_survey.hpp"
#include "recon/corrections/phase_source.hpp"
#include "recon/cpu/cpu_backend.hpp"
#include "recon/pipeline/pipeline.hpp"

namespace recon {

std::optional<double> mean_in_ball(const Acquisition& scan, const Survey& survey, Vec3 center,
                                   double radius_mm, const FdkOptions& options, const Budget& budget,
                                   const std::stop_token& stop) {
  constexpr Index kSide = 40;
  const double voxel_mm = 2 * radius_mm / kSide;
  const VolumeRequest cube{{{kSide, kSide, scan.geometry.size.rows > 1 ? kSide : 1}},
                           {{voxel_mm, voxel_mm, voxel_mm}},
                           {{center.x, center.y, center.z}}};
  set_up_fdk(scan.geometry, scan.orbit, {}, options);  // whatever else is wrong is not the ball's fault
  std::optional<FdkSetup> setup;
  try {
    setup = set_up_fdk(scan.geometry, scan.orbit, cube, options);
  } catch (const InputError&) {
    return std::nullopt;
  }
  Acquisition unscaled = scan;
  unscaled.corrections.water_per_mm.reset();
  const std::vector<float> voxels =
      reconstruct_in_memory(unscaled, survey, *setup, *make_cpu_backend(), budget, stop);

  const VolumeGrid& grid = setup->grid;
  std::vector<VoxelRun> mask(kSide * grid.size[2]);
  setup->mask.fill(grid.slices(), mask);
  double sum = 0;
  Index seen = 0;
  Index unseen = 0;
  for (Index line = 0; line < std::ssize(mask); ++line) {
    for (Index i = 0; i < kSide; ++i) {
      if (norm(grid.position(i, line % kSide, line / kSide) - center) > radius_mm) continue;
      ++(i >= mask[line].begin && i < mask[line].end ? seen : unseen);
      sum += voxels[line * kSide + i];
    }
  }
  return seen > unseen ? std::optional(sum / static_cast<double>(seen)) : std::nullopt;
}

Index mean_in_ball_bytes(const Acquisition& scan) {
  // One view at a time, as it is read, staged and filtered.
  const SurveyBytes survey = survey_bytes(scan, 1);
  const SourceInfo info = streamed_info(scan);
  return survey.kept + info.resident_bytes +
         std::max(survey.least, info.scratch_bytes + info.size.pixels() * kFloatBytes + 2 * kMiB);
}

}  // namespace recon
