#include "recon/artefacts/inpainting.hpp"

#include "recon/artefacts/evenness.hpp"
#include "recon/artefacts/metal_parts.hpp"
#include "recon/artefacts/metal_rays.hpp"
#include "recon/artefacts/metal_trace.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

/// This is the order of the models in a measurement. The numbers of MetalRays follow theirs.
enum Saved : std::uint8_t { saved_metal, saved_prior, saved_shown, saved_levels };

using RayNumbers = std::array<float, sizeof(MetalRays) / sizeof(float)>;

MetalRays saved_rays(const Measurement& measurement) {
  RayNumbers numbers{};
  std::ranges::transform(
      std::span(measurement.numbers).subspan(kMetalModels * Model::kNumbers, numbers.size()), numbers.begin(),
      [](double number) { return static_cast<float>(number); });
  return std::bit_cast<MetalRays>(numbers);
}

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

class MetalRetouch final : public BlockRetouch {
 public:
  MetalRetouch(const Scan& scan, const ScoutShape& shape, const std::shared_ptr<const Measurement>& models)
      : BlockRetouch(scan, shape.block),
        metal_(shape.grid, models, saved_metal),
        prior_(shape.grid, models, saved_prior),
        rays_(saved_rays(*models)) {}

 protected:
  /// The maps are the mended blocks, the measured ones, the gain of what a pixel has beyond those, the
  /// bridged blocks, the share of the measured metal that stays, and the line integral at which metal begins.
  [[nodiscard]] std::vector<Raster> map(const Geometry& blocks, Index view, Range rows,
                                        const Raster& measured) const override {
    const Raster metal = metal_.project(blocks, view, rows);
    if (trace_of(metal).empty()) return {};
    const Raster rest = bridged(measured, metal, projected_near(prior_, metal, blocks, view, rows));
    const std::vector<TracedRay> traced = rays_.weighed(measured, rest, metal);
    const auto filled = [&](float value) {
      return Raster{measured.size, std::vector(measured.values.size(), value)};
    };
    std::vector maps{measured, measured, filled(1), rest, filled(0), measured};
    const float sharp = rays_.sharpness;
    for (const TracedRay& ray : traced) {
      const Index n = ray.block;
      const float own = rest.values[n] + ray.detail();
      const float whole = sharp * ray.quiet;
      maps[0].values[n] = (1 - whole) * own + whole * rest.values[n] + (sharp - whole) * metal.values[n];
      maps[2].values[n] = (1 - whole) * ray.fine_kept;
      maps[4].values[n] = whole;
      maps[5].values[n] = rays_.metal_from(rest.values[n]);
    }
    return maps;
  }

  void combine(std::span<float> p, std::span<const float* const> maps) const override {
    const auto [mended, measured, gain, rest, whole, metal_from] =
        std::array{maps[0], maps[1], maps[2], maps[3], maps[4], maps[5]};
    const MetalRays rays = rays_;
    const float inverse_doubt = 1 / rays.doubt();
    // Outside the trace, this changes no bit.
    for (std::size_t n = 0; n < p.size(); ++n) {
      const float value =
          gain[n] * p[n] + (mended[n] - gain[n] * measured[n]) + whole[n] * rays.metal_in(p[n], rest[n]);
      p[n] = MetalRays::unless_beside(value, p[n], metal_from[n], inverse_doubt);
    }
  }

 private:
  Model metal_;
  Model prior_;
  MetalRays rays_;
};

/// Gives 1 within the light material and its narrow gaps, and else 0.
Voxels inside_of(const Scout& scout, const Voxels& prior, float light) {
  const Voxels closed = scout.least(scout.greatest(prior, 2), 3);
  return scout.each([&](Index n) { return light > 0 && closed[n] >= light ? 1.0F : 0.0F; });
}

/// The rays that the metal hides hold much of a crack's contrast. So the prior deepens what the others show
/// of it, and those rays then take it from the prior.
float with_deeper_cracks(float value, float light) {
  return light * ramp(value, 0.45F * light, 0.85F * light);
}

/// Adds the broad, faint contrast that snapping has taken from a prior.
Voxels with_faint_contrast(const Scout& scout, const Voxels& prior, const Voxels& mended, float light) {
  const Voxels lost = scout.each([&](Index n) {
    return std::abs(mended[n] - prior[n]) < light / 6 && prior[n] > 0 ? mended[n] - prior[n] : 0;
  });
  const Voxels faint = scout.blurred(lost, 0.25F, 3, 3);
  return scout.each([&](Index n) { return prior[n] + 1.2F * faint[n]; });
}

class Untouched final : public Retouch {
 public:
  void apply(Index /*view*/, Range /*rows*/, std::span<float> /*values*/) const override {}
};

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
  if (light == 0 || dense.size() < 8) return 0;
  const float peak = quantile(dense, 0.9);
  // Where most of the sample is that dense, there is too little else to bridge it from. Streaks are fainter.
  if (2 * std::ranges::count_if(dense, [&](float value) { return value > peak / 2; }) > sample) return 0;
  return peak > kLeastMetalRatio * light ? std::clamp(peak / 4, 3 * light, 6 * light) : 0;
}

/// Gives the light material's level once the rays through the densest parts have been bridged, or 0 if those
/// are most of the sample.
float light_behind_streaks(const Scout& scout, const Voxels& sharp, const Voxels& smooth) {
  const float peak = std::ranges::max(smooth);
  const auto count_above = [&](float level) {
    return std::ranges::count_if(smooth, [&](float value) { return value > level; });
  };
  if (2 * count_above(peak / 3) > count_above(peak / 100)) return 0;
  const Voxels near = scout.greatest(sharp, 1);
  const auto traces =
      scout.project(scout.each([&](Index n) { return near[n] > peak / 3 ? std::max(sharp[n], 0.0F) : 0; }));
  const Voxels rest = scout.reconstruct(
      Filter::hann, [&](Index view, Raster& image) { image = bridged(image, traces[view], {}); });
  return find_materials(scout, scout.blurred(rest)).light;
}

