#include "io/scan/describe_geometry.hpp"

#include "io/scan/file_pattern.hpp"
#include "io/scanners/rtk_xml.hpp"
#include "io/text/tables/view_tables.hpp"
#include "recon/core/math.hpp"

namespace recon::io {
namespace {

void turn_arc_into_step(ScanSettings& settings, Index views) {
  GeometrySettings& g = settings.geometry;
  if (!g.arc_deg || views == 0) return;
  const Index steps =
      settings.projections.count.value_or(views > 1 && seems_closed(views) ? views - 1 : views);
  g.angle_step_deg = *g.arc_deg / static_cast<double>(steps);
  g.arc_deg.reset();
  g.direction = g.direction.value_or(Turning::automatic);
}

void magnify_pixel_at_axis(GeometrySettings& g) {
  if (g.is_parallel() && g.pixel_at_axis_mm) g.pixel_mm = std::exchange(g.pixel_at_axis_mm, std::nullopt);
  if (!g.pixel_at_axis_mm || !g.source_to_axis_mm || !g.source_to_detector_mm) return;
  const double magnification = *g.source_to_detector_mm / *g.source_to_axis_mm;
  g.pixel_mm = {(*g.pixel_at_axis_mm)[0] * magnification, (*g.pixel_at_axis_mm)[1] * magnification};
  g.pixel_at_axis_mm.reset();
}

/// The frames of one view may lie on both sides of 360 degrees, and must not be averaged to 180.
void unwrap_within_views(std::vector<double>& angles, Index frames) {
  for (Index n = 0; n < std::ssize(angles); ++n) {
    const double first = angles[n - n % frames];
    angles[n] -= 360 * std::round((angles[n] - first) / 360);
  }
}

Index stored_rows(const ProjectionSettings& p, ImageSize size) {
  return p.orientation().applied_to(size).rows;
}

void check_curve(const CircularScan& scan, ImageSize size) {
  constexpr double kWidestHalfFanDeg = 70;
  const double columns =
      std::max(scan.axis_column_px + 1, static_cast<double>(size.columns) - scan.axis_column_px);
  const double half_fan_deg = degrees(columns * scan.pixel_mm[0] / scan.source_to_detector_mm);
  if (scan.shape == DetectorShape::flat || half_fan_deg <= kWidestHalfFanDeg) return;
  throw InputError(
      "the curved detector would reach {:.0f} degrees from the axis, and the most is {}. Check that "
      "geometry.pixel_mm and source_to_detector_mm are in millimetres",
      half_fan_deg, kWidestHalfFanDeg);
}

DescribedGeometry circular(ScanSettings& settings, ImageSize size, std::optional<Index> images,
                           ImageFiles files, ViewTables& tables) {
  GeometrySettings& g = settings.geometry;
  const auto with_default = [](std::optional<OrAuto<double>>& setting, double fallback) {
    if (!setting || setting->automatic) setting = OrAuto{fallback, setting.has_value()};
  };
  with_default(g.axis_column_px, g.axis_fallback_px.value_or(static_cast<double>(size.columns - 1) / 2));
  with_default(g.axis_tilt_deg, 0);
  g.central_row_px = g.central_row_px.value_or(static_cast<double>(size.rows - 1) / 2);
  magnify_pixel_at_axis(g);
  const CircularScan scan = circle_of(g, size);
  check_curve(scan, size);
  const ProjectionSettings& p = settings.projections;
  std::vector<double> angles = stated_angles(settings, images.value_or(0), files, tables);
  unwrap_within_views(angles, items_per_view(std::ssize(angles), images.value_or(0), p));
  const std::string what = fmt::format("angles in {}", g.angles_file.value_or("geometry.angles_deg"));
  const bool whole = !images || fit_to_images(angles, what, *images, p, stored_rows(p, size));
  // The other direction then gives the mirror image, which fits the projections just as well.
  if (g.direction == Turning::automatic && g.is_parallel() && !g.axis_lean_deg) g.direction = Turning::given;
  if (g.direction == Turning::reversed) std::ranges::transform(angles, angles.begin(), std::negate{});
  return {circular_geometry(scan, size, angles), orbit_of(scan), !whole};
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

/// RTK's detector coordinates are those of the images' header, unless a pitch is given that differs from it.
std::vector<ViewNumbers> rtk_views(const std::filesystem::path& file, const ScanSettings& settings,
                                   ImageSize size, const std::optional<VolumeGrid>& placement) {
  const Orientation turn = settings.projections.orientation();
  const ImageSize stored = turn.applied_to(size);
  const std::vector<View> frames = read_rtk_xml(file);
  auto pitch = settings.geometry.pixel_mm;
  if (pitch && turn.transpose) std::ranges::reverse(*pitch);
  if (!pitch && !placement && size.pixels() > 1)
    throw InputError("geometry.pixel_mm is missing: neither RTK's XML nor these images state the pitch");
  const View pixels = rtk_pixels(placement, pitch);
  Geometry geometry{stored, {}};
  for (const View& frame : frames) geometry.views.push_back(place_pixels(pixels, frame));
  geometry.reorient(turn);
  std::vector<ViewNumbers> rows;
  std::ranges::transform(geometry.views, std::back_inserter(rows), numbers_of);
  return rows;
}

/// A scan that is only a geometry may have no axis, and can still be projected. It gets one that suits its
/// first view.
Orbit orbit_for(const Geometry& geometry, const ProjectionSettings& p) {
  try {
    return fit_orbit(geometry);
  } catch (const InputError&) {
    if (p.files.pattern != kNoFiles) throw;
    const View& first = geometry.views.front();
    const Vec3 half_way = 0.5 * (first.center - first.source);
    return {first.source + half_way, unit(flattened(-first.row_step, unit(half_way))), norm(half_way)};
  }
}

DescribedGeometry per_view(ScanSettings& settings, ImageSize size, std::optional<Index> images,
                           const std::optional<VolumeGrid>& placement, ImageFiles files, ViewTables& tables) {
  GeometrySettings& g = settings.geometry;
  std::filesystem::path file = "geometry.vectors";
  for (const auto& name : {g.vectors_file, g.matrices_file, g.rtk_file}) {
    if (name) file = resolve_path(settings.folder, *name);
  }
  if (!g.vectors && !tables.views)
    tables.views = g.rtk_file ? rtk_views(file, settings, size, placement) : read_view_numbers(file, files);
  std::vector<ViewNumbers> rows = (g.vectors ? g.vectors : tables.views).value_or(std::vector<ViewNumbers>{});
  if (rows.empty()) throw InputError("{} holds no views", file.string());
  DescribedGeometry described;
  described.lacks_closing_view =
      images && !fit_to_images(rows, fmt::format("views in {}", file.string()), *images, settings.projections,
                               stored_rows(settings.projections, size));
  blank_out_skipped(rows, settings.projections.skip_views);
  try {
    described.geometry =
        g.matrices_file ? geometry_from_matrices(rows, size) : geometry_from_vectors(rows, size);
    described.orbit = orbit_for(described.geometry, settings.projections);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
  const ScanDistances distances = mean_distances(described.geometry, described.orbit);
  g.source_to_axis_mm = distances.source_to_axis_mm;
  g.source_to_detector_mm = distances.source_to_detector_mm;
  if (!g.rtk_file || !g.pixel_mm) g.pixel_mm = distances.pixel_mm;
  return described;
}

}  // namespace

std::vector<double> stated_angles(ScanSettings& settings, Index views, ImageFiles files, ViewTables& tables) {
  turn_arc_into_step(settings, views);
  GeometrySettings& g = settings.geometry;
  if (g.angles_file) {
    if (!tables.angles_deg)
      tables.angles_deg = read_angles_deg(resolve_path(settings.folder, *g.angles_file), files);
    return *tables.angles_deg;
  }
  if (!g.angle_step_deg) return g.angles_deg.value_or(std::vector<double>{});
  const double first = g.first_angle_deg.emplace(g.first_angle_deg.value_or(0));
  std::vector<double> angles(views);
  for (Index n = 0; n < views; ++n) angles[n] = first + static_cast<double>(n) * *g.angle_step_deg;
  return angles;
}

std::string hint_at_layout(Index expected, Index found, Index rows, const ProjectionSettings& p) {
  if (expected < 2) return "";
  if (p.layout != ImageContent::sinograms &&
      (rows == expected || (rows == expected + 1 && expected == p.count)))
    return fmt::format(". If each image of {} rows is a sinogram, set projections.layout = \"sinograms\"",
                       rows);
  if (!p.frames_per_view && found > expected && found % expected == 0)
    return fmt::format(". If {0} images were taken at each angle, set projections.frames_per_view = {0}",
                       found / expected);
  return "";
}

Index items_per_view(Index items, Index views, const ProjectionSettings& p) {
  const Index frames = p.frames_per_view.value_or(1);
  return items != views && items % frames == 0 && std::abs(items / frames - views) <= 1 ? frames : 1;
}

void throw_table_misfit(Index items, std::string_view what, Index views, const ProjectionSettings& p,
                        Index rows) {
  const Index frames = p.frames_per_view.value_or(1);
  throw InputError(
      "there are {} {}, but {} {} needs one, skipped ones too{}", items, what, views,
      frames > 1 ? fmt::format("views of {} frames. Each view or each frame", frames) : "images. Each image",
      hint_at_layout(items, views, rows, p));
}

void fold_piercing_into_slant(GeometrySettings& g) {
  const auto piercing = std::exchange(g.piercing_column_px, std::nullopt);
  if (!piercing || !g.axis_column_px || !g.pixel_mm || !g.source_to_axis_mm || !g.source_to_detector_mm)
    return;
  const double angle =
      math::atan((g.axis_column_px->value - *piercing) * (*g.pixel_mm)[0] / *g.source_to_detector_mm);
  *g.source_to_axis_mm /= math::cos(angle);
  *g.source_to_detector_mm /= math::cos(angle);
  g.detector_slant_deg = g.detector_slant_deg.value_or(0) + degrees(angle);
}

CircularScan circle_of(GeometrySettings g, ImageSize size) {
  fold_piercing_into_slant(g);
  CircularScan scan{.source_to_axis_mm = g.source_to_axis_mm.value_or(0),
                    .source_to_detector_mm = g.source_to_detector_mm.value_or(0),
                    .pixel_mm = g.pixel_mm.value_or(std::array<double, 2>{1, 1}),
                    .axis_column_px = g.axis_column_px.value_or(OrAuto<double>{}).value,
                    .central_row_px = g.central_row_px.value_or(0),
                    .axis_tilt_deg = g.axis_tilt_deg.value_or(OrAuto<double>{}).value,
                    .detector_slant_deg = g.detector_slant_deg.value_or(0),
                    .detector_lean_deg = g.detector_lean_deg.value_or(0),
                    .axis_lean_deg = g.axis_lean_deg.value_or(OrAuto<double>{}).value,
                    .feed_per_turn_mm = g.feed_per_turn_mm.value_or(OrAuto<double>{}).value,
                    .shape = g.detector.value_or(DetectorShape::flat)};
  if (g.is_parallel()) scan.move_source_far_away(size, g.axis_to_detector_mm.value_or(0));
  return scan;
}

DescribedGeometry describe_geometry(ScanSettings& settings, ImageSize size, std::optional<Index> images,
                                    const std::optional<VolumeGrid>& placement, ImageFiles files,
                                    ViewTables* tables) {
  ViewTables unkept;
  if (tables == nullptr) tables = &unkept;
  const GeometrySettings& g = settings.geometry;
  DescribedGeometry described = g.per_view() ? per_view(settings, size, images, placement, files, *tables)
                                             : circular(settings, size, images, files, *tables);
  if (const Vec3 rise = g.source_height_mm.value_or(0) * described.orbit.axis; rise != Vec3{}) {
    described.geometry.translate(rise);
    described.orbit.center = described.orbit.center + rise;
  }
  const auto [columns, rows] = g.detector_shift_px.value;
  described.geometry.shift_image(columns, rows);
  if (images && (g.shifts_file || g.shifts_px)) {
    if (!g.shifts_px && !tables->shifts_px)
      tables->shifts_px = read_shifts_px(resolve_path(settings.folder, g.shifts_file.value_or("")), files);
    auto shifts = (g.shifts_px ? g.shifts_px : tables->shifts_px).value_or(std::vector<Shift>{});
    fit_to_images(shifts, fmt::format("shifts in {}", g.shifts_file.value_or("geometry.shifts_px")), *images,
                  settings.projections);
    const Shift scale = g.shift_scale && !g.shift_scale->automatic ? g.shift_scale->value : Shift{1, 1};
    for (std::size_t view = 0; view < shifts.size(); ++view)
      described.geometry.views[view].shift_image(scale[0] * shifts[view][0], scale[1] * shifts[view][1]);
  }
  return described;
}

}  // namespace recon::io
