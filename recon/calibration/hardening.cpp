#include "recon/calibration/hardening.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "recon/analytic/ray_weights.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/sharpness.hpp"
#include "recon/calibration/smoothing.hpp"
#include "recon/calibration/threshold.hpp"
#include "recon/core/math.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

constexpr ReductionLimits kLimits{360, {256, 64}};
constexpr int kPowers = 3;
constexpr Index kLeastVoxels = 30;
/// Voxels whose neighbourhood is less than this share of one kind lie at an edge.
constexpr float kPure = 0.97F;
/// A sample that stays more uneven than this has several materials.
constexpr double kMostSpread = 0.12;

using Powers = std::array<std::vector<float>, kPowers>;

/// This holds the powers' values at the voxels that lie well inside the sample, and well outside it.
struct Samples {
  std::vector<Eigen::Vector3d> inside;
  std::vector<Eigen::Vector3d> outside;

  /// `guide` is the best combination of the powers so far.
  void add(const Powers& powers, Index side, const Eigen::Vector3d& guide) {
    const auto at = [&](std::size_t n) { return Eigen::Vector3d(powers[0][n], powers[1][n], powers[2][n]); };
    std::vector<float> solid(powers[0].size());
    for (std::size_t n = 0; n < solid.size(); ++n) solid[n] = static_cast<float>(guide.dot(at(n)));
    const float level = dividing_level(solid);
    for (float& value : solid) value = value > level ? 1 : 0;
    solid = smoothed(solid, {side, side}, 1.5);
    const std::vector<VoxelRun> disc = disc_runs(side);
    for (Index j = 0; j < side; ++j) {
      for (Index n = j * side + disc[j].begin; n < j * side + disc[j].end; ++n) {
        if (solid[n] > kPure) inside.push_back(at(n));
        if (solid[n] < 1 - kPure) outside.push_back(at(n));
      }
    }
  }

  /// Returns the first `count` powers' weights that give 1 inside and 0 outside, scaled so that the first is
  /// 1. The outside counts less, since a holder may stand there.
  [[nodiscard]] Eigen::Vector3d fit(int count) const {
    Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
    Eigen::Vector3d wanted = Eigen::Vector3d::Zero();
    for (const Eigen::Vector3d& value : inside) {
      normal += value * value.transpose();
      wanted += value;
    }
    const double weight = 0.1 * static_cast<double>(inside.size()) / static_cast<double>(outside.size() + 1);
    for (const Eigen::Vector3d& value : outside) normal += weight * value * value.transpose();
    for (int unused = count; unused < kPowers; ++unused) {
      normal.row(unused) = normal.col(unused) = Eigen::Vector3d::Unit(unused);
      wanted[unused] = 0;
    }
    const Eigen::Vector3d weights = normal.ldlt().solve(wanted);
    return weights / weights[0];
  }

  [[nodiscard]] double spread(const Eigen::Vector3d& weights) const {
    double sum = 0;
    double squares = 0;
    for (const Eigen::Vector3d& value : inside) {
      sum += weights.dot(value);
      squares += math::pow(weights.dot(value), 2);
    }
    return std::sqrt(std::max(squares * static_cast<double>(inside.size()) / (sum * sum) - 1, 0.0));
  }
};

Powers slices_of_powers(const ReducedScan& reduced, double height_px, Index side, const Context& context) {
  const Scan scan = Scan(reduced.scan).corrected(context.muted());
  Powers powers;
  for (int n = 0; n < kPowers; ++n) {
    PixelCalibration calibration = scan.calibration();
    DetectorResponse& response = calibration.response;
    response.hardening[n + 1] = 1;
    response.hardening_terms = n + 2;
    // Noise would make a flatter polynomial seem better.
    powers[n] = smoothed(reduced_slice(scan.with(calibration), height_px, side, context), {side, side}, 1);
  }
  return powers;
}

/// Hardening only ever lessens the attenuation with depth.
bool bends_up(const Eigen::Vector3d& weights, double thickest) {
  return weights[1] > 0 && weights[1] + 3 * weights[2] * thickest > 0;
}

