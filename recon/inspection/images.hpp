#pragma once

// This is the part of the inspection that needs no distances and no axis.

#include "recon/inspection/finding.hpp"
#include "recon/inspection/lying_axis.hpp"
#include "recon/projections/mends.hpp"

namespace recon {

struct ImageInspection {
  /// If there is a border, or a view without beam, the rest is not filled in. The caller must leave those
  /// out, and inspect what remains.
  Crop border;
  std::vector<Index> without_beam;

  Mends mends;
  std::optional<double> white_level;  ///< It is measured if the scan has neither it nor a flat.
  std::vector<Index> stray_views;
  std::vector<Index> doubled_views;
  LyingSign lying_sign = LyingSign::none;
  /// The pixels are not what the scan says, unless the axis does lie.
  std::optional<Contradiction> if_upright;
  Findings findings;
};

/// Throws Contradiction if the pixels are not what the scan says. Without `with_drift`, all views are scaled
/// alike. The result depends on the images and their angles alone.
ImageInspection inspect_images(const Acquisition& scan, bool with_drift, const Context& context);

Index inspect_images_bytes(const Acquisition& scan);

}  // namespace recon
