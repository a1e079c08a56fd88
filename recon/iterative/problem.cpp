#include "recon/iterative/problem.hpp"

#include <numeric>

namespace recon {
namespace {

/// The two projectors match only while a pixel is about as large as a voxel.
Rebinning rebinning_for(Range real, double pixels_a_voxel) {
  constexpr double kMostSplit = 16;
  if (real.size() == 1) return {real};
  return {real, std::clamp<Index>(std::lround(std::min(pixels_a_voxel, 1e6) - 1e-3), 1, real.size()),
          std::max(std::lround(std::min(1 / pixels_a_voxel, kMostSplit) - 1e-3), 1L)};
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
    return std::pow(std::sin(kPi / 2 * part), 2);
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
      geometry{setup.geometry.size, {}} {
  views = setup.geometry.views_for(grid);
  order_in_subsets(*this, setup.options.subsets.value_or(1));
  for (const Index view : views) geometry.views.push_back(setup.geometry.views[view]);

  const auto [across, down] = mean_distances(geometry, setup.orbit).pixel_mm;
  const double level = setup.magnification * std::min(grid.voxel_mm[0], grid.voxel_mm[1]);
  const double tall = setup.magnification * grid.voxel_mm[2];
  columns = rebinning_for({0, geometry.size.columns}, level / across);
  rows = rebinning_for(geometry.rows_for(grid), (setup.leaning ? std::min(level, tall) : tall) / down);
  geometry.crop({0, rows.real.begin, columns.real.size() % columns.merge,
                 geometry.size.rows - rows.real.end + rows.real.size() % rows.merge});
  geometry.rescale_pixels({columns.count(), rows.count()}, columns.scale(), rows.scale());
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

}  // namespace recon
