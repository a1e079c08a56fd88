#pragma once

#include "io/scan/open_scan.hpp"
#include "recon/inspection/finding.hpp"
#include "recon/inspection/lying_axis.hpp"
#include "recon/projections/measurement_cache.hpp"

namespace recon::app {

struct InspectedScan {
  io::OpenScan scan;  ///< It is mended. Its settings leave out the dark border and the views without beam.
  Findings findings;
  LyingSign lying_sign = LyingSign::none;
  std::optional<Contradiction> if_upright;  ///< ImageInspection explains it.
  /// This is set if a view does not belong. The scan can still be looked at.
  std::optional<Contradiction> contradiction;
};

/// Inspects the pixels of a scan that has no mends yet. Throws Contradiction if they are not what the
/// settings say. Inspecting the result's settings again gives the same mends.
InspectedScan inspect_images(io::OpenScan scan, MeasurementCache& cache, const Context& context);

/// Lets a scan that is slow to decode keep its views, in memory if there is ample room and otherwise on the
/// context's disk, so that the inspection and the run decode them once between them. It reads no
/// pixels, and a second call changes nothing.
void keep_decoded_views(io::OpenScan& scan, const Context& context);

}  // namespace recon::app
