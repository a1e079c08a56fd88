#include "io/scan/describe_geometry.hpp"

#include "io/scan/file_pattern.hpp"
#include "io/text/view_tables.hpp"

namespace recon::io {
namespace {

std::vector<double> angles_of(GeometrySettings& g, const std::filesystem::path& folder,
                              std::optional<Index> images) {
  std::vector<double> angles;
  if (g.angle_step_deg) {
    const double first = g.first_angle_deg.emplace(g.first_angle_deg.value_or(0));
    for (Index n = 0; n < images.value_or(0); ++n)
      angles.push_back(first + static_cast<double>(n) * *g.angle_step_deg);
    return angles;
  }
  angles =
      g.angles_file ? read_angles_deg(resolve_path(folder, *g.angles_file)) : g.angles_deg.value_or(angles);
  const std::string what = fmt::format("angles in {}", g.angles_file.value_or("geometry.angles_deg"));
  if (images) require_one_per_image(what, angles.size(), *images);
  return angles;
}

DescribedGeometry circular(ScanSettings& settings, ImageSize size, std::optional<Index> images) {
  GeometrySettings& g = settings.geometry;
  const auto with_default = [](std::optional<OrAuto<double>>& setting, double fallback) {
    if (!setting || setting->automatic) setting = OrAuto{fallback, setting.has_value()};
  };
  with_default(g.axis_column_px, static_cast<double>(size.columns - 1) / 2);
  with_default(g.axis_tilt_deg, 0);
  g.central_row_px = g.central_row_px.value_or(static_cast<double>(size.rows - 1) / 2);
  const CircularScan scan = circle_of(g);
  return {circular_geometry(scan, size, angles_of(g, settings.folder, images)),
          {.center = {}, .radius_mm = scan.source_to_axis_mm}};
}

/// A view may be skipped because its numbers are wrong. It repeats a kept one, so that it neither fails nor
/// bends the fit of the axis, and the others keep their indices.
void blank_out_skipped(std::vector<ViewNumbers>& rows, const std::vector<Index>& skipped) {
  Index kept = 0;
  while (kept + 1 < std::ssize(rows) && std::ranges::count(skipped, kept) > 0) ++kept;
  for (const Index view : skipped) {
    if (view < std::ssize(rows)) rows[view] = rows[kept];
  }
}

DescribedGeometry per_view(ScanSettings& settings, ImageSize size, std::optional<Index> images) {
  GeometrySettings& g = settings.geometry;
  const std::filesystem::path file =
      resolve_path(settings.folder, g.vectors_file.value_or(g.matrices_file.value_or("")));
  std::vector<ViewNumbers> rows = read_view_numbers(file);
  if (images) require_one_per_image(fmt::format("views in {}", file.string()), rows.size(), *images);
  blank_out_skipped(rows, settings.projections.skip_views);
  DescribedGeometry described;
  try {
    described.geometry =
        g.vectors_file ? geometry_from_vectors(rows, size) : geometry_from_matrices(rows, size);
    described.orbit = fit_orbit(described.geometry);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
  const ScanDistances distances = mean_distances(described.geometry, described.orbit);
  g.source_to_axis_mm = distances.source_to_axis_mm;
  g.source_to_detector_mm = distances.source_to_detector_mm;
  g.pixel_mm = distances.pixel_mm;
  return described;
}

}  // namespace

CircularScan circle_of(const GeometrySettings& g) {
  return {.source_to_axis_mm = g.source_to_axis_mm.value_or(0),
          .source_to_detector_mm = g.source_to_detector_mm.value_or(0),
          .pixel_mm = g.pixel_mm.value_or(std::array<double, 2>{}),
          .axis_column_px = g.axis_column_px.value_or(OrAuto<double>{}).value,
          .central_row_px = g.central_row_px.value_or(0),
          .axis_tilt_deg = g.axis_tilt_deg.value_or(OrAuto<double>{}).value,
          .detector_slant_deg = g.detector_slant_deg.value_or(0),
          .detector_lean_deg = g.detector_lean_deg.value_or(0)};
}

DescribedGeometry describe_geometry(ScanSettings& settings, ImageSize size, std::optional<Index> images) {
  DescribedGeometry described =
      settings.geometry.per_view() ? per_view(settings, size, images) : circular(settings, size, images);
  const auto [columns, rows] = settings.geometry.detector_shift_px.value;
  described.geometry.shift_image(columns, rows);
  if (const auto& name = settings.geometry.shifts_file; name && images) {
    const auto shifts = read_shifts_px(resolve_path(settings.folder, *name));
    require_one_per_image(fmt::format("shifts in {}", *name), shifts.size(), *images);
    for (std::size_t view = 0; view < shifts.size(); ++view)
      described.geometry.views[view].shift_image(shifts[view][0], shifts[view][1]);
  }
  return described;
}

void require_one_per_image(std::string_view what, std::size_t count, Index images) {
  if (std::cmp_equal(count, images)) return;
  throw InputError("there are {} {}, but {} images. Each image needs one, skipped ones too", count, what,
                   images);
}

}  // namespace recon::io
