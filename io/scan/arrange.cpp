#include "io/scan/arrange.hpp"

#include <set>

#include "io/scan/file_pattern.hpp"
#include "io/text/tables/view_tables.hpp"
#include "recon/projections/arranged_source.hpp"

namespace recon::io {
namespace {

std::vector<Index> kept_views(const ProjectionSettings& p, Index views) {
  const std::set<Index> skipped(p.skip_views.begin(), p.skip_views.end());
  if (!skipped.empty() && *skipped.rbegin() >= views) {
    throw InputError("projections.skip_views has {}, but the views are numbered from 0 to {}",
                     *skipped.rbegin(), views - 1);
  }
  std::vector<Index> kept;
  for (Index view = 0; view < views; view += p.view_stride) {
    if (!skipped.contains(view)) kept.push_back(view);
  }
  if (kept.empty()) throw InputError("projections.skip_views leaves no view");
  return kept;
}

std::vector<double> exposures_of(OpenScan& scan) {
  const ProjectionSettings& p = scan.settings.projections;
  if ((!p.exposure_file && !p.exposures) || p.exposure_use == Use::ignored) return {};
  if (p.exposure_file && !scan.tables.exposures)
    scan.tables.exposures =
        read_exposures(resolve_path(scan.settings.folder, *p.exposure_file), scan.view_files);
  std::vector<double> exposures =
      (p.exposures ? p.exposures : scan.tables.exposures).value_or(std::vector<double>{});
  fit_to_images(exposures, fmt::format("exposures in {}", p.exposure_file.value_or("projections.exposures")),
                scan.views, p);
  return exposures;
}

/// A detector that is one pixel high, or wide, is binned along its length alone.
void bin(Acquisition& acquisition, Index factor) {
  if (factor == 1) return;
  const ImageSize size = acquisition.geometry.size;
  const auto along = [&](Index pixels) {
    if (pixels > 1 && factor > pixels / 2) {
      throw InputError("projections.bin is {}, but the images have only {} x {} pixels", factor, size.columns,
                       size.rows);
    }
    return std::min(factor, pixels);
  };
  acquisition.bin({along(size.columns), along(size.rows)});
}

}  // namespace

void arrange(OpenScan& scan) {
  ProjectionSettings& p = scan.settings.projections;
  const Crop crop{p.crop_px[0], p.crop_px[1], p.crop_px[2], p.crop_px[3]};
  if (const ImageSize left = crop.applied_to(scan.size); left.columns < 1 || left.rows < 1) {
    throw InputError(
        "projections.crop_px leaves nothing of {} x {} pixels. It says how many to drop at each edge",
        scan.size.columns, scan.size.rows);
  }
  std::vector<Index>& kept = scan.kept_views = kept_views(p, scan.views);
  auto [geometry, orbit, lacks_closing_view] =
      describe_geometry(scan.settings, scan.size, scan.views, scan.placement, scan.view_files, &scan.tables);
  if (lacks_closing_view && kept.size() > 1) std::erase(kept, scan.views - 1);
  geometry.crop(crop);

  Acquisition& acquisition = scan.acquisition = scan.stored;
  acquisition.geometry = std::move(geometry);
  acquisition.orbit = orbit;
  for (auto* images : acquisition.sources()) {
    if (*images) *images = std::make_shared<ArrangedSource>(*images, p.orientation(), crop);
  }
  acquisition.values = p.values;
  acquisition.white_level = p.white_level;
  acquisition.exposure = exposures_of(scan);
  for (Index view = 0; !p.flat_after.empty() && view < scan.views; ++view)
    acquisition.moments.push_back(static_cast<double>(view) /
                                  static_cast<double>(std::max<Index>(scan.views - 1, 1)));
  acquisition.keep_views(kept);
  if (p.min_is_white == Use::applied) acquisition.invert_negatives();
  if (!p.min_is_white && p.values == Values::intensity && acquisition.has_negatives())
    p.min_is_white = Use::automatic;
  scan.unmended = acquisition;
  acquisition = mended(std::move(acquisition), scan.mends);
  bin(acquisition, p.bin);
  scan.upright_turn = acquisition.stand_upright();
  if (!acquisition.projections->info().sequential) return;
  acquisition.reopen = [settings = scan.settings, mends = scan.mends] {
    return with_mends(open_scan(settings), mends).acquisition.projections;
  };
}

OpenScan with_images_turned(OpenScan scan, Index angle_deg) {
  ProjectionSettings& p = scan.settings.projections;
  p.rotate_deg = (p.rotate_deg + angle_deg) % 360;
  p.crop_px = {};
  scan.size = p.orientation().applied_to(scan.stored.projections->info().size);
  GeometrySettings& g = scan.settings.geometry;
  if (scan.left_open.axis_column) g.axis_column_px.reset();
  if (scan.left_open.central_row) g.central_row_px.reset();
  arrange(scan);
  return scan;
}

OpenScan with_mends(OpenScan scan, Mends mends) {
  scan.mends = std::move(mends);
  arrange(scan);
  return scan;
}

}  // namespace recon::io
