#pragma once

#include <memory>
#include <optional>

#include "recon/projections/pixel_formula.hpp"
#include "recon/projections/source.hpp"

namespace recon {

/// A map is an image of the whole detector. It is null if there is none.
using SharedMap = std::shared_ptr<const std::vector<float>>;

/// The calibration is all that the pixel formula needs to turn a raw pixel into a line integral.
struct PixelCalibration {
  DetectorResponse response;  ///< This lacks the pointers to the maps, which differ from device to device.
  DetectorMaps<SharedMap> maps;
  std::vector<ViewFactors> factors;   ///< There is one for each view.
  std::optional<double> white_level;  ///< It was given or measured. With a flat there is none.
  Index dead_pixels = 0;              ///< Those that were marked as bad count too.

  /// The result leaves these images as they are, for they are line integrals already.
  static PixelCalibration identity(const SourceInfo& images) {
    PixelCalibration calibration;
    calibration.response = {.columns = static_cast<int>(images.size.columns),
                            .rows = static_cast<int>(images.size.rows)};
    calibration.factors.resize(images.views);
    return calibration;
  }

  [[nodiscard]] DetectorResponse host_response() const {
    DetectorResponse mapped = response;
    mapped.maps = maps.transformed([](const SharedMap& map) { return map ? map->data() : nullptr; });
    return mapped;
  }
};

}  // namespace recon
