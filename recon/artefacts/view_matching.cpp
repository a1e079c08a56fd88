#include "recon/artefacts/view_matching.hpp"

#include <Eigen/Cholesky>

#include "recon/calibration/smoothing.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

constexpr ReductionLimits kRoughMotionScout{INT32_MAX, {64, 64}};

/// Keeps the edges of an image, without its noise and its shading.
Raster edges_of(const Raster& image) {
  Raster edges{image.size, smoothed(image.values, image.size, 1)};
  std::ranges::transform(edges.values, smoothed(edges.values, image.size, 3), edges.values.begin(),
                         std::minus{});
  return edges;
}

struct Match {
  Eigen::Vector2d shift = Eigen::Vector2d::Zero();
  double misfit = 0;  ///< This and `signal` are sums of squares.
  double signal = 0;
  double explained = 0;  ///< The shift accounts for this much of the misfit.
};

/// Gives the small shift from the expected image to the measured one, from their gradients.
Match match(const Raster& measured, const Raster& expected) {
  const auto [columns, rows] = measured.size;
  // What lies beyond the field of view is guessed, and shows near the detector's edges.
  const Index margin = std::min<Index>(2 + rows / 16, (rows - 1) / 2);
  Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
  Eigen::Vector3d wanted = Eigen::Vector3d::Zero();
  Match found;
  for (Index row = margin; row < rows - margin; ++row) {
    const Index above = std::max<Index>(row - 1, 0);
    const Index below = std::min(row + 1, rows - 1);
    for (Index column = 3; column < columns - 3; ++column) {
      // The third term is the contrast, which blur and beam hardening change.
      const Eigen::Vector3d change((expected(column - 1, row) - expected(column + 1, row)) / 2,
                                   (expected(column, above) - expected(column, below)) / 2,
                                   expected(column, row));
      const double error = measured(column, row) - expected(column, row);
      normal += change * change.transpose();
      wanted += error * change;
      found.misfit += error * error;
    }
  }
  found.signal = normal(2, 2);
  found.misfit -= wanted[2] * wanted[2] / (found.signal + 1e-30);
  // A sample that is the same all along the axis does not tell how far it has moved that way.
  const double damping = 0.01 * (normal(0, 0) + normal(1, 1)) + 1e-30;
  normal.diagonal() += Eigen::Vector3d(damping, damping, 1e-30);
  found.shift = normal.ldlt().solve(wanted).head<2>().cwiseMax(-1.5).cwiseMin(1.5);
  found.explained = found.shift.dot(wanted.head<2>());
  return found;
}

/// Takes out of the shifts what moving the whole sample would cause.
void keep_mean_place(ViewShifts& shifts, const Geometry& geometry, const Orbit& orbit) {
  const double step = orbit.radius_mm * 1e-6 + 1e-3;
  std::vector<Eigen::Matrix<double, 2, 3>> effects(shifts.size());
  Eigen::Matrix3d normal = 1e-12 * Eigen::Matrix3d::Identity();
  Eigen::Vector3d wanted = Eigen::Vector3d::Zero();
  for (std::size_t view = 0; view < shifts.size(); ++view) {
    const auto seen = [&](Vec3 offset) {
      const auto [column, row] = geometry.locate(geometry.views[view], orbit.center + step * offset);
      return Eigen::Vector2d(column, row);
    };
    effects[view] << seen({1, 0, 0}) - seen({}), seen({0, 1, 0}) - seen({}), seen({0, 0, 1}) - seen({});
    effects[view] /= effects[view].norm();
    normal += effects[view].transpose() * effects[view];
    wanted += effects[view].transpose() * Eigen::Vector2d(shifts[view][0], shifts[view][1]);
  }
  const Eigen::Vector3d move = normal.ldlt().solve(wanted);
  for (std::size_t view = 0; view < shifts.size(); ++view) {
    for (const int axis : {0, 1}) shifts[view][axis] -= (effects[view] * move)[axis];
  }
}

struct Round {
  ViewShifts steps;  ///< These are in the scan's pixels.
  double misfit = 0;
  double explained = 0;  ///< The steps account for this share of the misfit's square.
};

