#include <fmt/ranges.h>

#include <ranges>

#include "recon/artefacts/block_retouch.hpp"
#include "recon/artefacts/two_materials.hpp"
#include "recon/calibration/hardening.hpp"
#include "recon/core/rounding.hpp"

namespace recon {
namespace {

using Polynomial = OrAuto<std::vector<double>>;

const Polynomial& polynomial_of(const Corrections& settings) {
  return settings.at<Polynomial>("beam_hardening");
}

/// These are the grey values and the square of DenseParts, and the weights of d, p d, d^2 and d^3.
using DenseTerms = std::optional<std::vector<double>>;
constexpr Index kDenseTerms = 7;

const DenseTerms& dense_terms_of(const Corrections& settings) {
  return settings.at<DenseTerms>("dense_hardening");
}

class DenseRetouch final : public BlockRetouch {
 public:
  DenseRetouch(const Scan& scan, ImageSize block, Model model)
      : BlockRetouch(scan, block), model_(std::move(model)) {
    for (const double term : polynomial_of(scan.corrections()).value)
      polynomial_.push_back(static_cast<float>(term));
    const std::vector<double> terms =
        dense_terms_of(scan.corrections()).value_or(std::vector<double>(kDenseTerms));
    std::transform(terms.begin() + 3, terms.end(), weights_.begin(),
                   [](double term) { return static_cast<float>(term); });
  }

 protected:
  [[nodiscard]] std::vector<Raster> map(const Geometry& blocks, Index view, Range rows,
                                        const Raster& measured) const override {
    return sharpened(model_.project(blocks, view, rows), measured);
  }

  void combine(std::span<float> p, std::span<const float* const> maps) const override {
    const float* gain = maps[0];
    const float* offset = maps[1];
    const auto [linear, mixed, square, cube] = weights_;
    std::vector<float> sums(p.size());
    for (const float term : std::views::reverse(polynomial_)) {
      for (std::size_t n = 0; n < p.size(); ++n) sums[n] = sums[n] * p[n] + term;
    }
    for (std::size_t n = 0; n < p.size(); ++n) {
      const float d = gain[n] * p[n] + offset[n];
      p[n] = sums[n] + d * (linear + mixed * p[n] + d * (square + cube * d));
    }
  }

 private:
  Model model_;
  std::vector<float> polynomial_;
  std::array<float, 4> weights_{};
};

struct HardeningFound {
  HardeningFit fit;
  DenseTerms dense;
  Verdict verdict;
};

HardeningFound find_hardening(const Scan& scan, const Correction& correction, const Context& context) {
  constexpr double kLeastGain = 0.1;
  // A sample that stays more uneven than this has more than two materials.
  constexpr double kMostLeft = 0.08;
  std::optional<Shading> shading;
  if (ScoutShape::of(scan, kShadingScout))
    shading.emplace(scan.corrected_before(correction, context), context);
  if (shading && shading->has_two_materials() && shading->obstacle().empty()) {
    const auto [square, materials] = shading->dense_parts();
    if (scan.corrections().is_tried("beam_hardening") && materials.dense > kLeastMetalRatio * materials.light)
      return {{}, {}, Verdict::left_out("the dense parts are metal")};
    const std::vector<EvenRegions::Term> terms = shading->hardening_terms();
    const auto [weights, after] = shading->fit(terms);
    const Verdict verdict{"unevenness", shading->unevenness(terms.front()), after, {}};
    const double thickest = measure_thickness(shading->scout().acquisition()).most;
    if (!(verdict.gain() > kLeastGain && after < kMostLeft && weights[0] > 0 &&
          weights[0] + 2 * weights[1] * thickest > 0))
      return {{}, {}, Verdict::left_out("no hardening was found")};
    std::vector<double> dense{materials.light, materials.dense, square};
    dense.insert(dense.end(), weights.begin() + 2, weights.end());
    return {{{0, weights[0], weights[1]}}, dense, verdict};
  }
  const HardeningFit fit = fit_hardening(scan.with(scan.corrections().only({Changes::levels})), context);
  if (fit.polynomial.size() <= 2) {
    const std::string obstacle = shading ? shading->obstacle() : "";
    return {fit, {}, Verdict::left_out(obstacle.empty() ? "no hardening was found" : obstacle)};
  }
  if (scan.corrections().is_tried("beam_hardening")) {
    context.warn(
        "corrections.auto took the sample for one even material, and removed its bright rim. If it really is "
        "denser outside, set corrections.beam_hardening = false");
  }
  return {fit, {}, {"unevenness", fit.spread_before, fit.spread_after, {}}};
}

class BeamHardening final : public Correction {
 public:
  BeamHardening()
      : Correction(
            {"beam_hardening",
             "Beam hardening",
             Changes::contrast,
             {{"beam_hardening", "a polynomial in the line integral, from the constant term up, or \"auto\"",
               Polynomial{{0, 1}}, Bound::any, kTrueIsAuto},
              {"dense_hardening", "for two materials: the seven numbers that \"auto\" has reported",
               DenseTerms{}}},
             Polynomial{.automatic = true},
             0.2}) {}

