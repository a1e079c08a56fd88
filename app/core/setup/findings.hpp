#pragma once

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"
#include "recon/calibration/axis/direction.hpp"
#include "recon/calibration/minimum.hpp"
#include "recon/core/rounding.hpp"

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

/// Warns of a direction that does not fit; or, if it is to be set, chooses it and says what there is to say.
void note_direction(GeometryFindings& findings, bool to_be_set);

io::Json findings_json(const GeometryFindings& findings);

/// For example "176.52 ± 0.03", with no more digits than mean something.
std::string describe_measured(Measured measured);

}  // namespace recon::app
