#include "recon/calibration/trial_volume.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/region.hpp"
#include "recon/pipeline/reconstruct.hpp"

namespace recon {

TrialVolume::TrialVolume(const Scan& scan, const VolumeGrid& grid, const Context& context) : grid_(grid) {
  const Fdk smooth(FdkOptions{Filter::hann, true});
  grid_.masked = true;
  try {
    values_ = reconstruct_part(scan, smooth, grid_, grid_, for_small_reconstruction(context));
  } catch (const OutsideFieldOfView&) {
    values_.assign(grid.voxels(), NAN);
    return;
  }
  const auto [width, height, depth] = grid.size;
  std::vector<VoxelRun> seen(height * depth);
  smooth.field_of_view(scan, grid).fill(grid.slices(), seen);
  for (Index line = 0; line < std::ssize(seen); ++line) {
    // A border of NaN keeps each line and each slice apart from the next.
    const auto end =
        static_cast<std::int32_t>(line % height == 0 ? 0 : std::min<Index>(seen[line].end, width - 1));
    VoxelRun{std::min(seen[line].begin, end), end}.mask(std::span(values_).subspan(line * width, width), NAN);
  }
  // This blur leaves the gradient nearly the same in all directions.
  for (const Index step : {Index{1}, width, width * height}) {
    std::vector<float> blurred(values_.size());
    for (Index n = 0; n < grid.voxels(); ++n)
      blurred[n] = ((*this)[n - step] + 2 * (*this)[n] + (*this)[n + step]) / 4;
    values_ = std::move(blurred);
  }
}

Index TrialVolume::bytes(const Scan& scan, Index voxels) {
  return 2 * voxels * kFloatBytes + mean_in_ball_bytes(scan) + 8 * kMiB;
}

Vec3 TrialVolume::gradient(Index voxel) const {
  const auto along = [&](Index step) {
    const auto rise = [&](Index steps) {
      return double{(*this)[voxel + steps * step]} - (*this)[voxel - steps * step];
    };
    return (8 * rise(1) - rise(2)) / 12;
  };
  return {along(1), along(grid_.size[0]), along(grid_.slice_voxels())};
}

}  // namespace recon
