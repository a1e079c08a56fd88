#include "recon/analytic/trajectory.hpp"
#include "recon/artefacts/cone_smear.hpp"
#include "recon/pipeline/method.hpp"

namespace recon {
namespace {

class Cone final : public Correction {
 public:
  Cone()
      : Correction({"cone",
                    "Cone",
                    Changes::contrast,
                    {{"cone", "removes the smear that FDK leaves far from the middle plane", false}},
                    true,
                    0.2}) {}

  [[nodiscard]] bool models_sample(const Corrections& /*settings*/) const override { return true; }

  void outline(const Scan& scan, int /*threads*/, ScanOutline& outline) const override {
    outline_model(scan, kConeScout, 1, outline);
    outline.filter_slices += VolumeFilter::held_slices(0);
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    return is_on(scan.corrections()) ? measuring_bytes(scan, *this, kConeScout) : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& method, const VolumeGrid& /*grid*/,
                                    const Context& context) const override {
    Corrections settings = scan.corrections();
    const auto left_out = [&](const char* reason) {
      return settings.without(*this, Verdict::left_out(reason));
    };
    if (!method.options().is_analytic()) return left_out("it is only for FDK");
    const std::optional<ScoutShape> shape = ScoutShape::of(scan, kConeScout);
    if (!shape || !is_nearly_circular(scan.geometry(), scan.orbit()) || scan.geometry().beam != Beam::cone ||
        std::ranges::min(shape->grid.size) < 8)
      return left_out("it is only for a cone beam on a circle");
    const auto smear = smear_of(scan.corrected_before(*this, context), context);
    if (smear->arrays.empty()) return left_out("no sample was found");
    const Verdict verdict{"unevenness", smear->numbers[0], smear->numbers[1], {}};
    if (verdict.gain() < 0.02) return left_out("no smear was found");
    // Every cone beam leaves a little, which is no reason to touch a volume unasked.
    if (settings.is_tried("cone") && verdict.before - verdict.after < 0.006)
      return left_out("the smear is too faint to see");
    settings.judge(*this, verdict);
    return settings;
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& context) const override {
    const auto smear = smear_of(scan, context);
    if (smear->arrays.empty()) return scan;
    return scan.with_filter(smear_remover(ScoutShape::required(scan, kConeScout).grid, smear));
  }

 private:
  [[nodiscard]] std::shared_ptr<const Measurement> smear_of(const Scan& corrected,
                                                            const Context& context) const {
    return corrected.cache().get("cone", corrected.fingerprint_before(*this), context,
                                 [&](const Context& own) {
                                   own.begin_measuring("the cone's smear", 0);
                                   return measure_smear(Scout(corrected, kConeScout, own));
                                 });
  }
};

}  // namespace

const Correction& cone_correction() {
  static const Cone correction;
  return correction;
}

}  // namespace recon
