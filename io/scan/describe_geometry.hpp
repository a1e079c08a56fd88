#pragma once

#include <numeric>

#include "io/scan/settings.hpp"
#include "io/text/tables/row_order.hpp"

namespace recon::io {

/// As projections.files, this makes a scan that is only a geometry.
inline constexpr std::string_view kNoFiles = "none";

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
/// the defaults in `settings.geometry`, or for per-view geometry the fitted distances and pitch. An arc
/// becomes a step, and a pixel's size at the axis the pitch. "auto" counts as the default. `images` is empty
/// if they are absent; then the angles or the per-view file must give the count. `placement` is what the
/// first image's header says of its pixels. A table's rows may name the `files`.
DescribedGeometry describe_geometry(ScanSettings& settings, ImageSize size, std::optional<Index> images,
                                    const std::optional<VolumeGrid>& placement = {}, ImageFiles files = {},
                                    ViewTables* tables = nullptr);

/// A round number of steps has one more image if the last is at the end of the arc.
inline bool seems_closed(Index views) { return views % 10 == 1; }

/// Returns the angles of so many views as the settings give them, before any reversal. A list or a table is
/// returned whatever its length. It turns an arc into a step, if the number of views is known.
std::vector<double> stated_angles(ScanSettings& settings, Index views, ImageFiles files, ViewTables& tables);

/// Gives the same geometry without piercing_column_px, in settings whose defaults have been filled in.
void fold_piercing_into_slant(GeometrySettings& g);

/// The settings' defaults must have been filled in.
CircularScan circle_of(GeometrySettings g, ImageSize size);

/// Returns a sentence to follow a message, if a key would make the `expected` number of views of the images
/// that were `found`. `rows` is the height of a stored image.
std::string hint_at_layout(Index expected, Index found, Index rows, const ProjectionSettings& p);

/// Returns how many of a table's items go with each view.
Index items_per_view(Index items, Index views, const ProjectionSettings& p);

[[noreturn]] void throw_table_misfit(Index items, std::string_view what, Index views,
                                     const ProjectionSettings& p, Index rows);

/// Leaves an item for each view, or throws InputError. A table may have one for each frame instead. With
/// projections.count, either may lack the closing view; if the table lacks it, its last item is repeated and
/// false is returned. `rows` is as for hint_at_layout().
template <class Item>
bool fit_to_images(std::vector<Item>& table, std::string_view what, Index images, const ProjectionSettings& p,
                   Index rows = 0) {
  const Index frames = items_per_view(std::ssize(table), images, p);
  const Index items = std::ssize(table) / frames;
  if (items != images && (std::abs(items - images) > 1 || std::min(items, images) != p.count)) {
    throw_table_misfit(std::ssize(table), what, images, p, rows);
  }
  for (Index view = 0; frames > 1 && view < items; ++view) {
    const auto own = std::span(table).subspan(view * frames, frames);
    if constexpr (std::is_arithmetic_v<Item>) {
      table[view] = std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(frames);
    } else {
      table[view] = own[frames / 2];
    }
  }
  table.resize(items);
  table.resize(images, Item(table.back()));
  return items >= images;
}

}  // namespace recon::io
