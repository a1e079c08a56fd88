#include "recon/projections/flaws.hpp"
#include "recon/projections/scan.hpp"

namespace recon {
namespace {

class Outliers final : public Correction {
 public:
  Outliers()
      : Correction(
            {"outliers",
             "Outliers",
             Changes::single_pixels,
             {CorrectionKey::amount(
                 "outliers", "replaces single pixels whose line integral stands out by this much", 0.05)},
             0.05,
             0.02}) {}

  [[nodiscard]] Scan apply(const Scan& scan, const Context& /*context*/) const override {
    const double excess = scan.corrections().at<double>("outliers");
    PixelCalibration calibration = scan.calibration();
    calibration.response.outlier_excess = static_cast<float>(excess);
    return scan.with(calibration).noting(*this, {{"least_excess", excess}});
  }

  [[nodiscard]] Figures count(const Scan& /*scan*/, std::span<const ViewTally> tallies,
                              const Context& /*context*/) const override {
    return {{"pixels", count_flaw(tallies, &ViewTally::outliers)}};
  }
};

}  // namespace

const Correction& outlier_correction() {
  static const Outliers correction;
  return correction;
}

}  // namespace recon
