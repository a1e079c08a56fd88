#include "recon/iterative/margins.hpp"

#include <map>

#include "recon/core/math.hpp"
#include "recon/iterative/loading_steps.hpp"

namespace recon {
namespace {

/// Gives the shadows of the layers in one margin of one view, by the rows on which they lie. Each begins on
/// the last measured column. `outward` is -1 for the left margin and +1 for the right.
std::map<double, std::vector<float>> layer_shadows(const Problem& problem, const View& view, Index outward,
                                                   Index length) {
  std::map<double, std::vector<float>> by_row;
  const Index edge = outward < 0 ? problem.measured_columns.begin : problem.measured_columns.end - 1;
  const auto last_row = static_cast<double>(problem.geometry.size.rows - 1);
  for (const Layers::Layer& layer : problem.layers.all) {
    const double row = problem.geometry.locate(view, layer.center)[1];
    std::vector<float>& shadow = by_row[row];
    shadow.resize(length + 1);
    if (!layer.section) continue;
    const auto integral = [&](Index step) {
      const LevelLine line =
          problem.layers.line(layer, problem.geometry, view, static_cast<double>(edge + outward * step),
                              std::clamp(row, 0.0, last_row));
      return static_cast<float>(std::max(layer.section->integral(line), 0.0));
    };
    // Detail counts for less the further out it lies, so the steps grow.
    shadow[0] = integral(0);
    for (Index from = 0, to = 1; from < length;
         from = std::exchange(to, std::min(to + 1 + to / 12, length))) {
      const float next = integral(to);
      for (Index n = from + 1; n <= to; ++n)
        shadow[n] =
            std::lerp(shadow[from], next, static_cast<float>(n - from) / static_cast<float>(to - from));
    }
  }
  return by_row;
}

void fill_margin(const Site& site, float* measured, const Problem& problem, Index view, Index outward,
                 Index length) {
  constexpr float kDetailLength = 0.075F;  // This is a share of the detector's width.
  if (length == 0) return;
  const Geometry& geometry = problem.geometry;
  std::vector<double> places;
  std::vector<float> shadows;
  for (const auto& [place, shadow] : layer_shadows(problem, geometry.views[view], outward, length)) {
    places.push_back(place);
    shadows.insert(shadows.end(), shadow.begin(), shadow.end());
  }
  std::vector<steps::MarginRow> rows(geometry.size.rows);
  for (double row = 0; steps::MarginRow& each : rows) {
    const auto next = static_cast<int>(std::ranges::upper_bound(places, row) - places.begin());
    const int above = std::max(next - 1, 0);
    const int below = std::min(next, static_cast<int>(places.size()) - 1);
    const double share = above < below ? (row - places[above]) / (places[below] - places[above]) : 0;
    each = {above, below, static_cast<float>(share),
            axis_column(geometry, problem.orbit, view, row++) -
                static_cast<double>(problem.measured_columns.begin)};
  }
  const Index width = problem.columns.count();
  const auto lent_shadows = site.lend(shadows);
  const auto lent_rows = site.lend(rows);
  site.run(steps::FillMargin{measured, geometry.size.columns, width, outward, length, problem.usual_overhang,
                             math::exp(-1 / (kDetailLength * static_cast<float>(width))), lent_shadows.get(),
                             lent_rows.get()},
           1, geometry.size.rows);
}

}  // namespace

std::shared_ptr<float> with_margins(const Site& site, std::shared_ptr<float> image, const Problem& problem,
                                    Index view) {
  const auto [columns, rows] = problem.geometry.size;
  const Index before = problem.measured_columns.begin;
  const Index after = columns - problem.measured_columns.end;
  if (before + after == 0) return image;
  const Index width = problem.columns.count();
  auto wider = site.allocate<float>(columns * rows);
  site.run(steps::Rearrange<float>{image.get(), width, 1, wider.get() + before, columns}, rows, width);
  fill_margin(site, wider.get() + before, problem, view, -1, before);
  fill_margin(site, wider.get() + before, problem, view, 1, after);
  return wider;
}

}  // namespace recon