HardeningFit left_out(std::string_view reason, const Context& context) {
  context.warn(
      fmt::format("corrections.beam_hardening was left out, since {}. Give a polynomial instead", reason));
  return {};
}

}  // namespace

Thickness measure_thickness(const Acquisition& scan) {
  const auto [columns, rows] = scan.geometry.size;
  const double top = row_heights_px(scan)[0];
  std::vector<double> sums(rows);
  std::vector<std::vector<float>> edges(rows);
  Thickness found;
  for (const Index view : spread_indices(scan.geometry.view_count(), 16)) {
    const std::vector<float> image = read_floats(*scan.projections, view, {0, rows});
    found.most = std::max<double>(found.most, quantile(image, 0.999));
    for (Index row = 0; row < rows; ++row) {
      const float* line = &image[row * columns];
      sums[row] += std::accumulate(line, line + columns, 0.0);
      edges[row].push_back(std::min(line[0], line[columns - 1]));
    }
  }
  const double enough = std::ranges::max(sums) / 2;
  Index best = std::ranges::max_element(sums) - sums.begin();
  for (Index row = 0; row < rows; ++row) {
    const auto distance = [&](Index n) { return std::abs(top - static_cast<double>(n)); };
    const auto filled = [&](Index n) { return sums[std::clamp<Index>(n, 0, rows - 1)] >= enough; };
    if (filled(row - 2) && filled(row) && filled(row + 2) && distance(row) < distance(best)) best = row;
  }
  found.height_px = top - static_cast<double>(best);
  found.cut_off = median(edges[best]) > 0.2 * found.most;
  return found;
}

HardeningFit fit_hardening(const Scan& scan, const Context& context) {
  const ReducedScan reduced = reduce_scan(scan, kLimits, context);
  const Thickness thickness = measure_thickness(reduced.scan);
  if (thickness.cut_off)
    return left_out("the sample is wider than the detector, which also makes it look uneven", context);
  const auto [near, far] = column_reach_px(reduced.scan);
  Warnings ignored;
  const bool half_fan =
      !RayWeights(reduced.scan.geometry, reduced.scan.orbit, true, ignored).open_edges().empty();
  const Index side = std::max<Index>(std::lround(2 * (half_fan ? far : near)) - 4, 1);
  const Powers powers = slices_of_powers(reduced, thickness.height_px, side, context);

  // Strong cupping misleads the first division into sample and air.
  const Eigen::Vector3d none = Eigen::Vector3d::Unit(0);
  Eigen::Vector3d best = none;
  Samples samples;
  for (int round = 0; round < 3; ++round) {
    samples = {};
    samples.add(powers, side, best);
    if (std::ssize(samples.inside) < kLeastVoxels)
      return left_out("the sample has no part thick enough to measure it in", context);
    const Eigen::Vector3d square = samples.fit(2);
    const Eigen::Vector3d cube = samples.fit(3);
    best = bends_up(square, thickness.most) ? square : none;
    if (bends_up(cube, thickness.most) && samples.spread(cube) < 0.8 * samples.spread(best)) best = cube;
  }
  if (samples.spread(best) > 0.97 * samples.spread(none)) best = none;

  HardeningFit fit{{0, 1, best[1], best[2]}, samples.spread(none), samples.spread(best)};
  while (fit.polynomial.back() == 0) fit.polynomial.pop_back();
  if (fit.spread_after > kMostSpread && best == none)
    return left_out("the sample has several materials, and no polynomial makes it more even", context);
  if (fit.spread_after > kMostSpread) {
    context.warn(fmt::format(
        "corrections.beam_hardening = \"auto\" is for one material, but the sample's values still spread by "
        "{:.0f}%. Check that no real contrast was lost, or give a polynomial",
        100 * fit.spread_after));
  }
  return fit;
}

Index fit_hardening_bytes(const Scan& scan) {
  const Index side = 2 * std::min(scan.geometry().size.columns, kLimits.size.columns);
  return reduced_scan_bytes(scan, kLimits) + side * side * (5 * kFloatBytes + Index{sizeof(Eigen::Vector3d)});
}

}  // namespace recon