  [[nodiscard]] bool is_on(const Corrections& settings) const override {
    return !polynomial_of(settings).value.empty() &&
           (Correction::is_on(settings) || dense_terms_of(settings));
  }

  void check(const Corrections& settings) const override {
    const std::vector<double>& terms = polynomial_of(settings).value;
    if (std::ssize(terms) > kMostHardeningTerms)
      throw InputError("corrections.beam_hardening may have at most {} terms", kMostHardeningTerms);
    if (!terms.empty() && std::count(terms.begin() + 1, terms.end(), 0.0) == std::ssize(terms) - 1) {
      throw InputError(
          "corrections.beam_hardening starts with the constant term, and has no other. For example, "
          "[0, 1, 0.2] adds 0.2 times the square");
    }
    const DenseTerms& dense = dense_terms_of(settings);
    if (dense && !(std::ssize(*dense) == kDenseTerms && dense->at(0) > 0 && dense->at(1) > dense->at(0))) {
      throw InputError(
          "corrections.dense_hardening must have {} numbers, of which the first two are rising grey values. "
          "Take "
          "them from the report of a run with beam_hardening = \"auto\"",
          kDenseTerms);
    }
  }

  [[nodiscard]] bool models_sample(const Corrections& settings) const override {
    return dense_terms_of(settings).has_value();
  }

  void assume_worst(Corrections& settings) const override {
    if (!polynomial_of(settings).automatic) return;
    settings["beam_hardening"] = Polynomial{{0, 1}};
    settings["dense_hardening"] = DenseTerms(std::vector<double>(kDenseTerms));
  }

  void outline(const Scan& scan, int /*threads*/, ScanOutline& outline) const override {
    if (!dense_terms_of(scan.corrections())) return;
    outline_model(scan, kDenseScout, 1, outline);
    outline_retouch(outline);
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    if (!polynomial_of(scan.corrections()).automatic) return 0;
    return std::max(fit_hardening_bytes(scan), measuring_bytes(scan, *this, kShadingScout));
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& /*method*/, const VolumeGrid& /*grid*/,
                                    const Context& context) const override {
    HardeningFound found = *scan.cache().get(
        "beam hardening",
        scan.fingerprint_before(*this) + (scan.corrections().is_tried("beam_hardening") ? "tried" : ""),
        context, [&](const Context& own) {
          own.begin_measuring("beam hardening", resolving_bytes(scan));
          return find_hardening(scan, *this, own);
        });
    for (double& term : found.fit.polynomial) term = with_digits(term, 5);
    if (found.dense) std::ranges::for_each(*found.dense, [](double& term) { term = with_digits(term, 5); });
    Corrections settings = scan.corrections();
    settings["beam_hardening"] = Polynomial{found.fit.polynomial};
    settings["dense_hardening"] = found.dense;
    settings.note(*this, {{"polynomial", found.fit.polynomial}});
    if (found.fit.spread_before > 0) {
      settings.note(*this, {{"spread_before", rounded(found.fit.spread_before, 4)},
                            {"spread_after", rounded(found.fit.spread_after, 4)}});
    }
    settings.judge(*this, found.verdict);
    return settings;
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& context) const override {
    check(scan.corrections());
    const std::vector<double>& terms = polynomial_of(scan.corrections()).value;
    if (const DenseTerms& dense = dense_terms_of(scan.corrections())) {
      const DenseParts parts{dense->at(2),
                             {static_cast<float>(dense->at(0)), static_cast<float>(dense->at(1))}};
      const ScoutShape shape = ScoutShape::required(scan, kDenseScout);
      const std::string inputs = fmt::format("{} {}", scan.fingerprint_before(*this), *dense);
      const auto model = scan.cache().get("dense parts", inputs, context, [&](const Context& own) {
        Measurement measurement;
        const Scout scout(scan, kDenseScout, own);
        Model::save(scout, parts.in(scout), measurement);
        return measurement;
      });
      return retouched(scan, std::make_shared<DenseRetouch>(scan, shape.block, Model(shape.grid, model, 0)))
          .noting(*this, {{"polynomial", terms}, {"dense_terms", *dense}});
    }
    PixelCalibration calibration = scan.calibration();
    DetectorResponse& response = calibration.response;
    for (const double term : terms) response.hardening[response.hardening_terms++] = static_cast<float>(term);
    return scan.with(calibration).noting(*this, {{"polynomial", terms}});
  }
};

}  // namespace

const Correction& hardening_correction() {
  static const BeamHardening correction;
  return correction;
}

}  // namespace recon
