#include "recon/artefacts/inpainting.hpp"

#include "recon/artefacts/evenness.hpp"
#include "recon/artefacts/metal_trace.hpp"
#include "recon/artefacts/residual_detail.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

Raster projected_near(const Model& prior, const Raster& metal, const Geometry& geometry, Index view,
                      Range rows) {
  return prior.project(geometry, view, rows, [&](Range columns, Range some) {
    const Range near = columns.widened(3).clamped(metal.size.columns);
    for (Index row = some.begin; row < some.end; ++row) {
      for (Index column = near.begin; column < near.end; ++column) {
        if (metal(column, row - rows.begin) > kLeastMetal) return true;
      }
    }
    return false;
  });
}

/// In a measurement, these numbers follow those of the two models.
void save_rays(const MetalRays& rays, Measurement& measurement) {
  const auto [a, b, c, d] = rays.weights;
  measurement.numbers.insert(measurement.numbers.end(), {a, b, c, d, rays.noisy, rays.starved, rays.trust});
}

MetalRays saved_rays(const Measurement& measurement) {
  const auto at = [&](Index n) { return static_cast<float>(measurement.numbers[2 * Model::kNumbers + n]); };
  return {{at(0), at(1), at(2), at(3)}, at(4), at(5), at(6)};
}

class MetalRetouch final : public BlockRetouch {
 public:
  MetalRetouch(const Scan& scan, const ScoutShape& shape, const std::shared_ptr<const Measurement>& models)
      : BlockRetouch(scan, shape.block),
        metal_(shape.grid, models, 0),
        prior_(shape.grid, models, 1),
        rays_(saved_rays(*models)) {}

 protected:
  /// The maps are the bridged value, the gains of the line integral and of its correction, and an offset.
  [[nodiscard]] std::vector<Raster> map(const Geometry& blocks, Index view, Range rows,
                                        const Raster& measured) const override {
    // The prior holds every clear detail too, and none of the faint streaks that the corrected rays leave.
    constexpr float kMostBelieved = 0.75F;
    const Raster metal = metal_.project(blocks, view, rows);
    const std::vector<Range> trace = trace_of(metal);
    if (trace.empty()) return {};
    const Raster rest = bridged(measured, metal, projected_near(prior_, metal, blocks, view, rows));
    const VoxelSpace plane = plane_of(measured);
    const Voxels smooth = plane.blurred(measured.values, 0.25F, 2);
    // These are as blurred as the metal's model, and what a pixel has beyond them is detail.
    const auto soft = [&](const auto& value) { return plane.blurred(plane.each(value), 0.2F, 2); };
    const Voxels excess = soft([&](Index n) { return measured.values[n] - rest.values[n]; });
    const Voxels added = soft([&](Index n) { return rays_.linearising(measured.values[n], rest.values[n]); });
    const Voxels sharpness =
        sharpness_of(metal, plane.each([&](Index n) { return excess[n] + rays_.trust * added[n]; }));
    const auto filled = [&](float value) { return Raster{measured.size, std::vector(smooth.size(), value)}; };
    std::vector maps{rest, filled(1), filled(0), filled(0)};
    for (const Range run : trace) {
      for (Index n = run.begin; n < run.end; ++n) {
        const float detail = sharpness[n] * rays_.detail_kept(smooth[n]);
        const float believed = kMostBelieved * rays_.believed(smooth[n]);
        maps[1].values[n] = detail;
        maps[2].values[n] = detail * rays_.trust;
        maps[3].values[n] = (1 - detail) * rest.values[n] + (believed - detail) * excess[n] +
                            (believed - detail * rays_.trust) * added[n] + (1 - believed) * metal.values[n];
      }
    }
    return maps;
  }

  void combine(std::span<float> p, std::span<const float* const> maps) const override {
    const MetalRays rays = rays_;
    const auto [rest, gain, correction_gain, offset] = std::array{maps[0], maps[1], maps[2], maps[3]};
    for (std::size_t n = 0; n < p.size(); ++n)
      p[n] = gain[n] * p[n] + correction_gain[n] * rays.linearising(p[n], rest[n]) + offset[n];
  }

