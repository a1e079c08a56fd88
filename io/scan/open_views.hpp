#pragma once

#include "io/images/image_series.hpp"
#include "io/scan/open_scan.hpp"

namespace recon::io {

/// Makes the scan's stored projections of these files, with one image for each view. It puts the files in
/// order, turns sinograms into views, and averages the frames of each angle. What it learns from the names
/// goes into the scan's settings, which then open to the same views.
void open_views(OpenScan& scan, std::vector<std::filesystem::path> files, const ImageOpener& open);

}  // namespace recon::io