Round match_views(const Scout& scout, const ViewShifts& shifts) {
  const std::array block{static_cast<double>(scout.shape().block.columns),
                         static_cast<double>(scout.shape().block.rows)};
  Geometry moved = scout.geometry();
  for (std::size_t view = 0; view < shifts.size(); ++view)
    moved.views[view].shift_image(shifts[view][0] / block[0], shifts[view][1] / block[1]);
  Voxels volume = scout.reconstruct(Filter::shepp_logan, moved);
  // The faint streaks round the sample are each view's own trace, and would hold it where it is.
  std::vector<float> some;
  for (const Index n : spread_indices(std::ssize(volume), 100'003)) some.push_back(volume[n]);
  const float faint = 0.05F * quantile(std::move(some), 0.98);
  volume = scout.each([&](Index n) { return volume[n] > faint ? volume[n] : 0; });
  std::vector<Match> matches(shifts.size());
  scout.project(volume, moved, [&](Index view, const Raster& expected) {
    matches[view] = match(edges_of(scout.view(view)), edges_of(expected));
  });
  Round round;
  double signal = 1e-30;
  for (const Match& each : matches) {
    round.steps.push_back({each.shift[0] * block[0], each.shift[1] * block[1]});
    round.misfit += each.misfit;
    round.explained += each.explained;
    signal += each.signal;
  }
  keep_mean_place(round.steps, scout.geometry(), scout.shape().orbit);
  round.explained /= round.misfit + 1e-30;
  round.misfit = std::sqrt(std::max(round.misfit, 0.0) / signal);
  return round;
}

double typical_size(const ViewShifts& shifts) {
  double squares = 0;
  for (const auto [columns, rows] : shifts) squares += columns * columns + rows * rows;
  return std::sqrt(squares / static_cast<double>(shifts.size()));
}

/// Moves the views until they stay.
void align(const Scout& scout, int most_rounds, ViewShifts& shifts) {
  // The reconstruction takes up part of a slow motion, so each step carries on some of the last.
  constexpr double kMomentum = 0.4;
  ViewShifts last(shifts.size());
  for (int number = 1;; ++number) {
    const Round round = match_views(scout, shifts);
    for (std::size_t view = 0; view < shifts.size(); ++view) {
      for (const int axis : {0, 1})
        shifts[view][axis] += last[view][axis] =
            round.steps[view][axis] + (number > 2 ? kMomentum * last[view][axis] : 0);
    }
    if (number == most_rounds ||
        typical_size(round.steps) < 0.015 * static_cast<double>(scout.shape().block.columns))
      return;
  }
}

/// Gives the shifts that a still smaller scout finds, in the pixels of the scan.
ViewShifts rough_shifts(const Scout& fine, const Context& context) {
  ViewShifts shifts(fine.geometry().view_count());
  const Scan small = Scan(fine.acquisition()).corrected(context.muted());
  if (ScoutShape::of(small, kRoughMotionScout)) align(Scout(small, kRoughMotionScout, context), 10, shifts);
  for (auto& [columns, rows] : shifts) {
    columns *= static_cast<double>(fine.shape().block.columns);
    rows *= static_cast<double>(fine.shape().block.rows);
  }
  return shifts;
}

ViewShifts all_shifts(const Scan& scan, const Context& context) {
  const Scout fine(scan, kMotionScout, context);
  const Index held = fine.shape().view_bytes() + 2 * fine.shape().volume_bytes();
  ViewShifts shifts = rough_shifts(fine, context.reserving(held));
  align(fine, 2, shifts);
  return shifts;
}

}  // namespace

Motion find_motion(const Scan& scan, const Context& context) {
  // A part of the views shows whether there is anything to find, and whether it has been found.
  constexpr ReductionLimits kGlance{128, {160, 160}};
  const Scout glance(scan, ScoutShape::of(scan, kGlance) ? kGlance : kMotionScout, context);
  const Round still = match_views(glance, ViewShifts(glance.geometry().view_count()));
  Motion none{{}, Verdict::left_out("no motion was found")};
  if (typical_size(still.steps) < 0.1 || still.explained < 0.1) return none;

  ViewShifts shifts = all_shifts(scan, context);
  ViewShifts some;
  for (const Index view : glance.shape().views) some.push_back(shifts[view]);
  const Verdict verdict{"misfit of the views", still.misfit, match_views(glance, some).misfit, {}};
  return verdict.gain() > 0.03 ? Motion{std::move(shifts), verdict} : std::move(none);
}

}  // namespace recon
