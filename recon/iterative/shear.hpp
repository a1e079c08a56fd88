#pragma once

#include "recon/core/site.hpp"
#include "recon/iterative/loading_steps.hpp"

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
  [[nodiscard]] std::shared_ptr<float> applied(const Site& site, std::shared_ptr<float> image) const;

 private:
  Geometry geometry_;
  std::vector<int> first_columns_;
  Index given_columns_ = 0;
  std::vector<steps::RowShift> shifts_;  // It is empty if no row is shifted.
};

}  // namespace recon