bool is_mostly_above(const Scout& scout, const Voxels& volume, float level) {
  if (50 * std::ranges::count_if(volume, [&](float value) { return value > level; }) < std::ssize(volume))
    return false;
  const Voxels smooth = scout.blurred(volume, 0.25F, 3, 2);
  const auto takes_in = [&](float light) { return level < 1.2F * light; };
  if (!takes_in(find_materials(scout, smooth).light)) return false;
  // Thick metal may have been taken for the light material.
  const float behind = light_behind_streaks(scout, volume, smooth);
  return behind == 0 || takes_in(behind);
}

}  // namespace

float find_metal_level(const Scout& scout) {
  const Voxels sharp = scout.reconstruct(Filter::hann);
  const Voxels smooth = scout.blurred(sharp);
  const float light = find_materials(scout, smooth).light;
  if (const float level = metal_level_in(scout, sharp, light); level > 0) return level;
  // Thick metal leaves so little of the light material even that it is missed, or that the metal or a bright
  // streak is taken for it. The dark streaks then reach far below 0.
  const auto [least, most] = std::ranges::minmax(smooth);
  const bool is_hidden = light == 0 || light > most / 2 || least < -most / 8;
  return is_hidden ? metal_level_in(scout, sharp, light_behind_streaks(scout, sharp, smooth)) : 0;
}

bool is_mostly_metal(const Scout& scout, float level) {
  return is_mostly_above(scout, scout.reconstruct(Filter::shepp_logan), level);
}

Measurement model_metal(const Scout& scout, float level) {
  // The metal is refined so many times, and then the prior.
  constexpr int kPasses = 2;
  const Voxels first = scout.reconstruct(Filter::shepp_logan);
  if (std::ranges::max(first) < level || is_mostly_above(scout, first, level)) return {};
  MetalParts parts = find_metal_parts(scout, first, level);
  Voxels near = std::move(parts.near);
  const Materials materials{parts.light, 0};
  const float light = materials.light > 0 ? materials.light : level / kLeastMetalRatio;
  Voxels prior = scout.each([&](Index n) {
    const float own = materials.snapped(parts.rest[n]);
    return near[n] > 0 ? std::min(own, light) : own;
  });
  parts.rest = {};
  const auto only_near = [&](const auto& value) {
    return scout.each([&](Index n) { return near[n] > 0 ? std::max(value(n), 0.0F) : 0; });
  };
  Voxels metal = evened(scout, only_near([&](Index n) { return first[n] - prior[n]; }));

  TracedViews views{scout.project(metal), std::vector<Raster>(scout.geometry().view_count())};
  const auto bridge = [&] {
    scout.project(prior, scout.geometry(), [&](Index view, const Raster& expected) {
      views.rest[view] = bridged(scout.view(view), views.metal[view], expected);
    });
  };
  bridge();
  MetalRays rays = MetalRays::of(scout, light);
  for (int pass = 0; pass < kPasses; ++pass) {
    rays.fit(scout, views);
    const Voxels missing = missing_metal(scout, views, rays);
    near = with_attached_parts(scout, near, first, missing, level);
    metal = only_near([&](Index n) { return metal[n] + missing[n]; });
    scout.project(metal, scout.geometry(),
                  [&](Index view, Raster image) { views.metal[view] = std::move(image); });
  }

  const Voxels inside = inside_of(scout, prior, materials.light);
  Voxels mended;
  for (int pass = 0; pass < kPasses; ++pass) {
    if (pass > 0) bridge();
    rays.fit(scout, views);
    mended = without_metal(scout, views, rays);
    prior = scout.each([&](Index n) {
      if (near[n] > 0) return prior[n];
      return inside[n] > 0 && mended[n] < light ? with_deeper_cracks(mended[n], light)
                                                : materials.snapped(mended[n]);
    });
  }
  views = {};
  prior = with_faint_contrast(scout, prior, mended, materials.light);
  mended = scout.each([&](Index n) { return mended[n] + metal[n]; });
  const std::array unevenness = unevenness_before_and_after(scout, first, mended, materials);
  mended = {};

  Measurement models;
  Model::save(scout, metal, models);
  Model::save(scout, prior, models);
  // The metal is shown as it was measured, but for the streaks that start at its surface.
  const Voxels deep = scout.least(near, 2);
  metal =
      only_near([&](Index n) { return std::min(first[n] - prior[n], deep[n] > 0 ? FLT_MAX : 2 * metal[n]); });
  Model::save(scout, metal, models);
  Model::save(scout, levels_round(scout, metal, deep), models);
  std::ranges::copy(std::bit_cast<RayNumbers>(rays), back_inserter(models.numbers));
  models.numbers.insert(models.numbers.end(), unevenness.begin(), unevenness.end());
  return models;
}

bool replaces_rays(const Measurement& models) { return saved_rays(models).believed < 0.75F; }

Scan with_mended_metal(const Scan& scan, const std::shared_ptr<const Measurement>& models) {
  if (models->arrays.empty()) return retouched(scan, std::make_shared<Untouched>());
  const ScoutShape shape = ScoutShape::required(scan, kMetalScout);
  return retouched(scan, std::make_shared<MetalRetouch>(scan, shape, models))
      .with_filter(metal_restorer({shape.grid, models, saved_shown}, {shape.grid, models, saved_levels},
                                  1 - saved_rays(*models).sharpness));
}

}  // namespace recon
