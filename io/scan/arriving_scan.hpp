#pragma once

#include "io/scan/settings.hpp"

namespace recon::io {

/// Describes a scan whose scanner has not yet written all of its images.
struct ArrivingScan {
  /// These settings open as the whole scan will, since the last image stands in for all that are to come.
  ScanSettings padded;
  Index views = 0;          ///< So many have been written whole.
  Index all_views = 0;      ///< The padded scan has so many.
  bool is_counted = false;  ///< The settings state that number. Otherwise a full turn is assumed.

  /// Returns settings that use only the views that are there.
  [[nodiscard]] ScanSettings so_far() const;
};

/// Returns nothing unless the scan has one file for each image, and views are missing from its end. If the
/// settings do not say how many there will be, only a half-written image or `is_growing` shows that.
std::optional<ArrivingScan> find_arriving_scan(const ScanSettings& settings, bool is_growing);

}  // namespace recon::io
