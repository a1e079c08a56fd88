#pragma once

// One slice, reconstructed over a range of one setting of the geometry.

#include <functional>

#include "app/core/setup/resolve.hpp"

namespace recon::app {

struct Sweep {
  static constexpr Index kMostSteps = 1001;

  std::string key;  ///< of [geometry], without the section
  double first = 0;
  double step = 1;
  Index count = 1;

  /// From "geometry.KEY=FIRST:LAST:STEP". Throws InputError if that is not what it is.
  static Sweep parse(std::string_view text);
  static Sweep over(std::string_view key, double first, double last, double step);
  /// A range round the scan's own value that is likely to show a difference.
  static Sweep around(const io::OpenScan& scan, std::string_view key);

  [[nodiscard]] double value(Index n) const;
};

/// Those that hold numbers, and that the scan's way of giving its geometry has.
std::vector<const io::Key*> sweepable_keys(const io::GeometrySettings& geometry);

/// The key's value in a scan file, with the swept number in its place: both numbers of the pixel's size keep
/// their ratio, and of the shift it is the one across the axis.
io::Json swept_value(const io::OpenScan& scan, std::string_view key, double value);

struct SweptSlice {
  Index step = 0;
  std::vector<float> voxels;
  double sharpness = 0;
};

/// Reconstructs one slice along the volume's z, by the scan's own method. Each has the same voxels and mask,
/// and the one nearest to the scan's own value gives the warnings. The scan should keep its rows. Throws
/// InputError, naming the value, if one cannot be reconstructed.
void run_sweep(const Sweep& sweep, const Resolved& resolved, Index slice, const Context& context,
               const std::function<void(SweptSlice)>& deliver);

}  // namespace recon::app
