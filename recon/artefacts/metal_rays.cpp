#include "recon/artefacts/metal_rays.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "recon/artefacts/block_retouch.hpp"
#include "recon/artefacts/materials.hpp"
#include "recon/artefacts/metal_trace.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

/// Gives the noise that a ray of the scan would have in the open beam.
double open_beam_noise(const Scout& scout) {
  const Index columns = scout.geometry().size.columns;
  std::vector<float> bends;
  for (const Index view : spread_indices(scout.geometry().view_count(), 8)) {
    const std::vector<float> p = scout.view(view).values;
    // The air may have been clipped, and so may the rays that have no photons.
    constexpr float kAir = 0.1F;
    std::vector<float> in_sample;
    std::ranges::copy_if(p, back_inserter(in_sample), [](float value) { return value > kAir; });
    const float most = std::clamp(quantile(std::move(in_sample), 0.2), 3.0F, 20.0F);
    for (Index n = 1; n + 1 < std::ssize(p); ++n) {
      if (p[n] > kAir && p[n] < most && (n + 1) % columns > 1)
        bends.push_back((p[n - 1] + p[n + 1] - 2 * p[n]) * math::exp(-p[n] / 2));
    }
  }
  const auto pixels = static_cast<double>(scout.shape().block.pixels());
  return std::max(robust_deviation(std::move(bends)) * std::sqrt(pixels / 6), 1e-3);
}

/// This is the shape of the model's shadow round one block.
struct ShadowShape {
  float bend = 0;
  /// This grows with the errors that a slightly misplaced or blurred edge leaves. Where two parts' shadows
  /// touch, their slopes cancel but their bends do not.
  float roughness = 0;

  ShadowShape(const Raster& metal, Index n) {
    const auto [columns, rows] = metal.size;
    const float* at = &metal.values[n];
    for (const auto [place, count, stride] :
         {std::array{n % columns, columns, Index{1}}, std::array{n / columns, rows, columns}}) {
      const float before = place > 0 ? at[-stride] : *at;
      const float after = place + 1 < count ? at[stride] : *at;
      bend += before + after - 2 * *at;
      roughness += std::abs(before + after - 2 * *at) + std::abs(after - before) / 20;
    }
  }
};

/// The first six terms are the hardening and the scatter. The last two undo the model's blur.
TracedRay::Terms terms_of(float metal, float rest, float bend) {
  const float m = metal / (1 + metal / 4);
  return {metal, m, m * m, m * m * m, m * rest, metal / (metal + 0.3F), bend, bend / (1 + metal)};
}

float shadow_of(const TracedRay::Terms& terms, const TracedRay::Terms& weights) {
  return std::inner_product(terms.begin(), terms.end(), weights.begin(), terms.front());
}

/// This finds the weights with which some terms come nearest to a value.
template <int kTerms>
struct LeastSquares {
  using Terms = std::array<float, kTerms>;

  Eigen::Matrix<double, kTerms, kTerms + 1> sums = decltype(sums)::Zero();

  void add(const Terms& terms, float value, double weight) {
    Eigen::Matrix<double, kTerms + 1, 1> row;
    std::ranges::copy(terms, row.begin());
    row[kTerms] = value;
    sums += (weight * row.template head<kTerms>()).lazyProduct(row.transpose());
  }

  void add_solution_to(Terms& weights) const {
    Eigen::Matrix<double, kTerms, kTerms> normal = sums.template leftCols<kTerms>();
    // The terms are so alike that few rays would leave their weights open.
    normal.diagonal().array() += 1e-2;
    const Eigen::Matrix<double, kTerms, 1> solution = normal.ldlt().solve(sums.col(kTerms));
    for (int term = 0; term < kTerms; ++term) weights[term] += static_cast<float>(solution[term]);
  }
};

/// These are the sums over the rays of some views.
struct RaySums {
  LeastSquares<std::tuple_size_v<TracedRay::Terms>> shadow;
  LeastSquares<std::tuple_size_v<MetalRays::Linearising>> linearising;
  /// These are the rays through metal and those of use, and the same for the rays along its edges.
  Eigen::Array4d counts = Eigen::Array4d::Zero();
};

}  // namespace

MetalRays MetalRays::of(const Scout& scout, float light) {
  const ScoutShape& shape = scout.shape();
  const double noise = open_beam_noise(scout);
  const double step = light * shape.grid.voxel_mm[0];
  // A ray may have this many times the open beam's noise, since the rest of the volume is then as noisy.
  constexpr double kNoisier = 7;
  // It may also have this much, in units that are about three times the noise that it leaves in the volume.
  constexpr double kUnseen = 1.1;
  const double unit = step * std::sqrt(static_cast<double>(shape.views.back() + 1));
  const auto share = [&](double own, double borne) {
    return static_cast<float>(math::pow(own / std::max(kNoisier * own, borne), 2));
  };
  return {.noise = static_cast<float>(noise),
          .block_noise = share(noise / std::sqrt(static_cast<double>(shape.block.pixels())), kUnseen * unit),
          .pixel_noise = share(noise, 0.7 * kUnseen * unit / static_cast<double>(shape.block.columns)),
          .step = static_cast<float>(step)};
}

