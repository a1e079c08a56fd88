// This covers whatever shifts a view as a whole: a sample that creeps, a focal spot that drifts, or a stage
// that wobbles. The views are moved in the geometry, so no image is resampled for it.

#include "recon/artefacts/view_matching.hpp"
#include "recon/core/rounding.hpp"

namespace recon {
namespace {

const std::optional<ViewShifts>& shifts_of(const Corrections& settings) {
  return settings.at<std::optional<ViewShifts>>("motion_px");
}

class MotionCorrection final : public Correction {
 public:
  MotionCorrection()
      : Correction({"motion",
                    "Motion",
                    Changes::geometry,
                    {{"motion", "finds and undoes a shift of each view", false},
                     CorrectionKey::record("motion_px",
                                           "the columns and rows by which each view was found to have moved",
                                           std::optional<ViewShifts>{})},
                    true,
                    0.05}) {}

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    // A smaller scout is held beside the fine one.
    return is_on(scan.corrections()) ? measuring_bytes(scan, *this, kMotionScout) * 4 / 3 : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& /*method*/, const VolumeGrid& /*grid*/,
                                    const Context& context) const override {
    Corrections settings = scan.corrections();
    if (!ScoutShape::of(scan, kMotionScout)) return settings.without(*this, Verdict::left_out(kNoScout));
    auto [shifts, verdict] =
        *scan.cache().get("motion", scan.fingerprint_before(*this), context, [&](const Context& own) {
          own.begin_measuring("motion", resolving_bytes(scan));
          return find_motion(scan.corrected_before(*this, own), own);
        });
    if (!verdict.reason.empty()) return settings.without(*this, verdict);
    double largest = 0;
    for (auto& [columns, rows] : shifts) {
      columns = rounded(columns, 3);
      rows = rounded(rows, 3);
      largest = std::max(largest, math::hypot(columns, rows));
    }
    settings["motion_px"] = std::optional(std::move(shifts));
    settings.note(*this, {{"largest_shift_px", rounded(largest, 2)}});
    settings.judge(*this, verdict);
    return settings;
  }

  void move(const Corrections& settings, Geometry& geometry) const override {
    const std::optional<ViewShifts>& shifts = shifts_of(settings);
    // A record of other views is about to be replaced.
    if (!shifts || shifts->size() != geometry.views.size()) return;
    for (std::size_t view = 0; view < shifts->size(); ++view)
      geometry.views[view].shift_image((*shifts)[view][0], (*shifts)[view][1]);
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& /*context*/) const override { return scan; }
};

}  // namespace

const Correction& motion_correction() {
  static const MotionCorrection correction;
  return correction;
}

}  // namespace recon
