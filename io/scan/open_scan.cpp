#include "io/scan/open_scan.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "io/images/formats.hpp"
#include "io/images/image_series.hpp"
#include "io/scan/describe_geometry.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/settings_json.hpp"
#include "io/text/tables/view_tables.hpp"
#include "recon/projections/arranged_source.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<fs::path>;

Files find_files(const FileSet& set, const ScanSettings& settings) {
  const fs::path& folder = settings.folder;
  if (settings.arrays.contains(set.pattern)) return {set.pattern};
  if (!set.pattern.empty()) return match_files(folder, set.pattern);
  Files files;
  for (const std::string& name : set.list) files.push_back(resolve_path(folder, name));
  return files;
}

std::string nothing_matches(std::string_view key, const FileSet& set, const fs::path& folder) {
  if (!set.pattern.empty() && !match_files(folder, set.pattern, Results::included).empty())
    return fmt::format(
        "projections.{}: \"{}\" matches only a volume that recon wrote. Name the scanner's images", key,
        set.pattern);
  return fmt::format("projections.{}: no file matches \"{}\" in {}", key,
                     set.list.empty() ? set.pattern : set.list.front(),
                     fs::absolute(folder / ".").lexically_normal().string());
}

ImageOpener opener_for(const ScanSettings& settings, const FileSet& set, Role role) {
  if (const auto given = settings.arrays.find(set.pattern); given != settings.arrays.end())
    return [array = given->second](const fs::path& name) { return open_array(name, array); };
  const ProjectionSettings& p = settings.projections;
  if (!p.raw_type || !p.image_size_px)
    return [role](const fs::path& path) { return open_frames(path, role); };
  const RawPlacement placement{p.raw_header_bytes.value_or(0), p.raw_byte_order == ByteOrder::big};
  const ImageSize size{(*p.image_size_px)[0], (*p.image_size_px)[1]};
  return
      [=, type = *p.raw_type](const fs::path& path) { return open_headerless(path, size, type, placement); };
}

Crop crop_of(const ProjectionSettings& p) { return {p.crop_px[0], p.crop_px[1], p.crop_px[2], p.crop_px[3]}; }

/// Images that go with the projections, and have their size.
struct References {
  std::string_view key;
  const FileSet* set;
  std::shared_ptr<const ProjectionSource>* images;
  Role role;
  Files files;
};

std::vector<References> find_references(OpenScan& scan) {
  const ProjectionSettings& p = scan.settings.projections;
  Acquisition& into = scan.acquisition;
  std::vector<References> all{
      {"flat", &p.flat, &into.flats, p.flat_after.empty() ? Role::flats : Role::early_flats, {}},
      {"flat_after", &p.flat_after, &into.late_flats, Role::late_flats, {}},
      {"dark", &p.dark, &into.darks, Role::darks, {}},
      {"bad_pixels", &p.bad_pixels, &into.bad_pixels, Role::projections, {}}};
  for (References& each : all) each.files = find_files(*each.set, scan.settings);
  // A pattern for the flats may also match the later ones.
  const auto is_late = [&](const fs::path& file) {
    return std::ranges::count(all[1].files, file) > 0 && !is_container(file);
  };
  if (std::erase_if(all[0].files, is_late) > 0 && all[0].files.empty())
    throw InputError("projections.flat_after names every flat, which leaves none from before the scan");
  return all;
}

/// The projections' files. A wide pattern may also match the flats and darks, which stay out.
Files projection_files(OpenScan& scan, std::span<const References> others) {
  const FileSet& set = scan.settings.projections.files;
  Files files = find_files(set, scan.settings);
  if (set.pattern.empty()) return files;
  std::set<fs::path> references;
  for (const References& each : others) references.insert(each.files.begin(), each.files.end());
  const bool any = !files.empty();
  std::erase_if(files,
                [&](const fs::path& file) { return references.contains(file) && !is_container(file); });
  if (any && files.empty())
    throw InputError("projections.flat or dark matches every projection. Narrow its pattern");
  check_numbering(files, scan.warnings);
  return files;
}

