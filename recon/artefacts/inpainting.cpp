#include "recon/artefacts/inpainting.hpp"

#include <Eigen/Cholesky>

#include "recon/artefacts/evenness.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

/// A ray meets metal if that adds more than this to its line integral.
constexpr float kLeastMetal = 0.004F;

/// Gives the runs of a row that lie in the trace, with a pixel to spare on each side.
std::vector<Range> trace_in(std::span<const float> metal) {
  std::vector<Range> runs;
  for (Index n = 0; n < std::ssize(metal); ++n) {
    if (metal[n] <= kLeastMetal) continue;
    if (runs.empty() || runs.back().end < n - 2) runs.push_back({std::max<Index>(n - 1, 0), 0});
    runs.back().end = std::min(n + 2, std::ssize(metal));
  }
  return runs;
}

/// Replaces the trace in each row. The ratio to the prior is interpolated, or without a prior the value
/// itself.
void bridge(Raster& image, const Raster& metal, const Raster& prior) {
  // This keeps the ratio in bounds where the prior is nearly empty.
  constexpr float kFloor = 0.3F;
  const Index columns = image.size.columns;
  for (Index first = 0; first < image.size.pixels(); first += columns) {
    float* line = &image.values[first];
    const auto expected = [&](Index n) { return (prior.empty() ? 0 : prior.values[first + n]) + kFloor; };
    const auto ratio = [&](Index n) { return (line[n] + kFloor) / expected(n); };
    for (const Range run : trace_in(std::span(metal.values).subspan(first, columns))) {
      const bool has_left = run.begin > 0;
      const bool has_right = run.end < columns;
      const float either = has_left || has_right ? ratio(has_left ? run.begin - 1 : run.end) : 1;
      const float right = has_right ? ratio(run.end) : either;
      for (Index n = run.begin; n < run.end; ++n) {
        const float share = static_cast<float>(n - run.begin + 1) / static_cast<float>(run.size() + 1);
        line[n] = (either + share * (right - either)) * expected(n) - kFloor;
      }
    }
  }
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

/// Gives the share of a ray's detail that is more than noise.
float unstarved(float integral) {
  constexpr float kStarved = 6;
  return 1 / (1 + math::exp(2 * (integral - kStarved)));
}

/// This says where the rays through metal are simple enough to be corrected, rather than bridged. Those are
/// the ones that cross one part by a short way. Where parts overlap, their edges would pass for cracks.
class Trust {
 public:
  explicit Trust(std::span<const Raster> traces) : usual_(traces.front().size.rows) {
    const Index columns = traces.front().size.columns;
    for (Index row = 0; row < std::ssize(usual_); ++row) {
      std::vector<float> deepest;
      for (const Raster& trace : traces) {
        const float most = std::ranges::max(std::span(trace.values).subspan(row * columns, columns));
        if (most > kLeastMetal) deepest.push_back(most);
      }
      usual_[row] = quantile(std::move(deepest), 0.3);
    }
  }

  /// Calls `visit` with each pixel of the trace, and a share from 0 to 1.
  void for_each(const Raster& trace, const std::function<void(Index, float)>& visit) const {
    const Index columns = trace.size.columns;
    for (Index row = 0; row < trace.size.rows; ++row) {
      const auto line = std::span(trace.values).subspan(row * columns, columns);
      for (const Range run : trace_in(line)) {
        const float depth = std::ranges::max(line.subspan(run.begin, run.size())) / usual_[row];
        for (Index n = run.begin; n < run.end; ++n)
          visit(row * columns + n, std::clamp((1.25F - depth) / 0.15F, 0.0F, 1.0F));
      }
    }
  }

 private:
  std::vector<float> usual_;
};

/// Bridging erases a crack that points at the metal, since only rays through the metal see it. This gives a
/// volume in which trusted rays keep their detail. What they hold beyond the bridge and the metal's model is
/// fitted as a function of the two, and only that much is taken away.
Voxels with_trusted_detail(const Scout& scout, const Model& metal, const Model& prior) {
  const auto terms = [](double m, double rest) { return Eigen::Vector4d(m, m * m, m * m * m, m * rest); };
  const Geometry& geometry = scout.geometry();
  std::vector<Raster> traces(geometry.view_count());
  std::vector<Raster> bridges(traces.size());
  scout.for_each_view([&](Index view) {
    traces[view] = metal.project(geometry, view);
    bridges[view] = scout.view(view);
    bridge(bridges[view], traces[view],
           projected_near(prior, traces[view], geometry, view, {0, geometry.size.rows}));
  });
  const Trust trust(traces);
  std::vector<Eigen::Matrix<double, 4, 5>> sums(traces.size(), Eigen::Matrix<double, 4, 5>::Zero());
  scout.for_each_view([&](Index view) {
    const Raster measured = scout.view(view);
    trust.for_each(traces[view], [&](Index n, float share) {
      const Eigen::Vector4d own = terms(traces[view].values[n], bridges[view].values[n]);
      sums[view].leftCols<4>() += share * own * own.transpose();
      sums[view].col(4) += share * (measured.values[n] - bridges[view].values[n]) * own;
    });
  });
  for (std::size_t view = 1; view < sums.size(); ++view) sums[0] += sums[view];
  const Eigen::Vector4d weights = sums[0].leftCols<4>().ldlt().solve(sums[0].col(4));
  return scout.reconstruct(Filter::shepp_logan, [&](Index view, Raster& image) {
    trust.for_each(traces[view], [&](Index n, float share) {
      const float bridged = bridges[view].values[n];
      const float detail =
          image.values[n] - bridged - static_cast<float>(weights.dot(terms(traces[view].values[n], bridged)));
      image.values[n] = bridged + share * unstarved(image.values[n]) * detail;
    });
  });
}

/// Where most of the sample counts as metal, there is too little else to bridge it from.
bool is_mostly_above(const Scout& scout, const Voxels& volume, float level) {
  if (50 * std::ranges::count_if(volume, [&](float value) { return value > level; }) < std::ssize(volume))
    return false;
  const float light = find_materials(scout, scout.blurred(volume, 0.25F, 3, 2)).light;
  return level < 1.2F * light;
}

}  // namespace

