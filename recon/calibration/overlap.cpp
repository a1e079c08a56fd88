#include "recon/calibration/overlap.hpp"

#include <Eigen/Cholesky>

#include "recon/analytic/fdk.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/trial_volume.hpp"

namespace recon {
namespace {

constexpr Index kOverlapSide = 96;
constexpr Index kMostOverlapSlices = 160;
constexpr Index kOverlapViews = 360;
/// The changes along the axis must agree this well, and by this much better than at half of all shifts.
constexpr double kLeastAgreement = 0.4;
constexpr double kLeastLead = 0.25;
/// Two volumes of the same part of a sample have at least this correlation, and so differ by at most a fifth.
constexpr double kLeastLikeness = 0.98;
/// Neighbouring voxels share their errors, so about this many count as one.
constexpr double kVoxelsPerSample = 60;

struct Products {
  double count = 0;
  double first = 0;
  double second = 0;
  double both = 0;

  void add(double a, double b) {
    if (!std::isnan(a + b)) *this = {count + 1, first + a * a, second + b * b, both + a * b};
  }
  [[nodiscard]] double correlation() const {
    return first * second > 0 ? both / std::sqrt(first * second) : 0;
  }
};

/// `moved` is raised by so many slices.
Products compare(const TrialVolume& fixed, const TrialVolume& moved, Index slices, bool changes) {
  const Index slice = fixed.grid().slice_voxels();
  const auto value = [&](const TrialVolume& volume, Index n) {
    return changes ? volume[n + slice] - volume[n - slice] : volume[n];
  };
  Products sums;
  for (Index n = 0; n < fixed.grid().voxels(); ++n)
    sums.add(value(fixed, n), value(moved, n - slices * slice));
  return sums;
}

/// Returns the rise, in slices, at which the changes along the axis clearly agree best.
std::optional<Index> best_rise(const TrialVolume& fixed, const TrialVolume& moved, Index reach) {
  const double least_count = compare(fixed, moved, 0, true).count / 4;
  std::vector<double> agreement;
  for (Index slices = -reach; slices <= reach; ++slices) {
    const Products sums = compare(fixed, moved, slices, true);
    agreement.push_back(sums.count > least_count ? sums.correlation() : 0);
  }
  const auto best = std::ranges::max_element(agreement);
  const auto worse = std::ranges::count_if(
      agreement, [&](double other) { return 1 - *best < (1 - kLeastLead) * (1 - other); });
  if (*best < kLeastAgreement || worse < reach || best == agreement.begin() || best + 1 == agreement.end())
    return std::nullopt;
  // In a sample that repeats, such as a thread, the stated place decides between peaks that are as good.
  Index chosen = best - agreement.begin();
  for (Index n = 1; n < 2 * reach; ++n) {
    const bool peak = agreement[n] >= std::max(agreement[n - 1], agreement[n + 1]);
    if (peak && agreement[n] > *best - 0.1 && std::abs(n - reach) < std::abs(chosen - reach)) chosen = n;
  }
  return chosen - reach;
}

double gain_between(const Products& sums) { return (sums.first + sums.both) / (sums.second + sums.both); }

/// Takes one step of Gauss and Newton, and gives the shift in mm. A sideways shift counts only if it is sure.
Vec3 remaining_shift(const TrialVolume& fixed, const TrialVolume& moved) {
  const double gain = gain_between(compare(fixed, moved, 0, false));
  Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
  Eigen::Vector3d right = Eigen::Vector3d::Zero();
  Products misfit;
  for (Index n = 0; n < fixed.grid().voxels(); ++n) {
    const Vec3 mean = 0.5 * (fixed.gradient(n) + gain * moved.gradient(n));
    const double difference = gain * moved[n] - fixed[n];
    if (std::isnan(difference + norm(mean))) continue;
    const Eigen::Vector3d slope(mean.x, mean.y, mean.z);
    normal += slope * slope.transpose();
    right += difference * slope;
    misfit.add(difference, 0);
  }
  if (!(normal.diagonal().minCoeff() > 0)) return {};
  const Eigen::Vector3d voxels = normal.ldlt().solve(right);
  Vec3 shift;
  for (int axis = 0; axis < 3; ++axis) {
    const double deviation = std::sqrt(kVoxelsPerSample * misfit.first / misfit.count / normal(axis, axis));
    if (axis == 2 || std::abs(voxels[axis]) > std::max(4 * deviation, 0.02))
      shift = shift + std::clamp(voxels[axis], -2.0, 2.0) * fixed.grid().step(axis);
  }
  return shift;
}

/// Searches so far, as a share of a scan's height.
OverlapMatch match_within(const Scan& fixed, const Scan& moved, double reach, const Context& context) {
  const Fdk fdk(FdkOptions{.allow_short_arc = true});
  VolumeGrid grid = fdk.lay_out(fixed, {}, context.muted()).grid;
  const VolumeGrid other = fdk.lay_out(moved, {}, context.muted()).grid;
  const auto half_height = [](const VolumeGrid& of) { return (of.middle(2) + 0.5) * of.voxel_mm[2]; };
  const double apart = dot(other.center_mm - grid.center_mm, grid.axes[2]);
  const double bottom = std::max(-half_height(grid), apart - half_height(other));
  const double top = std::min(half_height(grid), apart + half_height(other));
  if (top <= bottom) return {};

  const double reach_mm = std::max(2 * reach * half_height(grid), 4 * grid.voxel_mm[2]);
  const double height = top - bottom + 2 * reach_mm;
  const Index rows = std::lround(std::ceil(height / grid.voxel_mm[2] / kMostOverlapSlices));
  const double edge = grid.voxel_mm[0] * std::max(static_cast<double>(grid.size[0]) / kOverlapSide, 1.0);
  grid.center_mm = grid.center_mm + (bottom + top) / 2 * grid.axes[2];
  grid.voxel_mm = {edge, edge, grid.voxel_mm[2] * static_cast<double>(rows)};
  grid.size = {std::min(grid.size[0], kOverlapSide), std::min(grid.size[0], kOverlapSide),
               std::lround(height / grid.voxel_mm[2])};

  const Context spare = context.reserving(4 * grid.voxels() * kFloatBytes);
  const auto volume_of = [&](const Scan& scan, Vec3 shift) {
    const ImageSize size = scan.geometry().size;
    return TrialVolume(thinned_and_binned(scan.translated(shift),
                                          {kOverlapViews, {2 * kOverlapSide, ceil_div(size.rows, rows)}}),
                       grid, spare);
  };
  const TrialVolume target = volume_of(fixed, {});
  TrialVolume trial = volume_of(moved, {});
  OverlapMatch match{.overlaps = true, .shift = {}};
  const Products as_stated = compare(target, trial, 0, false);
  const double stated_agreement = compare(target, trial, 0, true).correlation();
  if (const auto slices = best_rise(target, trial, std::lround(reach_mm / grid.voxel_mm[2]))) {
    Vec3 shift = static_cast<double>(*slices) * grid.step(2);
    for (int step = 0; step < 2; ++step) {
      if (shift != Vec3{}) trial = volume_of(moved, shift);
      shift = shift + remaining_shift(target, trial);
    }
    // A few slices may agree by chance. So a large shift must fit better in the values, and far better in
    // their changes.
    const bool better = compare(target, trial, 0, false).correlation() > as_stated.correlation() &&
                        1 - compare(target, trial, 0, true).correlation() < 0.75 * (1 - stated_agreement);
    if (*slices == 0 || better) match.shift = shift;
  }
  const Products sums = match.shift ? compare(target, trial, 0, false) : as_stated;
  match.agrees = sums.count == 0 || sums.correlation() > kLeastLikeness;
  if (sums.correlation() > kLeastLikeness) match.gain = gain_between(sums);
  return match;
}

}  // namespace

OverlapMatch match_overlap(const Scan& fixed, const Scan& moved, const Context& context) {
  const OverlapMatch near = match_within(fixed, moved, 0.1, context);
  if (!near.overlaps || near.shift) return near;
  const OverlapMatch far = match_within(fixed, moved, 0.45, context);
  return far.shift && far.agrees ? far : near;
}

Index match_overlap_bytes(const Scan& scan) {
  const Index side = std::min(scan.geometry().size.columns, kOverlapSide);
  return TrialVolume::bytes(scan,
                            2 * side * side * std::min(2 * scan.geometry().size.rows, kMostOverlapSlices));
}

}  // namespace recon
