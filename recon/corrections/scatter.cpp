#include "recon/projections/flaws.hpp"
#include "recon/projections/scan.hpp"

namespace recon {
namespace {

class Scatter final : public Correction {
 public:
  Scatter()
      : Correction({"scatter",
                    "Scatter",
                    Changes::levels,
                    {CorrectionKey::amount(
                        "scatter", "a constant level to take away, as a share of the open beam", 0.01)}}) {}

  void check(const Corrections& settings) const override {
    if (settings.at<double>("scatter") >= 1)
      throw InputError(
          "corrections.scatter is a share of the open beam, so it must be below 1: 0.02 means 2%");
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& /*context*/) const override {
    const double level = scan.corrections().at<double>("scatter");
    PixelCalibration calibration = scan.calibration();
    calibration.response.scatter = static_cast<float>(level);
    return scan.with(calibration).noting(*this, {{"level", level}});
  }

  [[nodiscard]] Figures count(const Scan& scan, std::span<const ViewTally> tallies,
                              const Context& context) const override {
    context.warn(describe_flaw(scan.images(), tallies, &ViewTally::below_scatter,
                               "were hardly brighter than corrections.scatter, which is too high for them"));
    return {};
  }
};

}  // namespace

const Correction& scatter_correction() {
  static const Scatter correction;
  return correction;
}

}  // namespace recon
