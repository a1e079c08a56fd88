#pragma once

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"
#include "recon/calibration/axis/axis.hpp"
#include "recon/calibration/hardening.hpp"

namespace recon::app {

/// Keys of [geometry], as they were measured.
struct GeometryFindings {
  struct Item {
    std::string key;
    std::optional<Measured> found;  ///< none if the data cannot decide
  };
  std::vector<Item> items;
  Direction direction = Direction::undecided;
  std::optional<io::Turning> turning;  ///< for geometry.direction, if that was "auto"
  std::string method;
  Warnings warnings;

  /// Null if the key was not asked for.
  [[nodiscard]] const Item* item(std::string_view key) const;
};

struct HounsfieldFindings {
  double water_per_mm = 0;
  double air_per_mm = 0;
};

/// Keys that say how a scanner's files are read, as they were chosen.
struct Readings {
  std::optional<io::Use> min_is_white;
  std::optional<io::Use> exposure_use;
  std::optional<io::Shift> shift_scale;
  Warnings warnings;
};

/// What was measured from the projections, in the place of "auto" and of regions.
struct Findings {
  std::optional<Readings> readings;
  std::optional<GeometryFindings> geometry;
  std::optional<HardeningFit> hardening;
  std::optional<HounsfieldFindings> hounsfield;
  double seconds = 0;
};

/// Warns of a direction that does not fit; or, if it is to be set, chooses it and says what there is to say.
void note_direction(GeometryFindings& findings, bool to_be_set);

io::Json findings_json(const GeometryFindings& findings);

/// For example "176.52 ± 0.03", with no more digits than mean something.
std::string describe_measured(Measured measured);

/// To so many decimals; never -0.
double rounded(double value, int decimals);

}  // namespace recon::app
