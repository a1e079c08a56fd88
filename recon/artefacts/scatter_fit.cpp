#include "recon/artefacts/scatter_fit.hpp"

#include "recon/calibration/minimum.hpp"

namespace recon {
namespace {

/// Gives the edit that takes this scatter out of a scout's views.
Scout::Edit removing(const ScatterFit& fit, const Geometry& geometry) {
  const Halo halo(geometry, fit.share > 0 ? fit.width_mm : 1);
  return [fit, halo](Index /*view*/, Raster& image) {
    Raster blocks = block_means(image.values, image.size.columns, Halo::block_of(image.size));
    for (float& value : blocks.values) value += static_cast<float>(fit.offset);
    Raster scatter = halo.contained_in(blocks, fit.share);
    for (float& value : scatter.values) value += static_cast<float>(fit.level);
    remove_scatter(scatter, static_cast<float>(fit.offset), image.size, {0, image.size.rows}, image.values);
    for (float& value : image.values) value += static_cast<float>(math::log(1 - fit.level));
  };
}

class ScatterSearch {
 public:
  explicit ScatterSearch(const Shading& shading)
      : shading_(&shading),
        constant_(
            shading.term([](Index /*view*/, Raster& image) { std::ranges::fill(image.values, 1.0F); })) {
    start_from({});
  }

  void start_from(const ScatterFit& fit) {
    terms_ = shading_->hardening_terms(removing(fit, shading_->scout().geometry()));
    terms_.push_back(constant_);
  }

  /// Gives how uneven the volume is with the start's scatter removed, and with hardening fitted as well.
  [[nodiscard]] double plain() const { return shading_->unevenness(terms_.front()); }
  [[nodiscard]] double best() const { return shading_->fit(terms_).unevenness; }

  /// Takes one step of Gauss and Newton from the start, and returns the unevenness that it predicts. A width
  /// of 0 stands for a constant level.
  double step(ScatterFit& fit) const {
    const bool is_halo = fit.width_mm > 0;
    const double probe = is_halo ? 0.03 : 0.002;
    ScatterFit more = fit;
    (is_halo ? more.share : more.level) += probe;
    std::vector<EvenRegions::Term> terms = terms_;
    EvenRegions::Term& change =
        terms.emplace_back(shading_->term(removing(more, shading_->scout().geometry())));
    std::ranges::transform(change, terms.front(), change.begin(), std::minus{});
    const auto [weights, unevenness] = shading_->fit(terms);
    double& amount = is_halo ? fit.share : fit.level;
    amount = std::clamp(amount + probe * weights.back() / weights.front(), 0.0, is_halo ? 1.0 : 0.3);
    if (is_halo) fit.offset += weights[weights.size() - 2] / weights.front();
    return amount > 0 && weights.front() > 0 ? unevenness : HUGE_VAL;
  }

 private:
  const Shading* shading_;
  EvenRegions::Term constant_;
  std::vector<EvenRegions::Term> terms_;
};

}  // namespace

void remove_scatter(const Raster& scatter, float offset, ImageSize detector, Range rows,
                    std::span<float> values) {
  Enlarged enlarged(scatter, 0, Halo::block_of(detector), detector);
  for (Index row = 0; row < rows.size(); ++row) {
    const std::span<float> line = values.subspan(row * detector.columns, detector.columns);
    const std::span<const float> glow = enlarged.row(rows.begin + row);
    for (std::size_t n = 0; n < line.size(); ++n) line[n] = without_scatter(line[n] + offset, glow[n]);
  }
}

ScatterFit fit_scatter(const Scan& scan, const Context& context) {
  constexpr double kMostLeft = 0.8;
  const auto nothing = [](std::string reason) {
    return ScatterFit{.verdict = Verdict::left_out(std::move(reason))};
  };
  const Shading shading(scan, context);
  if (!shading.obstacle().empty()) return nothing(shading.obstacle());
  ScatterSearch search(shading);
  const double before = search.plain();
  const double without = search.best();

  // The widths double, from a twentieth of the detector's. The last trial is of a constant level.
  const Geometry& geometry = shading.scout().geometry();
  const double narrowest_mm =
      geometry.views.front().pixel_mm()[0] * static_cast<double>(geometry.size.columns) / 20;
  std::array<ScatterFit, 5> fits;
  std::array<double, 5> costs{};
  for (std::size_t n = 0; n < fits.size(); ++n) {
    fits[n].width_mm = n + 1 < fits.size() ? narrowest_mm * math::pow(2, n) : 0;
    costs[n] = search.step(fits[n]);
  }
  const Index best = std::ranges::min_element(costs) - costs.begin();
  if (!(costs[best] < kMostLeft * without)) return nothing("no scatter was found");
  ScatterFit fit = fits[best];
  if (best > 0 && best < 3 && std::isfinite(costs[best - 1] + costs[best + 1]))
    fit.width_mm *= math::exp2(parabola_peak(-costs[best - 1], -costs[best], -costs[best + 1]));
  for (int round = 0; round < 2; ++round) {
    search.start_from(fit);
    search.step(fit);
  }
  fit.verdict = {"unevenness", before, shading.unevenness(shading.term(removing(fit, geometry))), {}};
  return fit.verdict.gain() > 0.05 && fit.share + fit.level > 0 ? fit : nothing("no scatter was found");
}

}  // namespace recon
