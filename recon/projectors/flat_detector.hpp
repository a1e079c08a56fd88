#pragma once

// The projectors of the iterative methods know only flat detectors. These functions stand one in for a curved
// detector, with the pitch that the curved one has where the two touch. A flat detector stays as it is.

#include "recon/projections/scan.hpp"
#include "recon/projectors/filtered/row_math.hpp"

namespace recon {

/// Gives the flat detector whose rays have all been measured. The geometry must stand upright.
Geometry flat_within(Geometry geometry);
/// Gives the flat detector that takes in all rays.
Geometry flat_around(Geometry geometry);

/// This gives some rows of a view, at the site that goes with it.
using RowReader = std::function<std::shared_ptr<float>(Range rows)>;

/// Lets a reader give rows that are the host's.
inline std::shared_ptr<float> shared_floats(std::vector<float> values) {
  const auto owner = std::make_shared<std::vector<float>>(std::move(values));
  return {owner, owner->data()};
}

/// Gives a view's values along rays from its source.
void sample_rays(const Geometry& geometry, Index view, std::span<const Vec3> directions,
                 const RowReader& read, std::span<float> out, const Site& site = {});

/// Fills rows of one detector's view from another's.
void resample_view(const Geometry& from, const Geometry& to, Index view, Range rows, const RowReader& read,
                   std::span<float> out, const Site& site = {});

/// Gives the scan as flat_within() would have recorded it. It can be read if the given one is corrected.
Scan on_flat_detector(const Scan& scan);

}  // namespace recon
