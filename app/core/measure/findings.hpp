#pragma once

#include "io/json.hpp"
#include "recon/calibration/axis.hpp"
#include "recon/calibration/hardening.hpp"

namespace recon::app {

inline constexpr std::string_view kOtherDirection =
    "the projections fit the other direction of rotation better. Change the sign of the angles, or in the "
    "app how the sample turns; or, if the "
    "images are mirrored, set projections.flip_columns";

/// Keys of [geometry], as they were measured.
struct GeometryFindings {
  struct Item {
    std::string key;
    std::optional<Measured> found;  ///< none if the data cannot decide
  };
  std::vector<Item> items;
  Direction direction = Direction::undecided;
  std::string method;
  Warnings warnings;

  /// Null if the key was not asked for.
  [[nodiscard]] const Item* item(std::string_view key) const;
};

struct HounsfieldFindings {
  double water_per_mm = 0;
  double air_per_mm = 0;
};

/// What was measured from the projections, in the place of "auto" and of regions.
struct Findings {
  std::optional<GeometryFindings> geometry;
  std::optional<HardeningFit> hardening;
  std::optional<HounsfieldFindings> hounsfield;
  double seconds = 0;
};

io::Json findings_json(const GeometryFindings& findings);

/// For example "176.52 ± 0.03", with no more digits than mean something.
std::string describe_measured(Measured measured);

/// To so many decimals; never -0.
double rounded(double value, int decimals);

}  // namespace recon::app
