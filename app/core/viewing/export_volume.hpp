#pragma once

#include <functional>
#include <stop_token>

#include "io/images/image_file.hpp"

namespace recon::app {

struct ExportRequest {
  std::filesystem::path output;  ///< replaced if it exists
  std::array<Range, 3> voxels;
  bool compress = false;
};

/// Copies part of a volume to an NRRD, a slice at a time. It keeps its place in space and the record of how
/// it was made, so the whole of a volume of recon's, uncompressed, is the same file again.
void export_volume(const io::ImageFile& volume, const ExportRequest& request, const std::stop_token& stop,
                   const std::function<void(double)>& progress);

}  // namespace recon::app
