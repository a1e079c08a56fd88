#include "recon/artefacts/scatter_fit.hpp"

#include "recon/calibration/minimum.hpp"
#include "recon/cpu/scatter_row.hpp"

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
  explicit ScatterSearch(const Shading& shading) : shading_(&shading) { start_from({}); }

  void start_from(const ScatterFit& fit) {
    terms_ = shading_->hardening_terms(removing(fit, shading_->scout().geometry()));
    // A large offset would be taken for a sample that goes on beyond the detector.
    ScatterFit brighter = fit;
    brighter.offset += kOffsetProbe;
    terms_.push_back(difference_to(brighter));
  }

  /// Gives how uneven the volume is with the start's scatter removed, and with hardening fitted as well.
  [[nodiscard]] double plain() const { return shading_->unevenness(terms_.front()); }
  [[nodiscard]] double best() const { return shading_->fit(terms_).unevenness; }

  /// Gives what a little more scatter would change, and perhaps what a slightly wider halo would.
  [[nodiscard]] std::vector<EvenRegions::Term> changes_for(const ScatterFit& fit, bool with_width) const {
    ScatterFit more = fit;
    (fit.width_mm > 0 ? more.share : more.level) += probe_for(fit);
    std::vector<EvenRegions::Term> changes{difference_to(more)};
    ScatterFit wider = fit;
    wider.width_mm *= math::exp(kWidthProbe);
    if (with_width && fit.share > 0) changes.push_back(difference_to(wider));
    return changes;
  }

  /// Takes one step of Gauss and Newton from the start, and returns the unevenness that it predicts. A width
  /// of 0 stands for a constant level.
  double step(ScatterFit& fit, std::span<const EvenRegions::Term> changes, bool with_hardening) const {
    const bool is_halo = fit.width_mm > 0;
    std::vector<EvenRegions::Term> terms = terms_;
    for (std::size_t n = 1; n + 1 < terms.size() && !with_hardening; ++n) {
      if (n != Shading::kDenseTerm) std::ranges::fill(terms[n], 0.0F);
    }
    terms.insert(terms.end(), changes.begin(), changes.end());
    const EvenRegions::Fit found = shading_->fit(terms);
    const auto probes = [&](std::size_t n) {
      return found.weights[terms_.size() - 1 + n] / found.weights.front();
    };
    double& amount = is_halo ? fit.share : fit.level;
    // Nothing scatters more than this, so a fit that wants more explains something else.
    const double most = is_halo ? 0.6 : 0.3;
    amount = std::clamp(amount + probe_for(fit) * probes(1), 0.0, most);
    if (is_halo) fit.offset += kOffsetProbe * probes(0);
    if (changes.size() > 1) fit.width_mm *= math::exp(std::clamp(kWidthProbe * probes(2), -0.3, 0.3));
    return amount > 0 && amount < most && found.weights.front() > 0 ? found.unevenness : HUGE_VAL;
  }

 private:
  static constexpr double kOffsetProbe = -0.005;
  static constexpr double kWidthProbe = 0.05;

  [[nodiscard]] EvenRegions::Term difference_to(const ScatterFit& fit) const {
    EvenRegions::Term change = shading_->term(removing(fit, shading_->scout().geometry()));
    std::ranges::transform(change, terms_.front(), change.begin(), std::minus{});
    return change;
  }

  static double probe_for(const ScatterFit& fit) { return fit.width_mm > 0 ? 0.03 : 0.002; }

  const Shading* shading_;
  std::vector<EvenRegions::Term> terms_;
};

}  // namespace

void remove_scatter(const Raster& scatter, float offset, ImageSize detector, Range rows,
                    std::span<float> values) {
  Enlarged enlarged(scatter, 0, Halo::block_of(detector), detector);
  for (Index row = 0; row < rows.size(); ++row) {
    cpu::remove_scatter_from_row(values.subspan(row * detector.columns, detector.columns), offset,
                                 enlarged.row(rows.begin + row));
  }
}

ScatterFit fit_scatter(const Scan& scan, bool is_tried, const Context& context) {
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
  // Each is fitted without hardening, and with it.
  std::array<std::array<ScatterFit, 5>, 2> fits;
  std::array<std::array<double, 5>, 2> costs{};
  for (auto& each : costs) each.fill(HUGE_VAL);
  for (std::size_t n = 0; n < (is_tried ? 4 : 5); ++n) {
    fits[0][n].width_mm = fits[1][n].width_mm = n < 4 ? narrowest_mm * math::pow(2, n) : 0;
    const auto changes = search.changes_for(fits[0][n], false);
    shading.scout().threads().for_each(
        2, [&](Index way) { costs[way][n] = search.step(fits[way][n], changes, way == 1); });
  }
  const double alone = std::ranges::min(costs[0]);
  const double together = std::ranges::min(costs[1]);
  // Where the two explain the shading about equally well, the user's word decides.
  const bool with_hardening = together < kMostLeft * alone || !(alone < (is_tried ? 0.93 : 1.15) * without);
  if (with_hardening && !(together < kMostLeft * without)) return nothing("no scatter was found");
  const std::array<double, 5>& own = costs[with_hardening ? 1 : 0];
  const Index best = std::ranges::min_element(own) - own.begin();
  ScatterFit fit = fits[with_hardening ? 1 : 0][best];
  if (best > 0 && best < 3 && std::isfinite(own[best - 1] + own[best + 1]))
    fit.width_mm *= math::exp2(parabola_peak(-own[best - 1], -own[best], -own[best + 1]));
  // With the right width, hardening may turn out to be needless after all.
  for (int round = 0; round < 2; ++round) {
    search.start_from(fit);
    const auto changes = search.changes_for(fit, true);
    std::array ways{fit, fit};
    std::array<double, 2> left{};
    shading.scout().threads().for_each(
        2, [&](Index way) { left[way] = search.step(ways[way], changes, way == 1); });
    const Index way = with_hardening && left[1] < kMostLeft * left[0] ? 1 : 0;
    if (std::isfinite(left[way])) fit = ways[way];
  }
  fit.verdict = {"unevenness", before, shading.unevenness(shading.term(removing(fit, geometry))), {}};
  return fit.verdict.gain() > 0.05 && fit.share + fit.level > 0 ? fit : nothing("no scatter was found");
}

}  // namespace recon
