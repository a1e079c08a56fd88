#include "io/scan/open_scan.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "io/images/formats.hpp"
#include "io/scan/arrange.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/open_views.hpp"
#include "io/scan/settings_json.hpp"
#include "io/scan/stacked_scans.hpp"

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

/// `raw_size` is that of each image, if the files are raw.
ImageOpener opener_for(const ScanSettings& settings, const FileSet& set, Role role, ImageSize raw_size) {
  if (const auto given = settings.arrays.find(set.pattern); given != settings.arrays.end())
    return [array = given->second](const fs::path& name) { return open_array(name, array); };
  const ProjectionSettings& p = settings.projections;
  if (!p.raw_type) return [role](const fs::path& path) { return open_image_file(path, role); };
  const RawPlacement placement{p.raw_header_bytes.value_or(0), p.raw_byte_order == ByteOrder::big};
  return [=, type = *p.raw_type](const fs::path& path) {
    return open_headerless(path, raw_size, type, placement);
  };
}

/// References are images that go with the projections, and have their size.
struct References {
  std::string_view key;
  const FileSet* set;
  std::shared_ptr<const ProjectionSource>* images;
  Role role;
  Files files;
};

std::vector<References> find_references(OpenScan& scan) {
  const ProjectionSettings& p = scan.settings.projections;
  Acquisition& into = scan.stored;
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

/// Returns the projections' files. A wide pattern may also match the flats and darks, which stay out.
Files files_of_views(const OpenScan& scan, std::span<const References> others) {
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
  return files;
}

void open_references(const References& references, const ScanSettings& settings, const SourceInfo& views) {
  const ImageSize stored = views.size;
  const auto& [key, set, images, role, files] = references;
  if (set->empty()) return;
  if (files.empty()) throw InputError("{}", nothing_matches(key, *set, settings.folder));
  auto series = std::make_shared<ImageSeries>(files, opener_for(settings, *set, role, stored));
  if (const ImageSize size = series->info().size; size != stored) {
    throw InputError("projections.{}: {} has {} x {} pixels, but the projections have {} x {}{}", key,
                     files.front().string(), size.columns, size.rows, stored.columns, stored.rows,
                     size == ImageSize{stored.columns, views.views} && !settings.projections.layout
                         ? ". If those are sinograms, set projections.layout = \"sinograms\""
                         : "");
  }
  *images = series;
}

void describe_without_images(OpenScan& scan) {
  auto stated = scan.settings.projections.image_size_px;
  if (scan.settings.projections.layout == ImageContent::sinograms) stated.reset();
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

/// Returns an empty text if there are images.
std::string why_absent(const Files& views, const ScanSettings& settings) {
  if (settings.arrays.contains(settings.projections.files.pattern)) return "";
  if (views.empty() && settings.projections.files.pattern == kNoFiles)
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

void note_parallel_beam(OpenScan& scan) {
  const GeometrySettings& g = scan.settings.geometry;
  if (g.is_in_pixels())
    scan.notes.emplace_back(
        "the size of a pixel is not known, so lengths are in pixels and attenuation is per pixel, wherever "
        "it says mm. "
        "Give geometry.pixel_mm for true units");
  if (g.is_parallel() && g.arc_deg && !g.direction && !g.axis_lean_deg)
    scan.notes.emplace_back(
        "a parallel beam cannot show which way the sample turned. If the volume is mirrored, set "
        "geometry.direction = \"reversed\"");
}

OpenScan open_one_scan(const ScanSettings& settings, Absent absent) {
  check_settings(settings);
  OpenScan scan;
  scan.settings = settings;
  scan.files = text_files(settings);
  if (const GeometrySettings& g = settings.geometry; !g.per_view())
    scan.left_open = {!g.axis_column_px && g.detector_shift_px == OrAuto<Shift>{}, !g.axis_tilt_deg,
                      !g.central_row_px};
  for (const Note& note : settings.notes) {
    if (note.weight == Note::refusal && absent == Absent::refuse) throw InputError("{}", note.text);
    (note.weight == Note::remark ? scan.notes : scan.warnings).push_back(note.text);
  }
  note_parallel_beam(scan);
  const ProjectionSettings& p = settings.projections;
  const std::vector<References> references = find_references(scan);
  const Files views = files_of_views(scan, references);
  if (std::string problem = why_absent(views, settings); !problem.empty()) {
    if (absent == Absent::refuse) throw InputError("{}", problem);
    scan.warnings.push_back(std::move(problem));
    describe_without_images(scan);
    return scan;
  }

  const auto [columns, rows] = p.image_size_px.value_or(std::array<Index, 2>{});
  open_views(scan, views, opener_for(settings, p.files, Role::projections, {columns, rows}));

  for (const References& each : references) open_references(each, settings, scan.stored.projections->info());
  arrange(scan);
  std::ranges::copy(scan.view_files, back_inserter(scan.files));
  for (const References& each : references) std::ranges::copy(each.files, back_inserter(scan.files));
  return scan;
}

}  // namespace

std::vector<fs::path> projection_files(const ScanSettings& settings) {
  OpenScan scan;
  scan.settings = settings;
  return files_of_views(scan, find_references(scan));
}

OpenScan open_scan(const ScanSettings& settings, Absent absent) {
  if (settings.stack.scans.empty()) return open_one_scan(settings, absent);
  const std::vector<ScanSettings> all = settings_of_stack(settings);
  OpenScan scan = open_one_scan(all.front(), absent);
  if (!scan.has_images()) return scan;
  std::vector<OpenScan> others;
  for (const ScanSettings& other : std::span(all).subspan(1)) {
    try {
      std::ranges::copy(others.emplace_back(open_one_scan(other, Absent::refuse)).files,
                        back_inserter(scan.files));
    } catch (const InputError& error) {
      throw InputError("{}, of stack.scans: {}", other.file.string(), error.what());
    }
  }
  scan.stacked = std::make_shared<const std::vector<OpenScan>>(std::move(others));
  return scan;
}

Index frame_count(const OpenScan& scan) {
  const auto [views, step, index] = scan.settings.frames;
  if (!views) return 1;
  if (*views > scan.views)
    throw InputError("frames.views is {}, but the scan has only {}", *views, scan.views);
  return (scan.views - *views) / step.value_or(*views) + 1;
}

Range frame_views(const OpenScan& scan, Index frame) {
  if (const Index count = frame_count(scan); frame >= count)
    throw InputError("frames.index is {}, but the frames are numbered from 0 to {}", frame, count - 1);
  const Index views = scan.settings.frames.views.value_or(scan.views);
  const Index first = frame * scan.settings.frames.step.value_or(views);
  const auto kept_before = [&](Index view) {
    return std::ranges::lower_bound(scan.kept_views, view) - scan.kept_views.begin();
  };
  const Range kept{kept_before(first), kept_before(first + views)};
  if (kept.empty()) throw InputError("all views of frame {} are skipped", frame);
  return kept;
}

OpenScan with_settings(OpenScan scan, ScanSettings settings) {
  check_settings(settings);
  const Orientation turn = scan.upright_turn;
  scan.settings = std::move(settings);
  arrange(scan);
  if (scan.upright_turn != turn) throw InputError("the new geometry turns the images over");
  return scan;
}

OpenScan with_geometry(const OpenScan& scan, const GeometrySettings& geometry) {
  ScanSettings settings = scan.settings;
  settings.geometry = geometry;
  return with_settings(scan, std::move(settings));
}

Json scan_json(const OpenScan& scan) {
  const auto if_known = [](Index count) { return count > 0 ? Json(count) : Json(); };
  Json json = to_json(scan.settings);
  if (!scan.settings.format.empty()) json["read_from"] = scan.settings.format;
  json["views"] = if_known(scan.views);
  json["columns"] = if_known(scan.size.columns);
  json["rows"] = if_known(scan.size.rows);
  if (scan.settings.frames.views && scan.views >= scan.settings.frames.views)
    json["frame_count"] = frame_count(scan);
  json["notes"] = scan.notes;
  json["warnings"] = scan.warnings;
  return json;
}

}  // namespace recon::io
