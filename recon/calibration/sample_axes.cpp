// The faces of a block, the side of a rod and the layers of a plate all have normals along or across the
// sample's own axes. The grid is turned until the fourth powers of the normals' components add up to the
// most. Unlike the axes of inertia, that works for a cube, and for a sample that the field of view cuts off.

#include "recon/calibration/sample_axes.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/trial_volume.hpp"
#include "recon/core/quantile.hpp"
#include "recon/core/rounding.hpp"

namespace recon {
namespace {

constexpr ReductionLimits kPoseLimits{180, {128, 128}};
constexpr Index kPoseVoxels = Index{96} * 96 * 96;
/// Below this share of the strongest faces, a gradient is noise or shading.
constexpr float kFaintFace = 0.25F;
/// The faces must prefer one angle about an axis by this share of their strength.
constexpr double kLeastPreference = 0.03;

/// Each has the square root of its strength as its length, so that its fourth power counts by the strength
/// squared.
std::vector<Vec3> face_normals(const TrialVolume& volume) {
  std::vector<float> strengths;
  for (Index n = 0; n < volume.grid().voxels(); ++n) {
    if (const double strength = norm(volume.gradient(n)); strength > 0)
      strengths.push_back(static_cast<float>(strength));
  }
  if (strengths.empty()) return {};
  const double least = std::max(kFaintFace * quantile(strengths, 0.995), quantile(strengths, 0.8));
  std::vector<Vec3> normals;
  for (Index n = 0; n < volume.grid().voxels(); ++n) {
    if (const Vec3 gradient = volume.gradient(n); norm(gradient) > least)
      normals.push_back(1 / std::sqrt(norm(gradient)) * gradient);
  }
  return normals;
}

/// Returns the best angle about one of the axes, from -45 to 45 degrees, or 0 if none is clearly the best.
double best_angle(std::span<const Vec3> normals, Vec3 first, Vec3 second) {
  double cosines = 0;
  double sines = 0;
  double strength = 0;
  for (const Vec3 normal : normals) {
    const double a = dot(normal, first);
    const double b = dot(normal, second);
    cosines += math::pow(a * a - b * b, 2) - math::pow(2 * a * b, 2);
    sines += 4 * a * b * (a * a - b * b);
    strength += math::pow(dot(normal, normal), 2);
  }
  return math::hypot(cosines, sines) > kLeastPreference * strength ? math::atan2(sines, cosines) / 4 : 0;
}

}  // namespace

std::array<double, 3> find_sample_turn_deg(const Scan& scan, const Context& context) {
  const Scan small = thinned_and_binned(scan, kPoseLimits);
  VolumeGrid grid = Fdk(FdkOptions{.allow_short_arc = true}).lay_out(small, {}, context.muted()).grid;
  const auto extent = [&](int axis) { return static_cast<double>(grid.size[axis]) * grid.voxel_mm[axis]; };
  const double edge =
      std::max(math::pow(extent(0) * extent(1) * extent(2) / kPoseVoxels, 1.0 / 3), grid.voxel_mm[0]);
  for (int axis = 0; axis < 3; ++axis)
    grid.size[axis] = std::max<Index>(static_cast<Index>(extent(axis) / edge), 1);
  grid.voxel_mm.fill(edge);
  const std::vector<Vec3> normals =
      face_normals(TrialVolume(small, grid, context.reserving(2 * grid.voxels() * kFloatBytes)));

  std::array<Vec3, 3> axes = VolumeGrid{}.axes;
  constexpr int kRounds = 12;
  for (int step = 0; step < 3 * kRounds; ++step) {
    const Vec3 about = axes[step % 3];
    const double angle = best_angle(normals, axes[(step + 1) % 3], axes[(step + 2) % 3]);
    for (Vec3& axis : axes) axis = rotated(axis, about, angle);
  }
  const auto typed = [](double angle) { return rounded(degrees(angle), 2); };
  return {typed(math::atan2(axes[1].z, axes[2].z)), typed(-math::asin(axes[0].z)),
          typed(math::atan2(axes[0].y, axes[0].x))};
}

Index find_sample_turn_bytes(const Scan& scan) { return TrialVolume::bytes(scan, kPoseVoxels); }

}  // namespace recon
