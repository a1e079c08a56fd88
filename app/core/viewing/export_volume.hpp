#pragma once

#include <functional>
#include <stop_token>

#include "io/images/image_file.hpp"
#include "io/volumes/output_settings.hpp"

namespace recon::app {

struct ExportRequest {
  std::filesystem::path output;
  std::array<Range, 3> voxels;
  io::OutputSettings settings;
  std::vector<std::filesystem::path> inputs;  ///< These files are never replaced.
  bool replace = false;                       ///< This allows replacing other files of the output's name.
};

/// Throws InputError unless the voxels lie within the grid.
VolumeGrid part_of(const VolumeGrid& whole, const std::array<Range, 3>& voxels);

/// Copies part of a volume to a file of any format, a slice at a time. It keeps its place in space and the
/// record of how it was made, so the whole of a volume of recon's, uncompressed, is the same file again.
Warnings export_volume(const io::ImageFile& volume, const ExportRequest& request, const std::stop_token& stop,
                       const std::function<void(double)>& progress);

}  // namespace recon::app
