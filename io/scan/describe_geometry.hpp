#pragma once

#include "io/scan/settings.hpp"

namespace recon::io {

struct DescribedGeometry {
  ScanGeometry geometry;
  Orbit orbit;
};

/// The geometry that the settings describe, for all views and the whole, turned image. Fills in the defaults
/// in `settings.geometry`; for per-view geometry, the fitted distances and pitch. "auto" counts as the
/// default. `images` is empty if they are absent; then the angles or the per-view file must give the count.
DescribedGeometry describe_geometry(ScanSettings& settings, ImageSize size, std::optional<Index> images);

/// Of settings whose defaults have been filled in.
CircularScan circle_of(const GeometrySettings& g);

/// Throws InputError unless something that there must be one of for each image has that count.
void require_one_per_image(std::string_view what, std::size_t count, Index images);

}  // namespace recon::io
