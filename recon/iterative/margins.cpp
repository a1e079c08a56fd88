#include "recon/iterative/margins.hpp"

#include <map>

#include "recon/core/math.hpp"
#include "recon/projectors/filtered/row_math.hpp"

namespace recon {
namespace {

/// The square of a disc's shadow is a parabola about its middle. This fits one to an end of a row. `inward`
/// is +1 at the left end and -1 at the right.
Extension fit_disc(std::span<const float> row, Index inward, double axis, double usual_length,
                   Index most_length) {
  const Index width = std::ssize(row);
  const Index edge = inward > 0 ? 0 : width - 1;
  const Index count = std::min(std::max<Index>(width / 8, 4), width);
  const double from_axis = std::max(std::abs(static_cast<double>(edge) - axis), static_cast<double>(count));
  const auto squared = [&](Index step) { return math::pow(std::max(row[edge + inward * step], 0.0F), 2); };
  const auto depth = [&](Index step) {
    return static_cast<double>(step) * (2 * from_axis - static_cast<double>(step));
  };

  double mean_depth = 0;
  for (Index step = 0; step < count; ++step) mean_depth += depth(step) / static_cast<double>(count);
  double mean = 0;
  double moment = 0;
  double spread = 0;
  for (Index step = 0; step < count; ++step) {
    mean += squared(step) / static_cast<double>(count);
    moment += (depth(step) - mean_depth) * squared(step);
    spread += math::pow(depth(step) - mean_depth, 2);
  }
  const double slope = spread > 0 ? moment / spread : 0;
  // A shadow that ends just short of the edge must not be continued, whatever the fit says.
  const double at_edge = std::min(mean - slope * mean_depth, 1.1 * squared(0));
  if (!(at_edge > 0)) return {0, 0, 1};
  double length = slope > 0 ? std::sqrt(from_axis * from_axis + at_edge / slope) - from_axis : HUGE_VAL;
  // A shadow that hardly falls is that of a flat face, and not of a huge disc. It says little about its end,
  // which is put at least half-way from the usual one to the furthest.
  if (const auto most = static_cast<double>(most_length); length > most)
    length = std::lerp(usual_length, most, (1 + most / length) / 2);
  return {static_cast<float>(std::sqrt(at_edge)), static_cast<float>(length), static_cast<float>(from_axis)};
}

/// Holds the shadows of the layers in one margin of one view. Each begins on the last measured column.
class LayerShadows {
 public:
  /// `outward` is -1 for the left margin and +1 for the right.
  LayerShadows(const Problem& problem, const View& view, Index outward, Index length) : now_(length + 1) {
    const Index edge = outward < 0 ? problem.measured_columns.begin : problem.measured_columns.end - 1;
    const auto last_row = static_cast<double>(problem.geometry.size.rows - 1);
    for (const Layers::Layer& layer : problem.layers.all) {
      const double row = problem.geometry.locate(view, layer.center)[1];
      std::vector<float>& shadow = by_row_[row];
      shadow.resize(now_.size());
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
  }

  /// Interpolates between the two layers that lie nearest to a row.
  std::span<const float> on_row(double row) {
    const auto below = by_row_.upper_bound(row);
    if (below == by_row_.begin()) return below->second;
    const auto above = std::prev(below);
    if (below == by_row_.end()) return above->second;
    const auto share = static_cast<float>((row - above->first) / (below->first - above->first));
    std::ranges::transform(above->second, below->second, now_.begin(),
                           [&](float a, float b) { return a + share * (b - a); });
    return now_;
  }

 private:
  std::map<double, std::vector<float>> by_row_;
  std::vector<float> now_;
};

/// Joins a layer's shadow to the measured value at `edge`, and writes it beyond that. A small difference
/// between the two is a detail, which soon fades. A larger one means that this row has more or less of the
/// body than the layer has. What is left after that belongs to something else, such as a thin stage, and is
/// continued as the disc.
void join_shadow(float* edge, Index outward, std::span<const float> shadow, const Extension& disc,
                 float fading) {
  constexpr float kDetailShare = 0.2F;
  constexpr float kMostGain = 1.5F;
  const float measured = std::max(*edge, 0.0F);
  const float most_detail = kDetailShare * std::min(measured, shadow[0]);
  float detail = std::clamp(measured - shadow[0], -most_detail, most_detail);
  const float body = std::min(measured - detail, kMostGain * shadow[0]);
  const float gain = body > 0 ? body / shadow[0] : 0;
  const float rest = measured > 0 ? (measured - detail - body) / measured : 0;
  for (int n = 1; n < std::ssize(shadow); ++n) {
    detail *= fading;
    edge[outward * n] = std::max(gain * shadow[n] + detail + (rest > 0 ? rest * disc.at(n) : 0), 0.0F);
  }
}

}  // namespace

std::vector<float> with_margins(std::vector<float> image, const Problem& problem, Index view) {
  const Geometry& geometry = problem.geometry;
  const Index before = problem.measured_columns.begin;
  const Index after = geometry.size.columns - problem.measured_columns.end;
  if (before + after == 0) return image;
  const Index width = problem.columns.count();
  constexpr float kDetailLength = 0.075F;  // This is a share of the detector's width.
  const float fading = math::exp(-1 / (kDetailLength * static_cast<float>(width)));
  LayerShadows left(problem, geometry.views[view], -1, before);
  LayerShadows right(problem, geometry.views[view], 1, after);
  std::vector<float> wider(geometry.size.pixels());
  for (Index row = 0; row < geometry.size.rows; ++row) {
    const auto measured = std::span(image).subspan(row * width, width);
    const auto place = static_cast<double>(row);
    const double axis = axis_column(geometry, problem.orbit, view, place) - static_cast<double>(before);
    float* out = &wider[row * geometry.size.columns + before];
    std::ranges::copy(measured, out);
    join_shadow(out, -1, left.on_row(place), fit_disc(measured, 1, axis, problem.usual_overhang, before),
                fading);
    join_shadow(out + width - 1, 1, right.on_row(place),
                fit_disc(measured, -1, axis, problem.usual_overhang, after), fading);
  }
  return wider;
}

}  // namespace recon
