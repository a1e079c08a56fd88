#pragma once

#include <vector>

#include "recon/geometry/orientation.hpp"
#include "recon/projectors/filtered/camera.hpp"
#include "recon/projectors/filtered/kappa_math.hpp"

namespace recon {

/// These are the tables for filtering a helix. The window is a virtual detector with the columns of the
/// upright one, and with rows of its own.
struct KappaWindow {
  std::vector<KappaLine> lines;
  Range upright_rows;  ///< The lines read these.
  ImageSize size;
  std::vector<WindowPixel> pixels;
  std::vector<float> per_radian;  ///< Each view has one, as in HelixViews.

  Vec3 axis;
  std::vector<double>
      heights_mm;       ///< Each source lies this far along the axis. They only rise, or only fall.
  double reach_mm = 0;  ///< A view adds nothing to a kept voxel that is further along the axis.

  [[nodiscard]] Index table_bytes() const {
    return std::ssize(lines) * Index{sizeof(KappaLine)} + size.pixels() * Index{sizeof(WindowPixel)};
  }
};

}  // namespace recon