 private:
  /// Gives the gain of the detail, which differs from 1 only at the edges of the metal's measured shadow.
  /// There it is matched to the model, since the edges would otherwise differ from view to view.
  static Voxels sharpness_of(const Raster& metal, const Voxels& shadow) {
    // A shadow has an edge where it bends more than this.
    constexpr float kEdge = 0.02F;
    // With all of their detail, the edges would draw thin streaks. With none, they would be blurred.
    constexpr float kAtEdges = 0.7F;
    const VoxelSpace plane = plane_of(metal);
    const auto bends_of = [&](std::span<const float> values) {
      const Voxels around = plane.blurred(values, 0.25F, 2);
      return plane.each([&](Index n) { return (values[n] - around[n]) / kEdge; });
    };
    const Voxels measured = bends_of(shadow);
    const Voxels modelled = bends_of(metal.values);
    const auto mean_product = [&](const Voxels& other) {
      return plane.blurred(plane.each([&](Index n) { return measured[n] * other[n]; }), 0.25F, 2);
    };
    const Voxels edges = mean_product(measured);
    const Voxels shared = mean_product(modelled);
    return plane.each(
        [&](Index n) { return std::clamp((kAtEdges * shared[n] + 1) / (edges[n] + 1), 0.0F, 2.0F); });
  }

  Model metal_;
  Model prior_;
  MetalRays rays_;
};

class Untouched final : public Retouch {
 public:
  void apply(Index /*view*/, Range /*rows*/, std::span<float> /*values*/) const override {}
};

bool is_mostly_above(const Scout& scout, const Voxels& volume, float level) {
  if (50 * std::ranges::count_if(volume, [&](float value) { return value > level; }) < std::ssize(volume))
    return false;
  const float light = find_materials(scout, scout.blurred(volume, 0.25F, 3, 2)).light;
  return level < 1.2F * light;
}

std::array<double, 2> unevenness_before_and_after(const Scout& scout, const Voxels& first,
                                                  const Voxels& mended, Materials materials) {
  const Voxels smooth = scout.blurred(mended);
  const EvenRegions regions(scout, smooth, materials);
  return {regions.unevenness(regions.sample(scout.blurred(first))),
          regions.unevenness(regions.sample(smooth))};
}

/// Gives the level at which metal begins in a sample of this light material, or 0 if it has none.
float metal_level_in(const Scout& scout, const Voxels& sharp, float light) {
  std::vector<float> dense;
  Index sample = 0;
  for (std::size_t n = 0; n < sharp.size(); ++n) {
    if (scout.seen()[n] == 0) continue;
    sample += sharp[n] > light / 2 ? 1 : 0;
    if (sharp[n] > 3 * light) dense.push_back(sharp[n]);
  }
  // Where most of the sample is that dense, there is too little else to bridge it from.
  if (light == 0 || dense.size() < 8 || 3 * std::ssize(dense) > sample) return 0;
  const float peak = quantile(std::move(dense), 0.9);
  return peak > kLeastMetalRatio * light ? std::clamp(peak / 4, 3 * light, 6 * light) : 0;
}

/// Gives the light material's level once the rays through the densest parts have been bridged, or 0 if those
/// are most of the sample.
float light_behind_streaks(const Scout& scout, const Voxels& sharp, const Voxels& smooth) {
  const float peak = std::ranges::max(smooth);
  const auto count_above = [&](float level) {
    return std::ranges::count_if(smooth, [&](float value) { return value > level; });
  };
  if (3 * count_above(peak / 3) > count_above(peak / 100)) return 0;
  const Voxels near = scout.greatest(sharp, 1);
  const auto traces =
      scout.project(scout.each([&](Index n) { return near[n] > peak / 3 ? std::max(sharp[n], 0.0F) : 0; }));
  const Voxels rest = scout.reconstruct(
      Filter::hann, [&](Index view, Raster& image) { image = bridged(image, traces[view], {}); });
  return find_materials(scout, scout.blurred(rest)).light;
}

}  // namespace

