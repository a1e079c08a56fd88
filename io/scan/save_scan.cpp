#include "io/scan/save_scan.hpp"

#include <fmt/ranges.h>

#include "io/scan/describe_geometry.hpp"
#include "io/scan/edit_scan_file.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scanners/rtk_xml.hpp"
#include "io/system/pending_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

/// Drops what open_scan() has fitted to per-view geometry, since a scan file may not hold both. What was left
/// open stays so, or it would no longer be measured.
ScanSettings without_fitted(const OpenScan& scan) {
  ScanSettings settings = scan.settings;
  GeometrySettings& g = settings.geometry;
  if (scan.left_open.axis_column) g.axis_column_px.reset();
  if (scan.left_open.axis_tilt) g.axis_tilt_deg.reset();
  if (scan.left_open.central_row) g.central_row_px.reset();
  if (g.per_view()) g.source_to_axis_mm = g.source_to_detector_mm = std::nullopt;
  if (g.per_view() && !(g.rtk_file && scan.has_images())) g.pixel_mm.reset();
  return settings;
}

std::string vectors_text(const Geometry& geometry) {
  std::string text =
      fmt::format("# ASTRA cone_vec, in mm, for the images as they are stored: {} rows of {} columns\n",
                  geometry.size.rows, geometry.size.columns);
  for (const View& view : geometry.views) text += fmt::format("{}\n", fmt::join(numbers_of(view), " "));
  return text;
}

}  // namespace

DescribedGeometry stored_geometry(const OpenScan& scan) {
  ScanSettings settings = scan.settings;
  const GeometrySettings& g = settings.geometry;
  const auto is_open = [](const std::optional<OrAuto<double>>& setting) {
    return setting && setting->automatic;
  };
  if (is_open(g.axis_column_px) || is_open(g.axis_tilt_deg) || is_open(g.axis_lean_deg) ||
      is_open(g.feed_per_turn_mm) || g.detector_shift_px.automatic || g.direction == Turning::automatic ||
      g.shift_scale_is_open())
    throw InputError(
        "some of the geometry is \"auto\", and only a scan file can hold that. Use recon calibrate -o, which "
        "measures it");
  if (scan.views == 0 || scan.size.pixels() == 0)
    throw InputError(
        "the number and size of the images are unknown. Give projections.count and "
        "projections.image_size_px");
  DescribedGeometry described =
      describe_geometry(settings, scan.size, scan.views, scan.placement, scan.view_files);
  if (described.lacks_closing_view) described.geometry.views.pop_back();
  Orientation back = settings.projections.orientation();
  if (back.transpose) std::swap(back.flip_columns, back.flip_rows);
  described.geometry.reorient(back);
  return described;
}

void require_scan_name(const fs::path& target) {
  if (std::ranges::count(std::array{".toml", ".xml", ".geom", ".txt"}, extension_of(target)) == 0) {
    throw InputError(
        "cannot write {}: the name must end in .toml for a scan file, .xml for RTK's geometry, or .geom or "
        ".txt for ASTRA's vectors",
        target.string());
  }
}

bool is_own_scan_file(const ScanSettings& settings, const fs::path& target) {
  std::error_code absent;
  return settings.format.empty() && extension_of(target) == ".toml" &&
         equivalent(settings.file, target, absent);
}

void refuse_saving_over_inputs(const OpenScan& scan, const fs::path& target) {
  refuse_overwriting(target, std::span(scan.files).subspan(is_own_scan_file(scan.settings, target) ? 1 : 0));
}

std::string saved_settings_text(ScanSettings settings, const fs::path& target) {
  const fs::path folder = fs::absolute(target).parent_path();
  if (std::error_code absent; !equivalent(folder, settings.folder / ".", absent))
    move_to_folder(settings, folder);
  return is_own_scan_file(settings, target) ? edited_scan_file(target, settings) : scan_file_text(settings);
}

std::string saved_scan_text(const OpenScan& scan, const fs::path& target) {
  if (extension_of(target) == ".toml") return saved_settings_text(without_fitted(scan), target);
  const DescribedGeometry stored = stored_geometry(scan);
  if (stored.geometry.beam == Beam::parallel || stored.geometry.is_curved())
    throw InputError("cannot write {}: only a .toml file can hold a parallel beam or a curved detector",
                     target.string());
  return extension_of(target) == ".xml" ? rtk_xml_text(stored.geometry, stored.orbit, scan.placement)
                                        : vectors_text(stored.geometry);
}

}  // namespace recon::io
