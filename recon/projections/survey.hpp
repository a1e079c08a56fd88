#pragma once

#include <optional>
#include <span>
#include <vector>

#include "recon/core/error.hpp"
#include "recon/projections/acquisition.hpp"
#include "recon/projections/correction.hpp"

namespace recon {

/// What needs more than a slab's rows, and so is measured once, before the slabs.
struct Survey {
  DetectorResponse response;  ///< without pointers to the maps
  std::vector<float> dark;    ///< both maps or neither
  std::vector<float> inverse_gain;
  std::vector<float> inverse_exposure;  ///< one a view
  std::optional<double> white_level;    ///< given or measured; none with a flat, or for line integrals
  Index dead_pixels = 0;
  Warnings warnings;

  /// The response, with the maps at the given addresses if there are any.
  [[nodiscard]] DetectorResponse response_with(const float* dark_map, const float* inverse_gain_map) const;
};

/// Which pixels are read depends on the scan alone: never on the volume, the device or the memory.
Survey survey(const Acquisition& scan, const std::stop_token& stop = {});

/// The bytes of the maps that the survey will make.
Index survey_map_bytes(const Acquisition& scan);

/// The most that the survey holds at once. It is over before a run's buffers are made.
Index survey_peak_bytes(const Acquisition& scan);

/// Tells of the pixels that a run repaired, and of views unlike the others.
Warnings describe_flaws(const ProjectionSource& source, std::span<const ViewTally> tallies);

}  // namespace recon
