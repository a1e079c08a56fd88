#include "recon/iterative/layers.hpp"

#include <numeric>

#include "recon/core/threads.hpp"
#include "recon/iterative/section_fit.hpp"

namespace recon {
namespace {

/// A layer is fitted to about so many views. The count is odd, so that none repeats the one opposite it.
constexpr double kLayerViews = 41;
constexpr Index kBeamletsInView = 24;
/// A layer, and the band of it that is read, are about this thick in radii of the field.
constexpr double kLayerThickness = 0.2;
constexpr double kBandThickness = 0.08;
constexpr Index kMostLayers = 10;
constexpr Index kMostHelixLayers = 24;
constexpr double kMostOutlineRadius = 4;

/// These are the heights of the axis, above the orbit's centre, that some rows show.
struct SeenHeights {
  double bottom = HUGE_VAL;
  double top = -HUGE_VAL;
  double in_one_view = 0;
};

SeenHeights seen_heights(const IterativeSetup& setup, std::span<const Index> views, Range rows) {
  const Orbit& orbit = setup.orbit;
  SeenHeights seen;
  for (const Index view : views) {
    const auto height = [&](Index edge) {
      const double row = static_cast<double>(edge) - 0.5;
      const auto [origin, ray] =
          setup.geometry.ray(setup.geometry.views[view], axis_column(setup.geometry, orbit, view, row), row);
      const Vec3 level = flattened(ray, orbit.axis);
      return dot(origin + dot(orbit.center - origin, level) / dot(level, level) * ray - orbit.center,
                 orbit.axis);
    };
    const auto [low, high] = std::minmax({height(rows.begin), height(rows.end)});
    seen = {std::min(seen.bottom, low), std::max(seen.top, high), std::max(seen.in_one_view, high - low)};
  }
  return seen;
}

/// This holds what one view shows of one layer.
struct LayerShadow {
  double row = 0;
  std::vector<float> means;  // It is empty if the view does not show the layer.
};

Range beamlet_columns(Index beamlet, Index count, Index columns) {
  return {beamlet * columns / count, (beamlet + 1) * columns / count};
}

/// Averages the rows of an image that lie between two places. The image holds `rows` of the detector.
LayerShadow shadow_between(std::array<double, 2> ends, std::span<const float> image, Range rows) {
  const auto [first, last] = std::minmax(ends[0], ends[1]);
  const Range band = intersection({std::lround(first + 0.5), std::lround(last + 0.5)}, rows);
  if (band.empty() ||
      2 * static_cast<double>(band.size()) < std::min(last - first, static_cast<double>(rows.size())))
    return {};
  const Index columns = std::ssize(image) / rows.size();
  LayerShadow shadow{static_cast<double>(band.begin + band.end - 1) / 2,
                     std::vector<float>(std::min(columns, kBeamletsInView))};
  for (Index n = 0; n < std::ssize(shadow.means); ++n) {
    const Range across = beamlet_columns(n, std::ssize(shadow.means), columns);
    double sum = 0;
    for (Index row = band.begin; row < band.end; ++row) {
      const auto pixels = image.subspan((row - rows.begin) * columns + across.begin, across.size());
      sum = std::accumulate(pixels.begin(), pixels.end(), sum);
    }
    shadow.means[n] = static_cast<float>(sum / static_cast<double>(across.size() * band.size()));
  }
  return shadow;
}

/// Says whether a layer's shadow runs off a side of the detector in any view.
bool is_cut_off(std::span<const LayerShadow> shadows, std::span<const Index> views, const OpenEdges& open,
                float least) {
  for (std::size_t n = 0; n < shadows.size(); ++n) {
    const std::vector<float>& means = shadows[n].means;
    const auto runs_off = [&](Edge edge, float side) {
      return side > least && (open.empty() || open[views[n]] != edge);
    };
    if (!means.empty() && (runs_off(Edge::left, means.front()) || runs_off(Edge::right, means.back())))
      return true;
  }
  return false;
}

std::vector<Beamlet> beamlets_of(const Layers& layers, const Layers::Layer& layer,
                                 std::span<const LayerShadow> shadows, std::span<const Index> views,
                                 const Geometry& geometry) {
  std::vector<Beamlet> beamlets;
  for (std::size_t view = 0; view < views.size(); ++view) {
    const auto& [row, means] = shadows[view];
    for (Index n = 0; n < std::ssize(means); ++n) {
      const Range across = beamlet_columns(n, std::ssize(means), geometry.size.columns);
      Beamlet& beamlet = beamlets.emplace_back(Beamlet{{}, means[n]});
      const double step = static_cast<double>(across.size()) / static_cast<double>(beamlet.lines.size());
      double column = static_cast<double>(across.begin) - 0.5 - step / 2;
      for (LevelLine& line : beamlet.lines)
        line = layers.line(layer, geometry, geometry.views[views[view]], column += step, row);
    }
  }
  return beamlets;
}

}  // namespace

LevelLine Layers::line(const Layer& layer, const Geometry& geometry, const View& view, double column,
                       double row) const {
  const Vec3 pixel = geometry.pixel(view, column, row);
  const Vec3 normal = unit(cross(pixel - view.source, axes[2]));
  return {{dot(normal, axes[0]), dot(normal, axes[1])}, dot(normal, pixel - layer.center) / field_radius_mm};
}

double Layers::reach() const {
  double furthest = 0;
  for (const Layer& layer : all) {
    if (layer.section) furthest = std::max(furthest, std::ranges::max(layer.section->radii));
  }
  return furthest;
}

Layers fit_layers(const Scan& scan, const IterativeSetup& setup, std::span<const Index> views, Range rows,
                  const Context& context) {
  const Geometry& geometry = setup.geometry;
  const Orbit& orbit = setup.orbit;
  const auto [bottom, top, in_one_view] = seen_heights(setup, views, rows);
  const Index count =
      std::clamp<Index>(std::lround((top - bottom) / (kLayerThickness * setup.field_radius_mm)), 1,
                        setup.helical ? kMostHelixLayers : kMostLayers);
  const double thickness = (top - bottom) / static_cast<double>(count);
  Layers layers{{}, volume_axes(orbit, 0), setup.field_radius_mm};
  for (Index n = 0; n < count; ++n)
    layers.all.push_back(
        {orbit.center + (bottom + (static_cast<double>(n) + 0.5) * thickness) * orbit.axis, {}});

  // Only the middle of a layer is read, since an outline that changes with the height would be blurred.
  const double row_mm = in_one_view / static_cast<double>(rows.size());
  const double half_band =
      std::max(std::min(thickness, kBandThickness * setup.field_radius_mm), 1.01 * row_mm) / 2;

  // In a helix, each layer is seen by only some of the views.
  const double groups = setup.helical ? std::min((top - bottom) / in_one_view, 4.0 * kMostHelixLayers) : 1;
  std::vector<Index> picked = spread_indices(std::ssize(views), std::lround(kLayerViews * groups));
  for (Index& view : picked) view = views[view];
  std::vector shadows(count, std::vector<LayerShadow>(picked.size()));
  Threads(
      reading_threads(scan.images().info(), 3 * geometry.size.columns * rows.size() * kFloatBytes, context))
      .for_each(std::ssize(picked), [&](Index n) {
        throw_if_stopped(context.stop);
        const std::vector<float> image = scan.line_integrals(picked[n], rows);
        for (Index layer = 0; layer < count; ++layer) {
          const auto row_at = [&](double rise) {
            return geometry.locate(geometry.views[picked[n]],
                                   layers.all[layer].center + rise * orbit.axis)[1];
          };
          shadows[layer][n] = shadow_between({row_at(-half_band), row_at(half_band)}, image, rows);
        }
      });

  float peak = 0;
  for (const auto& layer : shadows) {
    for (const LayerShadow& shadow : layer) {
      for (const float mean : shadow.means) peak = std::max(peak, mean);
    }
  }
  constexpr float kLeastSide = 0.05F;
  const double most_radius = std::min(kMostOutlineRadius, orbit.radius_mm / setup.field_radius_mm);
  Threads(reading_threads({}, kSectionFitBytes, context)).for_each(count, [&](Index n) {
    throw_if_stopped(context.stop);
    if (is_cut_off(shadows[n], picked, setup.open_edges, kLeastSide * peak))
      layers.all[n].section =
          fit_section(beamlets_of(layers, layers.all[n], shadows[n], picked, geometry), most_radius);
  });
  return layers;
}

}  // namespace recon
