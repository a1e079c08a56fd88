#include "recon/artefacts/two_materials.hpp"

#include "recon/calibration/hardening.hpp"

namespace recon {

namespace {

/// Gives the edit that turns p into `linear` p + `square` p^2.
Scout::Edit bending(double linear, double square) {
  return [linear, square](Index /*view*/, Raster& image) {
    for (float& p : image.values) p *= static_cast<float>(linear) + static_cast<float>(square) * p;
  };
}

}  // namespace

Voxels DenseParts::in(const Scout& scout) const {
  const Voxels volume = scout.reconstruct(Filter::shepp_logan, bending(1, square));
  // Noise must not count as dense. Nothing here jumps, since the correction would draw an edge there.
  const Voxels nearby = scout.greatest(scout.blurred(volume), 1);
  const float step = materials.dense - materials.light;
  return scout.each([&](Index n) {
    return std::min(materials.dense_excess(volume[n]),
                    std::clamp(nearby[n] - materials.light - step / 5, 0.0F, step) * 1.5F);
  });
}

Shading::Shading(const Scan& scan, const Context& context) : scout_(scan, kShadingScout, context) {
  Voxels smooth = scout_.smooth();
  parts_.materials = find_materials(scout_, smooth);
  regions_ = EvenRegions(scout_, smooth, parts_.materials);
  if (regions_.empty() || !has_two_materials()) return;
  // Only a material that is little denser can be mistaken for the other's rim.
  if (parts_.materials.dense < 2 * parts_.materials.light) {
    const Voxels squares = scout_.smooth(bending(0, 1));
    const double square = regions_.evenest_sum(regions_.sample(smooth), regions_.sample(squares));
    smooth = scout_.each([&](Index n) { return smooth[n] + static_cast<float>(square) * squares[n]; });
    if (const Materials clearer = find_materials(scout_, smooth); clearer.dense > 0) {
      parts_ = {square, clearer};
      regions_ = EvenRegions(scout_, smooth, clearer);
    }
  }
  dense_views_ = scout_.project(parts_.in(scout_));
  for (const int power : {1, 2, 3}) {
    dense_terms_.push_back(term([&](Index view, Raster& image) {
      std::ranges::transform(dense_views_[view].values, image.values.begin(),
                             [&](float d) { return static_cast<float>(math::pow(d, power)); });
    }));
  }
}

std::string Shading::obstacle() const {
  if (measure_thickness(scout_.acquisition()).cut_off)
    return "the sample is wider than the detector, which also makes it look uneven";
  return regions_.empty() ? "the sample has no part thick enough to measure it in" : "";
}

std::vector<Shading::Term> Shading::hardening_terms(const Scout::Edit& first) const {
  const auto p_times = [&](const auto& factor) {
    return term([&](Index view, Raster& image) {
      if (first) first(view, image);
      for (std::size_t n = 0; n < image.values.size(); ++n)
        image.values[n] *= factor(view, n, image.values[n]);
    });
  };
  std::vector terms{term(first), p_times([](Index, std::size_t, float p) { return p; })};
  if (!has_two_materials()) return terms;
  terms.insert(terms.end(), dense_terms_.begin(), dense_terms_.end());
  terms.insert(terms.begin() + 3,
               p_times([&](Index view, std::size_t n, float) { return dense_views_[view].values[n]; }));
  return terms;
}

EvenRegions::Fit Shading::fit(std::vector<Term> terms) const {
  // A beam only ever hardens, so no square is taken away. Nor is more than this share of d, which would
  // flatten the dense parts' own detail.
  constexpr float kMostTaken = 0.5F;
  constexpr std::array<Index, 4> kPositive{1, 2, 3, 4};
  const Term kept = terms.front();
  if (!has_two_materials()) return regions_.fit(terms, kept, std::span(kPositive).first(1));
  std::ranges::transform(kept, terms[kDenseTerm], terms[0].begin(),
                         [](float p, float d) { return p - kMostTaken * d; });
  EvenRegions::Fit fit = regions_.fit(terms, kept, kPositive);
  fit.weights[kDenseTerm] -= kMostTaken * fit.weights[0];
  return fit;
}

std::vector<Raster> sharpened(const Raster& dense, const Raster& measured) {
  const VoxelSpace plane = plane_of(measured);
  const auto blurred = [&](std::span<const float> values) { return plane.blurred(values, 0.25F, 2); };
  const Voxels broad = blurred(measured.values);
  const Voxels broad_dense = blurred(dense.values);
  const auto bend = [&](Index n) { return measured.values[n] - broad[n]; };
  const auto dense_bend = [&](Index n) { return dense.values[n] - broad_dense[n]; };
  const Voxels shared = blurred(plane.each([&](Index n) { return bend(n) * dense_bend(n); }));
  const Voxels all = blurred(plane.each([&](Index n) { return bend(n) * bend(n); }));
  // The model bends about half as much as the sharp image.
  const Voxels gain =
      plane.each([&](Index n) { return std::clamp(2 * shared[n] / (all[n] + 1e-7F), 0.0F, 1.0F); });
  const Voxels offset = plane.each([&](Index n) { return dense.values[n] - gain[n] * broad[n]; });
  return {{measured.size, {gain.begin(), gain.end()}}, {measured.size, {offset.begin(), offset.end()}}};
}

}  // namespace recon