float find_metal_level(const Scout& scout) {
  const Voxels sharp = scout.reconstruct(Filter::hann);
  const Voxels smooth = scout.blurred(sharp);
  const float light = find_materials(scout, smooth).light;
  // Thick metal leaves so little of the light material even that it is missed, or the metal is taken for it.
  const bool is_hidden = light == 0 || light > std::ranges::max(smooth) / 2;
  return metal_level_in(scout, sharp, is_hidden ? light_behind_streaks(scout, sharp, smooth) : light);
}

bool is_mostly_metal(const Scout& scout, float level) {
  return is_mostly_above(scout, scout.reconstruct(Filter::shepp_logan), level);
}

Measurement model_metal(const Scout& scout, float level) {
  const Voxels first = scout.reconstruct(Filter::shepp_logan);
  if (std::ranges::max(first) < level || is_mostly_above(scout, first, level)) return {};
  const Voxels near = scout.greatest(first, 1);
  const auto metal_in = [&](const Voxels& volume, const Voxels& prior) {
    return scout.each([&](Index n) {
      return near[n] >= level ? std::max(volume[n] - (prior.empty() ? 0 : prior[n]), 0.0F) : 0;
    });
  };
  TracedViews views{scout.project(metal_in(first, {})), {}};
  Voxels prior = scout.reconstruct(
      Filter::hann, [&](Index view, Raster& image) { image = bridged(image, views.metal[view], {}); });
  const Materials materials{find_materials(scout, scout.blurred(prior)).light, 0};
  prior = scout.each([&](Index n) { return materials.snapped(prior[n]); });
  views.metal = scout.project(metal_in(first, prior));
  views.rest.resize(views.metal.size());
  scout.project(prior, scout.geometry(), [&](Index view, const Raster& expected) {
    views.rest[view] = bridged(scout.view(view), views.metal[view], expected);
  });
  const MetalRays rays = fit_metal_rays(scout, views, metal_in(first, {}),
                                        materials.light > 0 ? materials.light : level / kLeastMetalRatio);

  // This volume is nearly the result.
  Voxels mended = rays.trust > 0 ? with_corrected_rays(scout, views, rays) : first;
  if (rays.trust < 1) {
    const Voxels detailed = with_residual_detail(scout, views);
    mended = scout.each(
        [&](Index n) { return std::lerp(near[n] >= level ? first[n] : detailed[n], mended[n], rays.trust); });
  }
  views = {};
  const std::array unevenness = unevenness_before_and_after(scout, first, mended, materials);
  // Next to the metal, only a gap can be told from the blur of its edge.
  prior = scout.each([&](Index n) {
    const float own = materials.snapped(mended[n]);
    return near[n] >= level ? prior[n] + rays.trust * std::min(own - prior[n], 0.0F) : own;
  });
  // By now the streaks are so faint that what is left of broad, faint contrast is real.
  const Voxels faint = scout.blurred(scout.each([&](Index n) {
    return std::abs(mended[n] - prior[n]) < materials.light / 6 && prior[n] > 0 ? mended[n] - prior[n] : 0;
  }),
                                     0.25F, 3, 3);
  prior = scout.each([&](Index n) { return prior[n] + 1.2F * faint[n]; });

  Measurement models;
  Model::save(scout, metal_in(mended, prior), models);
  Model::save(scout, prior, models);
  save_rays(rays, models);
  models.numbers.insert(models.numbers.end(), unevenness.begin(), unevenness.end());
  return models;
}

bool replaces_rays(const Measurement& models) { return saved_rays(models).trust < 0.5F; }

std::shared_ptr<const Retouch> metal_retouch(const Scan& scan, const ScoutShape& shape,
                                             const std::shared_ptr<const Measurement>& models) {
  if (models->arrays.empty()) return std::make_shared<Untouched>();
  return std::make_shared<MetalRetouch>(scan, shape, models);
}

}  // namespace recon
