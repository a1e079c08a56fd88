#include "io/scan/scan_source.hpp"

#include <nlohmann/json.hpp>

#include "io/images/zarr/zarr_paths.hpp"
#include "io/scan/discover.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "io/scanners/catalogue.hpp"
#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

std::string listed(const fs::path& folder, const Paths& scans) {
  std::string text;
  for (const fs::path& scan : scans) text += "\n  " + (folder / scan.lexically_proximate(folder)).string();
  return text;
}

Paths scan_files_in(const fs::path& folder) {
  if (fs::exists(folder / "scan.toml")) return {folder / "scan.toml"};
  Paths found = match_files(folder, "*.toml");
  std::erase_if(found, [](const fs::path& file) { return !scanner_format_of(file).empty(); });
  return found;
}

/// A single scan file in a sub-folder is not taken, since paths given with --set would change their meaning.
Paths scans_below(const fs::path& folder) {
  Paths scan_files;
  Paths others;
  for (const fs::path& place : subfolders(folder)) {
    const Paths own = scan_files_in(place);
    std::ranges::copy(own.empty() ? match_files(place, "*") : own,
                      back_inserter(own.empty() ? others : scan_files));
  }
  Paths found = scans_among(others);
  if (found.size() + scan_files.size() > 1) std::ranges::copy(scan_files, back_inserter(found));
  return found;
}

bool is_preset(const fs::path& file) {
  try {
    return file.filename() != "scan.toml" &&
           !parse_scan_file(file).contains("/projections/files"_json_pointer);
  } catch (const InputError&) {
    return false;
  }
}

Paths scans_in(const fs::path& folder) {
  Paths scan_files = scan_files_in(folder);
  if (!std::ranges::all_of(scan_files, is_preset)) return scan_files;
  const Paths files = match_files(folder, "*");
  if (Paths found = scans_among(files); !found.empty()) return found;
  if (!scan_files.empty()) return scan_files;
  constexpr Index kMostStrayImages = 8;
  return std::ranges::count_if(files, is_named_as_image) > kMostStrayImages ? Paths{} : scans_below(folder);
}

std::string value_text(const Json& document, std::string_view path) {
  const auto key = std::ranges::find(all_keys(), path, &Key::path);
  return key == all_keys().end() ? "" : compact_text(setting_in(document, *key));
}

/// A file of any name may be a scan file. One that is not gets a message that says what it is.
Json parse_or_explain(const fs::path& file) {
  if (extension_of(file) == ".toml" || (!fs::is_regular_file(file) && !is_zarr(file)))
    return parse_scan_file(file);
  std::string what = describe_other_file(file);
  std::string details;
  if (what.empty()) {
    try {
      return parse_scan_file(file);
    } catch (const InputError& error) {
      what = "is neither a scan file nor a scanner's file of a kind that recon knows";
      details = fmt::format("\nIf it is meant as a scan file: {}", error.what());
    }
  }
  const Paths near = scans_among(match_files(file.parent_path(), "*"));
  throw InputError(
      "{} {}, so it is no cone-beam scan by itself. {}{}", file.string(), what,
      near.size() == 1 ? "Open " + near.front().string() : "Open the scan's folder, or write a scan file",
      details);
}

}  // namespace

SeveralScans::SeveralScans(const fs::path& folder, Paths scans)
    : InputError("{} holds several scans. Name one, or give several to --batch:{}", folder.string(),
                 listed(folder, scans)),
      scans_(std::make_shared<Paths>(std::move(scans))) {}

ScanSource ScanSource::locate(const fs::path& scan) {
  ScanSource source;
  source.file = source.folder = scan;
  if (const fs::path zarr = zarr_named_by(scan); !zarr.empty() && is_zarr_file(zarr)) {
    source.file = zarr;
  } else if (fs::is_directory(scan)) {
    Paths found = scans_in(scan);
    if (found.size() > 1) throw SeveralScans(scan, std::move(found));
    source.bare = found.empty();
    if (source.bare) return source;
    source.file = found.front();
  }
  source.folder = source.file.parent_path();
  source.format = scanner_format_of(source.file);
  return source;
}

ScanSource ScanSource::of(const ScanSettings& settings) {
  ScanSource source;
  source.file = settings.file;
  source.folder = settings.folder;
  source.format = settings.format;
  source.keep_notes(settings);
  return source;
}

void ScanSource::keep_notes(const ScanSettings& settings) {
  const Json document = to_json(settings);
  notes.clear();
  for (const Note& note : settings.notes) notes.emplace_back(note, value_text(document, note.key));
}

Json ScanSource::read() {
  if (is_scan_file()) return parse_or_explain(file);
  ScanSettings settings;
  settings.file = file;
  settings.folder = folder;
  if (bare) {
    if (std::string unread = describe_unread_files(match_files(folder, "*")); !unread.empty())
      settings.notes.push_back({"geometry.source_to_axis_mm", std::move(unread)});
    settings.projections = discover_images(folder);
  } else {
    read_scanner_file(format, settings);
  }
  keep_notes(settings);
  return given_keys(settings);
}

ScanSettings ScanSource::settings_of(const Json& document) const {
  ScanSettings settings = settings_from_json(document);
  settings.file = file;
  settings.folder = folder;
  settings.format = format;
  const Json now = notes.empty() ? Json() : to_json(settings);
  for (const auto& [note, value] : notes) {
    if (value_text(now, note.key) == value) settings.notes.push_back(note);
  }
  return settings;
}

}  // namespace recon::io
