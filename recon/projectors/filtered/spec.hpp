#pragma once

#include <functional>
#include <memory>

#include "recon/core/error.hpp"
#include "recon/core/fft.hpp"
#include "recon/geometry/field_of_view.hpp"
#include "recon/projectors/checksums.hpp"
#include "recon/projectors/filtered/kappa_window.hpp"
#include "recon/projectors/filtered/ramp.hpp"
#include "recon/projectors/filtered/stored_detector.hpp"
#include "recon/projectors/filtered/upright.hpp"

namespace recon {

/// These are the rows that each stage works on, so that the filtered ones have the same bits in any crop.
struct RowBand {
  Range stored;     ///< These are rows of the stored detector.
  Range lines;      ///< These are filtered: rows of the upright detector, or the kappa lines of a helix.
  Range upright;    ///< These are resampled.
  Range corrected;  ///< These and the raw ones are rows of the real detector.
  Range raw;
};

/// A specification tells a device all about a filtered back-projection but its pixels. An analytic method is
/// a way to make one.
struct FbpSpec {
  ImageSize detector;
  VolumeGrid grid;
  VolumeMask mask;
  UprightDetector upright;
  std::shared_ptr<const KappaWindow> helix;  ///< Without this, the upright rows are filtered.
  StoredDetector stored;
  std::vector<float> spectrum;
  /// Gives the angle that a view stands for, times the ray's share of its line. The fan angle is counted from
  /// the ray through the axis, in radians, towards higher columns.
  std::function<double(Index view, double fan_angle)> ray_weight;
  bool uniform_weights = false;  ///< The weight is then the same for all rays of a view.
  fft::Plan<float> fft{fft_length()};

  [[nodiscard]] Index views() const { return std::ssize(upright.views()); }
  [[nodiscard]] Index fft_length() const { return 2 * (std::ssize(spectrum) - 1); }
  [[nodiscard]] Index line_count() const { return helix ? std::ssize(helix->lines) : upright.size().rows; }
  [[nodiscard]] Index checksum_count() const { return kRowStages * std::max(detector.rows, line_count()); }
  /// Says whether the filtered lines go into the store as they are, or through stored_value().
  [[nodiscard]] bool stores_lines() const { return !helix && stored.warps().empty(); }
  /// `window` is a device's copy of the helix's pixels.
  [[nodiscard]] LineMap line_map(const WindowPixel* window) const {
    return {window, static_cast<int>(helix ? helix->size.rows : upright.size().rows),
            !stored.warps().empty()};
  }

  [[nodiscard]] RowBand band_for(Range slices) const;
  /// Gives the views that add to these slices. The range is never empty.
  [[nodiscard]] Range views_for(Range slices) const;
  /// Filtering a view takes so many of its neighbours on each side.
  [[nodiscard]] Index neighbours() const { return helix ? 1 : 0; }
  [[nodiscard]] Range with_neighbours(Range some) const {
    return some.widened(neighbours()).clamped(views());
  }

  /// Gives, for each upright column of a view, every factor of the sum that depends on neither row nor voxel.
  void column_weights(Index view, std::span<float> out) const;
};

}  // namespace recon