float find_metal_level(const Scout& scout) {
  const Voxels sharp = scout.reconstruct(Filter::hann);
  const float light = find_materials(scout, scout.blurred(sharp)).light;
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

Measurement model_metal(const Scout& scout, float level) {
  const Geometry& geometry = scout.geometry();
  const Voxels first = scout.reconstruct(Filter::shepp_logan);
  if (std::ranges::max(first) < level) return {};
  if (is_mostly_above(scout, first, level)) return {{}, {0}};
  const Voxels near = scout.greatest(first, 1);
  const auto metal_above = [&](const Voxels& prior) {
    return scout.each([&](Index n) {
      return near[n] >= level ? std::max(first[n] - (prior.empty() ? 0 : prior[n]), 0.0F) : 0;
    });
  };
  Voxels prior =
      scout.reconstruct(Filter::hann, [&, metal = Model(scout, metal_above({}))](Index view, Raster& image) {
        bridge(image, metal.project(geometry, view), {});
      });
  const Materials materials{find_materials(scout, scout.blurred(prior)).light, 0};
  prior = scout.each([&](Index n) { return materials.snapped(prior[n]); });
  std::array<double, 2> unevenness{};
  {
    const Voxels detailed = with_trusted_detail(scout, {scout, metal_above(prior)}, {scout, prior});
    prior = scout.each([&](Index n) { return near[n] >= level ? prior[n] : materials.snapped(detailed[n]); });
    // By now the streaks are so faint that what is left of broad, faint contrast is real.
    Voxels faint = scout.each([&](Index n) {
      return std::abs(detailed[n] - prior[n]) < materials.light / 6 && prior[n] > 0 ? detailed[n] - prior[n]
                                                                                    : 0;
    });
    faint = scout.blurred(faint, 0.25F, 3, 3);
    prior = scout.each([&](Index n) { return prior[n] + 1.2F * faint[n]; });
    // That volume is nearly the result, but for the metal itself.
    faint = scout.blurred(scout.each([&](Index n) { return near[n] >= level ? first[n] : detailed[n]; }));
    const EvenRegions regions(scout, faint, materials);
    unevenness = {regions.unevenness(regions.sample(scout.blurred(first))),
                  regions.unevenness(regions.sample(faint))};
  }
  Measurement models;
  Model::save(scout, metal_above(prior), models);
  Model::save(scout, prior, models);
  models.numbers.insert(models.numbers.end(), unevenness.begin(), unevenness.end());
  return models;
}

GainAndOffset MetalInpainting::mend(const Geometry& blocks, Index view, Range rows,
                                    const Raster& measured) const {
  // Where the metal's shadow bends more than this, what differs from its model is no detail of the sample.
  constexpr float kRim = 0.02F;
  const Raster trace = metal.project(blocks, view, rows);
  GainAndOffset maps{{measured.size, std::vector(trace.values.size(), 1.0F)},
                     {measured.size, std::vector<float>(trace.values.size())}};
  if (std::ranges::max(trace.values) <= kLeastMetal) return maps;
  Raster bridged = measured;
  bridge(bridged, trace, projected_near(prior, trace, blocks, view, rows));

  const VoxelSpace plane = plane_of(measured);
  const auto blurred = [&](std::span<const float> values, float weight = 0.25F) {
    return plane.blurred(values, weight, 2);
  };
  // The measured shadow is blurred as the model's is, and what it has beyond that is detail.
  const Voxels soft =
      blurred(plane.each([&](Index n) { return measured.values[n] - bridged.values[n]; }), 0.2F);
  const Voxels softer = blurred(soft);
  const Voxels around = blurred(trace.values);
  const auto bend = [&](Index n) { return (soft[n] - softer[n]) / kRim; };
  const Voxels rims = blurred(plane.each([&](Index n) { return bend(n) * bend(n); }));
  const Voxels shared =
      blurred(plane.each([&](Index n) { return bend(n) * (trace.values[n] - around[n]) / kRim; }));
  // With all of the edges' detail, the metal would draw thin streaks again. With none, it would be blurred.
  constexpr float kSharp = 0.65F;
  for (Index n = 0; n < measured.size.pixels(); ++n) {
    if (rims[n] == 0) continue;
    const bool is_traced = trace.values[n] > kLeastMetal;
    // Hardening flattens the metal's edges, so their detail is scaled to match the model's.
    const float scale = std::clamp((kSharp * shared[n] + 1) / (rims[n] + 1), 0.0F, 2.0F);
    const float gain = (is_traced ? unstarved(measured.values[n]) : 1) * scale;
    maps.gain.values[n] = gain;
    maps.offset.values[n] =
        (1 - gain) * bridged.values[n] + (is_traced ? trace.values[n] : 0) - gain * soft[n];
  }
  return maps;
}

}  // namespace recon