void open_references(const References& references, const ScanSettings& settings, ImageSize stored) {
  const auto& [key, set, images, role, files] = references;
  if (set->empty()) return;
  if (files.empty()) throw InputError("{}", nothing_matches(key, *set, settings.folder));
  const ProjectionSettings& p = settings.projections;
  auto series = std::make_shared<ImageSeries>(files, opener_for(settings, *set, role));
  if (const ImageSize size = series->info().size; size != stored) {
    throw InputError("projections.{}: {} has {} x {} pixels, but the projections have {} x {}", key,
                     files.front().string(), size.columns, size.rows, stored.columns, stored.rows);
  }
  *images = std::make_shared<ArrangedSource>(series, p.orientation(), crop_of(p));
}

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

/// Sets the geometry and the projections, with what is skipped and cropped taken out of both.
void acquire(OpenScan& scan, std::shared_ptr<const ProjectionSource> images) {
  const ProjectionSettings& p = scan.settings.projections;
  if (const ImageSize left = crop_of(p).applied_to(scan.size); left.columns < 1 || left.rows < 1) {
    throw InputError(
        "projections.crop_px leaves nothing of {} x {} pixels. It says how many to drop at each edge",
        scan.size.columns, scan.size.rows);
  }
  std::vector<Index> kept = kept_views(p, scan.views);
  auto [geometry, orbit, lacks_closing_view] =
      describe_geometry(scan.settings, scan.size, scan.views, scan.placement, scan.view_files);
  if (lacks_closing_view && kept.size() > 1) std::erase(kept, scan.views - 1);
  geometry.crop(crop_of(p));

  Acquisition& acquisition = scan.acquisition;
  acquisition.geometry = std::move(geometry);
  acquisition.orbit = orbit;
  acquisition.projections = std::make_shared<ArrangedSource>(std::move(images), p.orientation(), crop_of(p));
  acquisition.values = p.values;
  acquisition.white_level = p.white_level;
  if ((p.exposure_file || p.exposures) && p.exposure_use != Use::ignored) {
    acquisition.exposure =
        p.exposures ? *p.exposures
                    : read_exposures(resolve_path(scan.settings.folder, p.exposure_file.value_or("")),
                                     scan.view_files);
    fit_to_images(acquisition.exposure,
                  fmt::format("exposures in {}", p.exposure_file.value_or("projections.exposures")),
                  scan.views, p);
  }
  for (Index view = 0; !p.flat_after.empty() && view < scan.views; ++view)
    acquisition.moments.push_back(static_cast<double>(view) /
                                  static_cast<double>(std::max<Index>(scan.views - 1, 1)));
  acquisition.corrections = corrections_of(scan.settings.corrections);
  acquisition.keep_views(kept);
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

void describe_without_images(OpenScan& scan) {
  const auto& stated = scan.settings.projections.image_size_px;
  if (stated) scan.size = scan.settings.projections.orientation().applied_to({(*stated)[0], (*stated)[1]});
  const GeometrySettings given = scan.settings.geometry;
  scan.views =
      describe_geometry(scan.settings, stated ? scan.size : ImageSize{1, 1}, scan.settings.projections.count)
          .geometry.view_count();
  if (!stated) {
    scan.settings.geometry.axis_column_px = given.axis_column_px;
    scan.settings.geometry.central_row_px = given.central_row_px;
  }
}

/// Empty if there are images.
std::string why_absent(const Files& views, const ScanSettings& settings) {
  if (settings.arrays.contains(settings.projections.files.pattern)) return "";
  if (views.empty() && settings.projections.files.pattern == "none")
    return "this scan is only a geometry, and has no images";
  if (std::ranges::none_of(views, [](const fs::path& file) { return fs::exists(file); }))
    return nothing_matches("files", settings.projections.files, settings.folder);
  const fs::path lacking = settings.projections.raw_type ? fs::path() : absent_hdf5_part(views.front());
  return lacking.empty() ? ""
                         : fmt::format("{} has its images in {}, which is absent", views.front().string(),
                                       lacking.string());
}

Files text_files(const ScanSettings& settings) {
  const GeometrySettings& g = settings.geometry;
  Files files{settings.file};
  for (const auto& name : {settings.projections.exposure_file, g.angles_file, g.vectors_file, g.matrices_file,
                           g.rtk_file, g.shifts_file}) {
    if (name) files.push_back(resolve_path(settings.folder, *name));
  }
  return files;
}

}  // namespace

