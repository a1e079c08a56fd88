#include "recon/calibration/hardening.hpp"
#include "recon/core/rounding.hpp"

namespace recon {
namespace {

using Polynomial = OrAuto<std::vector<double>>;

const Polynomial& polynomial_of(const Corrections& settings) {
  return settings.at<Polynomial>("beam_hardening");
}

class BeamHardening final : public Correction {
 public:
  BeamHardening()
      : Correction(
            {"beam_hardening",
             "Beam hardening",
             Changes::contrast,
             {{"beam_hardening", "a polynomial in the line integral, from the constant term up, or \"auto\"",
               Polynomial{{0, 1}}}}}) {}

  [[nodiscard]] bool is_on(const Corrections& settings) const override {
    return !polynomial_of(settings).value.empty() && Correction::is_on(settings);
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
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    return polynomial_of(scan.corrections()).automatic ? fit_hardening_bytes(scan) : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& /*method*/, const VolumeGrid& /*grid*/,
                                    const Context& context) const override {
    const Scan levelled = scan.with(scan.corrections().only({Changes::levels}));
    const auto fit =
        scan.cache().get("beam hardening", levelled.fingerprint(), context, [&](const Context& own) {
          own.begin_measuring("beam hardening", resolving_bytes(scan));
          return fit_hardening(levelled, own);
        });
    std::vector<double> terms = fit->polynomial;
    for (double& term : terms) term = with_digits(term, 5);
    Corrections settings = scan.corrections();
    settings["beam_hardening"] = Polynomial{terms};
    settings.note(*this, {{"polynomial", terms}});
    if (fit->spread_before > 0) {
      settings.note(*this, {{"spread_before", rounded(fit->spread_before, 4)},
                            {"spread_after", rounded(fit->spread_after, 4)}});
    }
    return settings;
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& /*context*/) const override {
    check(scan.corrections());
    const std::vector<double>& terms = polynomial_of(scan.corrections()).value;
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
