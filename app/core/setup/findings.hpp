#pragma once

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"
#include "recon/calibration/axis/direction.hpp"
#include "recon/calibration/minimum.hpp"
#include "recon/core/rounding.hpp"

namespace recon::app {

/// Holds the measured values of keys of [geometry].
struct GeometryFindings {
  struct Item {
    std::string key;
    std::optional<Measured> found;  ///< This is empty if the data cannot decide.
  };
  std::vector<Item> items;
  Direction direction = Direction::undecided;
  std::optional<io::Turning> turning;  ///< This is the value for geometry.direction, if that was "auto".
  std::string method;
  Warnings warnings;

  /// Returns null if the key was not asked for.
  [[nodiscard]] const Item* item(std::string_view key) const;
};

/// Warns of a direction that does not fit. If `to_be_set`, chooses the direction, and warns if it is reversed
/// or undecided.
void note_direction(GeometryFindings& findings, bool to_be_set);

io::Json findings_json(const GeometryFindings& findings);

/// Returns text such as "176.52 ± 0.03", with only the significant digits.
std::string describe_measured(Measured measured);

}  // namespace recon::app
