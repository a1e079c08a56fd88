#pragma once

#include "io/scan/names/named_series.hpp"
#include "io/scan/settings.hpp"

namespace recon::io {

/// Returns how many of the series' `images` were taken at each angle, and puts each view's files in a row.
/// Unless projections.frames_per_view says it, the names must suggest it and the
/// angles agree. Throws InputError, naming that key, if there are two readings.
Index group_frames(NamedSeries& series, Index images, const ScanSettings& settings);

/// Returns whether the count or the angles of the settings call for so many images.
bool expects_images(const NamedSeries& series, Index images, const ScanSettings& settings);

}  // namespace recon::io
