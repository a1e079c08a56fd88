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

/// Gives a view's values along rays from its source. `read` gives some of its rows.
void sample_rays(const Geometry& geometry, Index view, std::span<const Vec3> directions,
                 const std::function<std::vector<float>(Range)>& read, std::span<float> out);

/// Fills rows of one detector's view from another's.
void resample_view(const Geometry& from, const Geometry& to, Index view, Range rows,
                   const std::function<std::vector<float>(Range)>& read, std::span<float> out);

/// Gives the scan as flat_within() would have recorded it. It can be read if the given one is corrected.
Scan on_flat_detector(const Scan& scan);

}  // namespace recon
