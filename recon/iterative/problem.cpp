#include "recon/iterative/problem.hpp"

#include <numeric>

#include "recon/core/math.hpp"

namespace recon {
namespace {

/// Returns how many pixels a voxel covers in each view, along one of the detector's steps.
std::vector<double> voxel_widths(const Problem& problem, double magnification, Vec3 View::* step) {
  std::vector<double> widths;
  widths.reserve(problem.views.size());
  for (const View& view : problem.geometry.views) {
    const Vec3 per_mm = magnification / dot(view.*step, view.*step) * view.*step;
    const VolumeGrid& grid = problem.grid;
    widths.push_back(
        math::hypot(dot(grid.step(0), per_mm), dot(grid.step(1), per_mm), dot(grid.step(2), per_mm)));
  }
  return widths;
}

/// Merged rows that ran half-way between the slices in every view could not tell one slice from the next, and
/// the iterations would ring along z. So every other view has its rows half a row lower.
void stagger_rows(Problem& problem) {
  for (std::size_t n = 0; n < problem.views.size(); ++n) {
    const double shift = problem.rows.shifts.emplace_back(problem.views[n] % 2 == 0 ? -0.25 : 0.25);
    problem.geometry.views[n].shift_image(0, -shift);
  }
}

/// Each subset lies as far as it can from those just before it.
void order_in_subsets(Problem& problem, Index count) {
  const std::vector<Index> views = std::exchange(problem.views, {});
  count = std::min(count, std::ssize(views));
  Index stride = std::max(std::lround(0.382 * static_cast<double>(count)), 1L);
  while (std::gcd(stride, count) > 1) ++stride;
  for (Index subset = 0; subset < count; ++subset) {
    const Index first = std::ssize(problem.views);
    for (Index n = subset * stride % count; n < std::ssize(views); n += count)
      problem.views.push_back(views[n]);
    problem.subsets.push_back({first, std::ssize(problem.views)});
  }
}

/// A step in the weights would be drawn into the volume as a ring, or as the edge of a cone.
std::vector<float> taper_for(Index count, bool at_start, bool at_end) {
  constexpr double kShare = 0.12;
  const auto rise = [&](Index from_edge) {
    const double part =
        std::min((static_cast<double>(from_edge) + 0.5) / (kShare * static_cast<double>(count)), 1.0);
    return math::pow(math::sin(kPi / 2 * part), 2);
  };
  std::vector<float> taper(count);
  for (Index n = 0; n < count; ++n)
    taper[n] = static_cast<float>((at_start ? rise(n) : 1) * (at_end ? rise(count - 1 - n) : 1));
  return taper;
}

}  // namespace

Problem::Problem(const IterativeSetup& setup)
    : grid(setup.grid),
      wanted{Range{0, grid.size[0]}, Range{0, grid.size[1]}, grid.slices()},
      geometry{setup.geometry.size, {}},
      orbit(setup.orbit) {
  views = setup.geometry.views_for(grid);
  order_in_subsets(*this, setup.options.subsets.value_or(1));
  for (const Index view : views) geometry.views.push_back(setup.geometry.views[view]);

  const auto [across, down] = mean_distances(geometry, setup.orbit).pixel_mm;
  const double level = setup.magnification * std::min(grid.voxel_mm[0], grid.voxel_mm[1]);
  const double tall = setup.magnification * grid.voxel_mm[2];
  columns = Rebinning({0, geometry.size.columns}, geometry.size.columns, level / across,
                      voxel_widths(*this, setup.magnification, &View::column_step));
  rows = Rebinning(geometry.rows_for(grid), geometry.size.rows,
                   (setup.leaning ? std::min(level, tall) : tall) / down,
                   voxel_widths(*this, setup.magnification, &View::row_step));
  geometry.crop({0, rows.real.begin, columns.real.size() % columns.merge,
                 geometry.size.rows - rows.real.end + rows.real.size() % rows.merge});
  geometry.rescale_pixels({columns.count(), rows.count()}, columns.scale(), rows.scale());
  if (rows.merge > 1 && rows.count() > 1) stagger_rows(*this);
  measured_columns = {0, columns.count()};
  column_taper = taper_for(columns.count(), setup.leaning || opens(setup.open_edges, Edge::left),
                           setup.leaning || opens(setup.open_edges, Edge::right));
  row_taper = taper_for(rows.count(), setup.helical || setup.leaning, setup.helical || setup.leaning);
}

void Problem::widen(const std::array<Range, 3>& voxels) {
  std::array<Range, 3> all;
  for (int axis = 0; axis < 3; ++axis) {
    all[axis] = {std::min<Index>(voxels[axis].begin, 0), std::max(voxels[axis].end, grid.size[axis])};
    wanted[axis] = {wanted[axis].begin - all[axis].begin, wanted[axis].end - all[axis].begin};
    if (all[axis].size() > kLongestEdge)
      throw InputError(
          "to hold the whole sample, the volume would need {} voxels along {}. Choose larger ones, or set "
          "reconstruction.extend = false",
          all[axis].size(), "xyz"[axis]);
  }
  grid = grid.part(all);
}

void Problem::add_margins(double width, double overhang, const IterativeSetup& setup) {
  // The margins are estimates, so the measured rays outweigh them. SART's plain steps need a firmer pull to
  // undo the guess that FDK has made there.
  const float weight =
      setup.algorithm == Algorithm::sirt || setup.algorithm == Algorithm::os_sart ? 0.7F : 0.2F;
  const Index count = std::lround(width * static_cast<double>(columns.count()));
  const Index before = opens(setup.open_edges, Edge::left) ? 0 : count;
  const Index after = opens(setup.open_edges, Edge::right) ? 0 : count;
  measured_columns = {before, before + columns.count()};
  usual_overhang = std::min(overhang, width) * static_cast<double>(columns.count());
  geometry.crop({-before, 0, -after, 0});
  column_taper.insert(column_taper.begin(), before, weight);
  column_taper.insert(column_taper.end(), after, weight);
}

}  // namespace recon
