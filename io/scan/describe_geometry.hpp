#pragma once

#include "io/scan/settings.hpp"
#include "io/text/tables/row_order.hpp"

namespace recon::io {

/// The tables that a scan's settings name are read when they are first needed, and are then kept here.
struct ViewTables {
  std::optional<std::vector<double>> angles_deg;
  std::optional<std::vector<ViewNumbers>> views;
  std::optional<std::vector<Shift>> shifts_px;
  std::optional<std::vector<double>> exposures;
};

struct DescribedGeometry {
  Geometry geometry;
  Orbit orbit;
  bool lacks_closing_view = false;  ///< The last image has no geometry of its own, and must be left out.
};

/// Returns the geometry that the settings describe, for all views and the whole, turned image. It fills in
/// the defaults in `settings.geometry`, or for per-view geometry the fitted distances and pitch. "auto"
/// counts as the default. `images` is empty if they are absent; then the angles or the per-view file must
/// give the count. `placement` is what the first image's header says of its pixels. A table's rows may name
/// the `files`.
DescribedGeometry describe_geometry(ScanSettings& settings, ImageSize size, std::optional<Index> images,
                                    const std::optional<VolumeGrid>& placement = {}, ImageFiles files = {},
                                    ViewTables* tables = nullptr);

/// Gives the same geometry without piercing_column_px, in settings whose defaults have been filled in.
void fold_piercing_into_slant(GeometrySettings& g);

/// The settings' defaults must have been filled in.
CircularScan circle_of(GeometrySettings g);

/// Throws InputError unless there is an item for each image. With projections.count, either may lack the
/// closing view; if the table lacks it, its last item is repeated and false is returned.
template <class Item>
bool fit_to_images(std::vector<Item>& table, std::string_view what, Index images,
                   const ProjectionSettings& p) {
  const Index items = std::ssize(table);
  if (items != images && (std::abs(items - images) > 1 || std::min(items, images) != p.count)) {
    throw InputError("there are {} {}, but {} images. Each image needs one, skipped ones too", items, what,
                     images);
  }
  table.resize(images, Item(table.back()));
  return items >= images;
}

}  // namespace recon::io