OpenScan open_scan(const ScanSettings& settings, Absent absent) {
  check_settings(settings);
  OpenScan scan;
  scan.settings = settings;
  scan.files = text_files(settings);
  for (const Note& note : settings.notes) scan.warnings.push_back(note.text);
  const ProjectionSettings& p = settings.projections;
  const std::vector<References> references = find_references(scan);
  const Files views = projection_files(scan, references);
  if (std::string problem = why_absent(views, settings); !problem.empty()) {
    if (absent == Absent::refuse) throw InputError("{}", problem);
    scan.warnings.push_back(std::move(problem));
    describe_without_images(scan);
    return scan;
  }

  const auto images = std::make_shared<ImageSeries>(views, opener_for(settings, p.files, Role::projections));
  const ImageSize stored = images->info().size;
  if (p.image_size_px && *p.image_size_px != std::array{stored.columns, stored.rows}) {
    throw InputError("{} has {} x {} pixels, but projections.image_size_px says {} x {}",
                     views.front().string(), stored.columns, stored.rows, (*p.image_size_px)[0],
                     (*p.image_size_px)[1]);
  }
  if (!images->first_layout().warning.empty()) scan.warnings.push_back(images->first_layout().warning);
  scan.size = p.orientation().applied_to(stored);
  scan.views = images->info().views;
  scan.placement = images->first_layout().grid;
  if (p.count && scan.views != *p.count && scan.views != *p.count + 1) {
    throw InputError(
        "there are {} images ({} to {}), but {} states {} views, or {} with one that closes the turn. Copy "
        "what is "
        "missing, or move away what does not belong; or correct projections.count",
        scan.views, images->name(0), images->name(scan.views - 1), settings.file.filename().string(),
        *p.count, *p.count + 1);
  }

  scan.view_files = views;
  acquire(scan, images);
  for (const References& each : references) open_references(each, settings, stored);
  if (p.min_is_white == Use::applied) scan.acquisition.invert_negatives();
  if (!p.min_is_white && p.values == Values::intensity && scan.acquisition.has_negatives())
    scan.settings.projections.min_is_white = Use::automatic;
  bin(scan.acquisition, p.bin);
  scan.standing = scan.acquisition.stand_upright();
  std::ranges::copy(views, back_inserter(scan.files));
  for (const References& each : references) std::ranges::copy(each.files, back_inserter(scan.files));
  return scan;
}

void set_geometry(OpenScan& scan, const GeometrySettings& geometry) {
  ScanSettings settings = scan.settings;
  settings.geometry = geometry;
  OpenScan moved = open_scan(settings);
  if (moved.standing != scan.standing || moved.size != scan.size || moved.views != scan.views)
    throw InputError("the new geometry turns the images over, or their files have changed");
  scan.settings.geometry = moved.settings.geometry;
  scan.acquisition.geometry = std::move(moved.acquisition.geometry);
  scan.acquisition.orbit = moved.acquisition.orbit;
}

Json scan_json(const OpenScan& scan) {
  const auto if_known = [](Index count) { return count > 0 ? Json(count) : Json(); };
  Json json = to_json(scan.settings);
  if (!scan.settings.format.empty()) json["read_from"] = scan.settings.format;
  json["views"] = if_known(scan.views);
  json["columns"] = if_known(scan.size.columns);
  json["rows"] = if_known(scan.size.rows);
  json["warnings"] = scan.warnings;
  return json;
}

}  // namespace recon::io
