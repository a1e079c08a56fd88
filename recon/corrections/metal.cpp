#include "recon/artefacts/inpainting.hpp"
#include "recon/core/rounding.hpp"
#include "recon/projections/retouch.hpp"

namespace recon {
namespace {

const OrAuto<double>& metal_level_of(const Corrections& settings) {
  return settings.at<OrAuto<double>>("metal");
}

class Metal final : public Correction {
 public:
  Metal()
      : Correction({"metal",
                    "Metal",
                    Changes::contrast,
                    {{"metal", "removes the streaks of metal; true, or the attenuation at which metal begins",
                      OrAuto<double>{}, Bound::not_negative, kTrueIsAuto}},
                    OrAuto<double>{.automatic = true},
                    0.05}) {}

  [[nodiscard]] bool is_on(const Corrections& settings) const override {
    return metal_level_of(settings).value > 0;
  }

  [[nodiscard]] bool models_sample(const Corrections& /*settings*/) const override { return true; }

  void assume_worst(Corrections& settings) const override {
    if (metal_level_of(settings).automatic) settings["metal"] = OrAuto{1.0};
  }

  void outline(const Scan& scan, int /*threads*/, ScanOutline& outline) const override {
    outline_model(scan, kMetalScout, kMetalModels, outline);
    outline_retouch(outline);
    outline.filter_slices += VolumeFilter::held_slices(0);
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    return metal_level_of(scan.corrections()) != OrAuto<double>{} ? measuring_bytes(scan, *this, kMetalScout)
                                                                  : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& /*method*/, const VolumeGrid& /*grid*/,
                                    const Context& context) const override {
    Corrections settings = scan.corrections();
    if (!ScoutShape::of(scan, kMetalGlance)) return settings.without(*this, Verdict::left_out(kNoScout));
    double level = metal_level_of(settings).value;
    if (metal_level_of(settings).automatic) {
      level =
          *scan.cache().get("metal level", scan.fingerprint_before(*this), context, [&](const Context& own) {
            own.begin_measuring("metal", resolving_bytes(scan));
            return with_digits(find_metal_level(Scout(scan.corrected_before(*this, own), kMetalGlance, own)),
                               3);
          });
      if (level == 0) return settings.without(*this, Verdict::left_out("no metal was found"));
    }
    const Scan corrected = scan.corrected_before(*this, context);
    const auto models = models_of(corrected, level, context);
    if (models->arrays.empty() &&
        is_mostly_metal(Scout(corrected, kMetalScout, context), static_cast<float>(level))) {
      throw InputError(
          "corrections.metal is {:g} per mm, which most of the sample reaches. Give a value between the "
          "metal's and the rest's, or true",
          level);
    }
    if (models->arrays.empty())
      return settings.without(*this, Verdict::left_out(fmt::format("no part reaches {:g} per mm", level)));
    if (replaces_rays(*models)) {
      context.warn(
          "corrections.metal replaced many rays through the metal, since they are too dark. Cracks that "
          "point "
          "at the metal from right beside it may be lost. A higher voltage, a longer exposure or less "
          "scatter "
          "helps");
    }
    settings["metal"] = OrAuto{level};
    settings.judge(*this, {"unevenness", models->numbers.end()[-2], models->numbers.back(), {}});
    return settings;
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& context) const override {
    const double level = metal_level_of(scan.corrections()).value;
    const auto models = models_of(scan, level, context);
    // One of several stacked scans or frames may have no metal. Its images must still be those of the
    // outline.
    return with_mended_metal(scan, models).noting(*this, {{"level_per_mm", level}});
  }

 private:
  [[nodiscard]] std::shared_ptr<const Measurement> models_of(const Scan& corrected, double level,
                                                             const Context& context) const {
    const std::string inputs = fmt::format("{} {}", corrected.fingerprint_before(*this), level);
    return corrected.cache().get("metal", inputs, context, [&](const Context& own) {
      own.begin_measuring("metal", 0);
      return model_metal(Scout(corrected, kMetalScout, own), static_cast<float>(level));
    });
  }
};

}  // namespace

const Correction& metal_correction() {
  static const Metal correction;
  return correction;
}

}  // namespace recon
