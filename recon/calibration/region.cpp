#include "recon/calibration/region.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/cpu/cpu_device.hpp"
#include "recon/pipeline/reconstruct.hpp"

namespace recon {
namespace {

/// Returns the box round a ball, with `side` voxels along each edge.
VolumeGrid box_round(Vec3 center, double radius_mm, Index side, bool flat, VolumeGrid volume) {
  volume.size = {side, side, flat ? 1 : side};
  volume.voxel_mm.fill(2 * radius_mm / static_cast<double>(side));
  volume.center_mm = center;
  volume.masked = true;
  return volume;
}

}  // namespace

std::optional<double> mean_in_ball(const Scan& scan, const Method& method, const VolumeGrid& volume,
                                   Vec3 center, double radius_mm, const Context& context) {
  // The iterations solve for the whole sample, so their voxels must be few.
  constexpr Index kAnalyticSide = 40;
  constexpr Index kIterativeSide = 8;
  const Fdk fdk(method.options().fdk);
  // In laminography, the two kinds of method give different grey values.
  const bool analytic =
      method.options().is_analytic() ||
      (path_of(scan.geometry(), scan.orbit()) != Path::laminography && fdk.can_reconstruct(scan));
  const Method& used = analytic ? fdk : method;
  const Index side =
      analytic ? kAnalyticSide
               : std::clamp<Index>(std::lround(2 * radius_mm / volume.voxel_mm[0]), 1, kIterativeSide);
  const VolumeGrid box = box_round(
      center, radius_mm, side, scan.geometry().size.rows == 1 && (analytic || volume.size[2] == 1), volume);
  std::vector<float> voxels;
  try {
    voxels = reconstruct_part(scan, used, volume, box, on_cpu(context).muted());
  } catch (const OutsideFieldOfView&) {
    return std::nullopt;
  }

  std::vector<VoxelRun> mask(side * box.size[2]);
  used.field_of_view(scan, box).fill(box.slices(), mask);
  double sum = 0;
  Index seen = 0;
  Index unseen = 0;
  for (Index line = 0; line < std::ssize(mask); ++line) {
    for (Index i = 0; i < side; ++i) {
      if (norm(box.position(i, line % side, line / side) - center) > radius_mm) continue;
      const bool is_seen = i >= mask[line].begin && i < mask[line].end;
      ++(is_seen ? seen : unseen);
      if (is_seen) sum += voxels[line * side + i];
    }
  }
  return seen > unseen ? std::optional(sum / static_cast<double>(seen)) : std::nullopt;
}

Index mean_in_ball_bytes(const Scan& scan) {
  // One view at a time is read, staged and filtered.
  const ScanOutline outline = scan.outline();
  const SourceInfo& info = outline.images;
  return outline.kept_bytes + info.resident_bytes +
         std::max(outline.least_bytes, info.scratch_bytes + info.size.pixels() * kFloatBytes + 2 * kMiB);
}

}  // namespace recon
