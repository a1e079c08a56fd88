#pragma once

#include "app/core/viewing/export_volume.hpp"

namespace recon::gui {

/// Writes the surface around all voxels above `threshold` as a binary STL, in millimetres and in the volume's
/// place. It is closed where the sample leaves the part. Holds a few slices at a time.
void export_surface(const io::ImageFile& volume, const app::ExportRequest& request, double threshold,
                    const std::stop_token& stop, const std::function<void(double)>& progress);

}  // namespace recon::gui
