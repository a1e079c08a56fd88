#pragma once

#include "io/scan/names/named_series.hpp"
#include "io/scan/settings.hpp"

namespace recon::io {

/// This is the number in the files' names that is most like an angle.
struct NamedAngles {
  std::size_t field = 0;
  std::vector<double> degrees;  ///< Each file has one.
  double precision = 1;
  bool certain = false;  ///< Otherwise it may as well be a time or a position.
};

std::optional<NamedAngles> angles_in_names(const NamedSeries& series);

/// Looks at the names of the projections' files, and returns whether they are certain to hold the angles.
bool names_hold_angles(const ScanSettings& settings);

/// Gives settings that have no angles, or only an arc, those that are certain in the names. The series has
/// `files_per_view` files in a row for each view.
void take_angles_from_names(const NamedSeries& series, Index files_per_view, GeometrySettings& g);

/// Reorders the views so that the angles in their names agree with the `stated` ones, which are `even` if a
/// step gave them. Throws InputError if the names hold angles that fit in no order.
void order_by_angles(NamedSeries& series, Index files_per_view, std::span<const double> stated, bool even);

}  // namespace recon::io
