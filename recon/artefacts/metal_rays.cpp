#include "recon/artefacts/metal_rays.hpp"

#include <Eigen/Cholesky>

#include "recon/artefacts/block_retouch.hpp"
#include "recon/artefacts/metal_trace.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

float share_below(float integral, float limit, float slope) {
  return 1 / (1 + math::exp(std::clamp(slope * (integral - limit), -30.0F, 30.0F)));
}

/// Gives the noise that a ray of the scan would have in the open beam.
double open_beam_noise(const Scout& scout) {
  const Index columns = scout.geometry().size.columns;
  std::vector<float> bends;
  for (const Index view : spread_indices(scout.geometry().view_count(), 8)) {
    const std::vector<float> p = scout.view(view).values;
    for (Index n = 1; n + 1 < std::ssize(p); ++n) {
      // The air may have been clipped.
      if (p[n] > 0.1F && p[n] < 20 && (n + 1) % columns > 1)
        bends.push_back((p[n - 1] + p[n + 1] - 2 * p[n]) * math::exp(-p[n] / 2));
    }
  }
  const auto pixels = static_cast<double>(scout.shape().block.pixels());
  return std::max(robust_deviation(std::move(bends)) * std::sqrt(pixels / 6), 1e-3);
}

/// Sets the two limits. A ray's noise is that of the open beam, times e to the half of its line integral.
MetalRays with_limits(const Scout& scout, float light) {
  // A ray may have this many times the open beam's noise, since the rest of the volume is then as noisy.
  constexpr double kNoisier = 11;
  // It may also have this much, in units that are about three times the noise that it leaves in the volume.
  constexpr double kUnseen = 0.6;
  constexpr double kLeastPhotons = 4;
  const ScoutShape& shape = scout.shape();
  const double noise = open_beam_noise(scout);
  const double pixel_mm = shape.grid.voxel_mm[0] / static_cast<double>(shape.block.columns);
  const double unit = light * pixel_mm * std::sqrt(static_cast<double>(shape.views.back() + 1));
  const double noisy = 2 * math::log(std::max(kNoisier, kUnseen * unit / noise));
  // The mean of a block and its neighbours has less noise, but still needs some photons in each pixel.
  const double starved = -math::log(kLeastPhotons * noise * noise);
  return {.noisy = static_cast<float>(std::min(noisy, starved)), .starved = static_cast<float>(starved)};
}

/// Gives the edit that calls `value` with each pixel of the trace, its line integral and the share of it that
/// is believed. The other pixels stay as they are, or become 0.
template <class Value>
Scout::Edit in_trace(const MetalRays& rays, const TracedViews& views, bool alone, Value value) {
  return [&rays, &views, alone, value](Index view, Raster& image) {
    const Voxels smooth = plane_of(image).blurred(image.values, 0.25F, 2);
    std::vector<float> edited = alone ? std::vector<float>(smooth.size()) : image.values;
    for (const Range run : trace_of(views.metal[view])) {
      for (Index n = run.begin; n < run.end; ++n) {
        edited[n] = value(image.values[n], views.rest[view].values[n], views.metal[view].values[n],
                          rays.believed(smooth[n]));
      }
    }
    image.values = std::move(edited);
  };
}

/// Gives some voxels that lie in the metal's slices: those clear of it, and those in it.
std::array<std::vector<Index>, 2> voxels_to_fit(const Scout& scout, const Voxels& metal) {
  const Voxels near = scout.greatest(metal, 3);
  const Index slice = scout.grid().slice_voxels();
  std::vector<std::vector<Index>> in_slices(scout.grid().size[2]);
  scout.threads().for_each(std::ssize(in_slices), [&](Index k) {
    for (Index n = k * slice; n < (k + 1) * slice; ++n) {
      if (metal[n] > 0 && scout.seen()[n] > 0) in_slices[k].push_back(n);
    }
  });
  std::array<std::vector<Index>, 2> voxels;
  for (const Index n : spread_indices(std::ssize(metal), 100'003)) {
    if (!in_slices[n / slice].empty() && near[n] == 0 && scout.seen()[n] > 0) voxels[0].push_back(n);
  }
  for (const std::vector<Index>& all : in_slices) {
    for (const Index n : spread_indices(std::ssize(all), 211)) voxels[1].push_back(all[n]);
  }
  return voxels;
}

}  // namespace

float MetalRays::detail_kept(float integral) const { return share_below(integral, noisy, 2); }
float MetalRays::believed(float integral) const { return trust * share_below(integral, starved, 4); }

MetalRays fit_metal_rays(const Scout& scout, const TracedViews& views, const Voxels& metal, float light) {
  MetalRays rays = with_limits(scout, light);
  const auto voxels = voxels_to_fit(scout, metal);
  if (voxels[0].empty() || voxels[1].empty()) {
    rays.trust = 0;
    return rays;
  }
  // The first column is what the metal adds to the volume as it is, and the others are the terms.
  using Volumes = Eigen::Matrix<float, Eigen::Dynamic, 5>;
  std::array both{Volumes(std::ssize(voxels[0]), 5), Volumes(std::ssize(voxels[1]), 5)};
  for (Index term = 0; term < 5; ++term) {
    Voxels volume =
        scout.smooth(in_trace(rays, views, true, [term](float p, float rest, float model, float share) {
          return term > 0 ? share * MetalRays::terms(p, rest)[term - 1] : model + share * (p - rest - model);
        }));
    // Noise, and the moire of so few views, must not count as streaks.
    volume = scout.blurred(volume, 0.25F, 2, 3);
    for (const int kind : {0, 1}) {
      for (Index n = 0; n < both[kind].rows(); ++n) both[kind](n, term) = volume[voxels[kind][n]];
    }
  }
  using Square = Eigen::Matrix<double, 5, 5>;
  const auto mean_square = [](const Volumes& values) -> Square {
    return values.cast<double>().transpose().lazyProduct(values.cast<double>()) /
           static_cast<double>(values.rows());
  };
  const Square streaks = mean_square(both[0]);
  const Eigen::RowVector4d means = both[1].rightCols<4>().cast<double>().colwise().mean();
  // One round pin leaves hardly any streaks with any function, so the least change to the metal counts too.
  constexpr double kChange = 6e-5;
  // The last term keeps the mean of the metal.
  const Eigen::Matrix4d normal =
      (streaks + kChange * mean_square(both[1])).bottomRightCorner<4, 4>() + means.transpose() * means;
  Eigen::Matrix<double, 5, 1> weights;
  weights << 1, normal.ldlt().solve(-streaks.col(0).tail<4>());
  for (Index term = 0; term < 4; ++term) rays.weights[term] = static_cast<float>(weights[term + 1]);

  // Streaks of this share of the light material are faint, and twice as much could pass for a void.
  constexpr double kFaint = 0.03;
  const double left = std::sqrt(std::max(weights.dot(streaks * weights), 0.0)) / light;
  rays.trust = static_cast<float>(std::clamp(2 - left / kFaint, 0.0, 1.0));
  return rays;
}

Voxels with_corrected_rays(const Scout& scout, const TracedViews& views, MetalRays rays) {
  rays.trust = 1;
  return scout.reconstruct(
      Filter::shepp_logan,
      in_trace(rays, views, false, [&rays](float p, float rest, float model, float share) {
        return share * (p + rays.linearising(p, rest)) + (1 - share) * (rest + model);
      }));
}

}  // namespace recon
