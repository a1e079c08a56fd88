#include "recon/projectors/filtered/spec.hpp"

#include "recon/core/math.hpp"
#include "recon/projections/pixel_formula.hpp"

namespace recon {

RowBand FbpSpec::band_for(Range slices) const {
  // Each slice of a helix passes through all of the window.
  const Range rows = helix ? Range{0, stored.size().rows} : stored.rows_for_slices(slices);
  const Range lines = helix ? Range{0, line_count()} : stored.unwarped_rows_for(rows);
  const Range resampled = helix ? helix->upright_rows : lines;
  const Range corrected = upright.real_rows_for(resampled);
  return {rows, lines, resampled, corrected, corrected.widened(kRepairRows).clamped(detector.rows)};
}

Range FbpSpec::views_for(Range slices) const {
  if (!helix) return {0, views()};
  Bounds along;
  for (const Index i : {Index{0}, grid.size[0] - 1}) {
    for (const Index j : {Index{0}, grid.size[1] - 1}) {
      for (const Index k : {slices.begin, slices.end - 1})
        along.include(dot(grid.position(i, j, k), helix->axis));
    }
  }
  const std::vector<double>& heights = helix->heights_mm;
  const auto passing = [&](double height) {
    const bool rises = heights.front() < heights.back();
    return std::ranges::partition_point(heights, [&](double at) { return (at < height) == rises; }) -
           heights.begin();
  };
  const auto [first, end] =
      std::minmax({passing(along.low - helix->reach_mm), passing(along.high + helix->reach_mm)});
  return Range{first, end}.clamped(views());
}

void FbpSpec::column_weights(Index view, std::span<float> out) const {
  const UprightView& geometry = upright.views()[view];
  const auto weight = [&](double u) {
    const double fan_angle = math::atan((u - geometry.axis_u) * geometry.inverse_focal_u);
    return static_cast<float>(ray_weight(view, fan_angle) / upright.pitch_at_axis_mm(view));
  };
  if (uniform_weights) {
    std::ranges::fill(out, weight(0));
    return;
  }
  for (std::size_t u = 0; u < out.size(); ++u) out[u] = weight(static_cast<double>(u));
}

}  // namespace recon
