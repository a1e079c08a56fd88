#pragma once

// A sweep reconstructs one slice over a range of values of one geometry setting.

#include <functional>

#include "app/core/setup/resolve.hpp"

namespace recon::app {

struct Sweep {
  static constexpr Index kMostSteps = 1001;

  std::string key;  ///< This is a key of [geometry], without the section's name.
  double first = 0;
  double step = 1;
  Index count = 1;

  /// Parses "geometry.KEY=FIRST:LAST:STEP". Throws InputError for any other text.
  static Sweep parse(std::string_view text);
  static Sweep over(std::string_view key, double first, double last, double step);
  /// Returns a range round the scan's own value that is likely to show a difference.
  static Sweep around(const io::OpenScan& scan, std::string_view key);

  [[nodiscard]] double value(Index n) const;
};

/// Returns the numeric keys that apply to the form in which this geometry is given.
std::vector<const io::Key*> sweepable_keys(const io::GeometrySettings& geometry);

/// Returns the key's value as a scan file would hold it, with the swept number put in. The two numbers of the
/// pixel size keep their ratio. For the detector shift, the component across the axis is swept.
io::Json swept_value(const io::OpenScan& scan, std::string_view key, double value);

struct SweptSlice {
  Index step = 0;
  std::vector<float> voxels;
  double sharpness = 0;
};

/// Reconstructs one z slice for each value, by the scan's own method. All have the same voxels and mask, and
/// the one nearest to the scan's own value gives the warnings. For speed, pass a scan that caches its rows.
/// Throws InputError, naming the value, if a slice cannot be reconstructed.
void run_sweep(const Sweep& sweep, const Resolved& resolved, Index slice, const Context& context,
               const std::function<void(SweptSlice)>& deliver);

}  // namespace recon::app