std::vector<TracedRay> MetalRays::weighed(const Raster& measured, const Raster& rest,
                                          const Raster& metal) const {
  // The logarithm of fewer photons in a pixel is biased.
  constexpr float kLeastPhotons = 4;
  // A shadow that is rougher than so many steps has an edge.
  constexpr float kEdge = 20;
  std::vector<TracedRay> rays;
  std::vector<float> roughness(metal.values.size());
  for (const Range run : trace_of(metal)) {
    for (Index n = run.begin; n < run.end; ++n) {
      const ShadowShape shape(metal, n);
      roughness[n] = shape.roughness;
      rays.push_back({n, terms_of(metal.values[n], rest.values[n], shape.bend)});
    }
  }
  const VoxelSpace plane = plane_of(metal);
  const Voxels rough = plane.blurred(roughness, 0.25F, 2);
  const Voxels smooth = plane.blurred(measured.values, 0.25F, 2);
  const auto fourth_power = [](float value) { return value * value * value * value; };
  for (TracedRay& ray : rays) {
    const Index n = ray.block;
    // The variance of a line integral grows as its photons fall.
    const float darkness = math::exp(std::clamp(smooth[n], 0.0F, 20.0F));
    ray.residual = measured.values[n] - rest.values[n] - shadow_of(ray.terms, weights);
    ray.edge = fourth_power(rough[n] / (kEdge * step));
    ray.lit = 1 / (1 + fourth_power(kLeastPhotons * noise * noise * darkness));
    ray.kept = ray.lit / (1 + block_noise * darkness + ray.edge);
    ray.fine_kept = ray.lit / (1 + pixel_noise * darkness + ray.edge);
    ray.quiet = ray.lit / (1 + pixel_noise * darkness);
  }
  return rays;
}

void MetalRays::fit(const Scout& scout, const TracedViews& views) {
  const std::vector<Index> some = spread_indices(std::ssize(views.metal), 61);
  std::vector<RaySums> sums(some.size());
  scout.threads().for_each(std::ssize(some), [&](Index n) {
    const Index view = some[n];
    const Raster measured = scout.view(view);
    for (const TracedRay& ray : weighed(measured, views.rest[view], views.metal[view])) {
      const float metal = ray.terms.front();
      const float rest = views.rest[view].values[ray.block];
      const float integral = measured.values[ray.block];
      sums[n].shadow.add(ray.terms, ray.residual, ray.kept);
      sums[n].linearising.add(linearising_terms(integral, rest), metal - metal_in(integral, rest), ray.kept);

      // Where scatter outshines what passes, more metal hardly darkens a ray.
      const auto shadow = [&](float depth) { return shadow_of(terms_of(depth, rest, 0), weights); };
      const double clear =
          metal > 1 ? ramp((shadow(metal) - shadow(metal - 0.5F)) / (shadow(1) - shadow(0.5F)), 0.25F, 0.55F)
                    : 1;
      const double edge = ray.edge / (1 + ray.edge);
      sums[n].counts += Eigen::Array4d(metal, metal * clear * std::min(ray.kept * (1 + ray.edge), 1.0F), edge,
                                       edge * clear * ray.quiet);
    }
  });
  RaySums all;
  for (const RaySums& each : sums) {
    all.shadow.sums += each.shadow.sums;
    all.linearising.sums += each.linearising.sums;
    all.counts += each.counts;
  }
  all.shadow.add_solution_to(weights);
  all.linearising.add_solution_to(linearising);

  believed = static_cast<float>(all.counts[1] / (all.counts[0] + 1e-9));
  // An edge that some views show and others hide would draw a line along the metal.
  constexpr double kMostSharpness = 0.55;
  const double shown = all.counts[3] / (all.counts[2] + 1e-9);
  // The model lacks only the detail that is finer than a block.
  const double lacking = 1 - 1 / static_cast<double>(scout.shape().block.columns);
  sharpness = static_cast<float>(kMostSharpness * lacking * std::clamp((shown - 0.65) / 0.25, 0.0, 1.0));
}

float MetalRays::metal_from(float rest) const {
  return rest + doubt() + std::max(2 * step, 2 * noise * math::exp(std::clamp(rest, 0.0F, 20.0F) / 2));
}

Voxels missing_metal(const Scout& scout, const TracedViews& views, const MetalRays& rays) {
  return scout.reconstruct(Filter::shepp_logan, [&](Index view, Raster& image) {
    const std::vector<TracedRay> traced = rays.weighed(image, views.rest[view], views.metal[view]);
    std::ranges::fill(image.values, 0.0F);
    for (const TracedRay& ray : traced) image.values[ray.block] = ray.lit * ray.residual;
  });
}

Voxels without_metal(const Scout& scout, const TracedViews& views, const MetalRays& rays) {
  return scout.reconstruct(Filter::shepp_logan, [&](Index view, Raster& image) {
    for (const TracedRay& ray : rays.weighed(image, views.rest[view], views.metal[view])) {
      const float rest = views.rest[view].values[ray.block];
      float& value = image.values[ray.block];
      value = MetalRays::unless_beside(rest + ray.detail(), value, rays.metal_from(rest), 1 / rays.doubt());
    }
  });
}

}  // namespace recon
