#pragma once

#include <vector>

#include "recon/core/site.hpp"

namespace recon {

/// This maps one axis of the real detector to the detector on which the iterations work.
struct Rebinning {
  Range real;
  Index merge = 1;  ///< This many pixels make one. Those left over at the end are dropped.
  Index split = 1;  ///< Alternatively, each pixel is interpolated into this many parts.
  Range read;       ///< These pixels are read. Averaging needs some beyond the real ones.
  /// A voxel is so many real pixels wide in each of the problem's views. It is empty if none is averaged.
  std::vector<double> voxel_widths;
  /// The new pixels of each view are moved by this share of one. It is empty if none are.
  std::vector<double> shifts;

  Rebinning() = default;
  /// A new pixel is to stand for about `pixels_a_voxel` of the `used` ones. The detector has `pixels` in all.
  Rebinning(Range used, Index pixels, double pixels_a_voxel, std::vector<double> widths);

  [[nodiscard]] Index count() const { return real.size() / merge * split; }
  [[nodiscard]] double scale() const { return static_cast<double>(merge) / static_cast<double>(split); }

  /// Rebins an image down its columns, or else along its rows. It has so many `lines` of the pixels that are
  /// read.
  [[nodiscard]] std::shared_ptr<float> applied(const Site& site, std::shared_ptr<float> image, Index view,
                                               Index lines, bool down) const;
};

}  // namespace recon
