#include "recon/calibration/region.hpp"
#include "recon/core/rounding.hpp"

namespace recon {
namespace {

/// The attenuation of water or of air is given as a number, or is measured in a region.
struct Reference {
  std::string name;
  std::optional<double> per_mm;
  std::optional<Region> region;

  Reference(const Corrections& settings, std::string of)
      : name(std::move(of)),
        per_mm(settings.at<std::optional<double>>(name + "_per_mm")),
        region(settings.at<std::optional<Region>>(name + "_region_mm")) {}

  [[nodiscard]] double measured(const Scan& scan, const Method& method, const VolumeGrid& grid,
                                const Context& context) const {
    if (!region) return per_mm.value_or(0);
    const auto [x, y, z, radius] = *region;
    const std::optional<double> mean = mean_in_ball(scan, method, grid, {x, y, z}, radius, context);
    if (!mean) throw InputError("corrections.{}_region_mm lies mostly outside the field of view", name);
    return with_digits(*mean, 5);
  }
};

class Hounsfield final : public Correction {
 public:
  Hounsfield()
      : Correction({"hounsfield",
                    "Hounsfield units",
                    Changes::unit,
                    {{"water_per_mm", "the attenuation of water; gives Hounsfield units",
                      std::optional<double>{}, Bound::positive},
                     {"air_per_mm", "the attenuation of air, for Hounsfield units", std::optional<double>{}},
                     {"water_region_mm", "x, y, z and radius of a ball of water; gives Hounsfield units",
                      std::optional<Region>{}},
                     {"air_region_mm", "x, y, z and radius of a ball of air, for Hounsfield units",
                      std::optional<Region>{}}}}) {}

  void check(const Corrections& settings) const override {
    const Reference water(settings, "water");
    const Reference air(settings, "air");
    if ((air.per_mm || air.region) && !water.per_mm && !water.region) {
      throw InputError(
          "corrections.{} is for Hounsfield units, which also need water_per_mm or water_region_mm",
          air.per_mm ? "air_per_mm" : "air_region_mm");
    }
    if (water.per_mm && !water.region && !air.region && *water.per_mm <= air.per_mm.value_or(0))
      throw InputError("corrections.water_per_mm must be above air_per_mm");
    for (const Reference& each : {water, air}) {
      if (each.region && each.region->back() <= 0)
        throw InputError("corrections.{}_region_mm ends with its radius, which must be above 0", each.name);
    }
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    const bool measures =
        Reference(scan.corrections(), "water").region || Reference(scan.corrections(), "air").region;
    return measures ? mean_in_ball_bytes(scan) : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& method, const VolumeGrid& grid,
                                    const Context& context) const override {
    Corrections settings = scan.corrections();
    const Reference water(settings, "water");
    const Reference air(settings, "air");
    const std::string inputs = scan.fingerprint() + method.fingerprint(grid);
    const auto [water_per_mm, air_per_mm] =
        *scan.cache().get("regions", inputs, context, [&](const Context& own) {
          own.begin_measuring("water and air", resolving_bytes(scan));
          const Scan plain =
              scan.with(settings.only({Changes::single_pixels, Changes::levels, Changes::contrast}));
          return std::array{water.measured(plain, method, grid, own), air.measured(plain, method, grid, own)};
        });
    // Water attenuates more than 0.004 per mm up to 3 MeV.
    if (!(water_per_mm > 1e-3 && water_per_mm > 2 * air_per_mm)) {
      throw InputError(
          "corrections.{} gives {:.3g} per mm for water and {:.3g} for air, which cannot be. Check where it "
          "lies",
          water.region ? "water_region_mm" : "air_region_mm", water_per_mm, air_per_mm);
    }
    settings["water_per_mm"] = std::optional(water_per_mm);
    settings["air_per_mm"] = std::optional(air_per_mm);
    return settings;
  }

  void pin(Corrections& settings) const override {
    settings["water_region_mm"] = settings["air_region_mm"] = std::optional<Region>{};
  }

  void outline(const Scan& scan, int /*threads*/, ScanOutline& outline) const override {
    const auto [water, air] = levels_in(scan.corrections());
    const double gain = 1000 / (water - air);
    outline.scale = {static_cast<float>(gain), static_cast<float>(-gain * water), -1000};
  }

  /// The projections stay as they are, since the volume's chain converts the voxels.
  [[nodiscard]] Scan apply(const Scan& scan, const Context& /*context*/) const override {
    const auto [water, air] = levels_in(scan.corrections());
    return scan.noting(*this, {{"water_per_mm", water}, {"air_per_mm", air}});
  }

 private:
  static std::array<double, 2> levels_in(const Corrections& settings) {
    return {Reference(settings, "water").per_mm.value_or(0), Reference(settings, "air").per_mm.value_or(0)};
  }
};

}  // namespace

const Correction& hounsfield_correction() {
  static const Hounsfield correction;
  return correction;
}

}  // namespace recon
