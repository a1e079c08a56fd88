#pragma once

#include "recon/geometry/geometry.hpp"

namespace recon {

/// The projectors are far quicker if the detector's columns run along z. Those of a detector that is tilted
/// in its own plane do so once each row has been shifted along itself. Any other detector stays as it is.
class Shear {
 public:
  Shear() = default;
  Shear(Geometry given, const VolumeGrid& grid);

  /// This is wide enough for all of the shifted rows.
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  /// Each row's pixels start at such a column of it.
  [[nodiscard]] const std::vector<int>& first_columns() const { return first_columns_; }

  /// Returns a view with its rows shifted, and zeros beside them.
  [[nodiscard]] std::vector<float> applied(std::vector<float> image) const;

 private:
  Geometry geometry_;
  std::vector<int> first_columns_;
  /// A row's new pixels lie this share of a pixel beyond its given ones. It is empty if no row is shifted.
  std::vector<float> remainders_;
};

}  // namespace recon
