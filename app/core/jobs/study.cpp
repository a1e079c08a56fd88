#include "app/core/jobs/study.hpp"

#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "app/core/jobs/summary.hpp"
#include "app/core/output/file_names.hpp"
#include "app/core/output/outputs.hpp"
#include "app/core/output/record.hpp"
#include "io/images/zarr/zarr_paths.hpp"
#include "io/scan/scan_file.hpp"
#include "io/text/text_file.hpp"
#include "recon/volume/hash.hpp"

namespace recon::app {
namespace {

void refuse_clashes(std::span<const StudyEntry> entries) {
  std::map<std::string, const StudyEntry*> named;
  for (const StudyEntry& entry : entries) {
    if (std::error_code ignored;
        entry.state == StudyEntry::State::failed && is_regular_file(entry.scan, ignored))
      continue;  // This is a stray file that a shell pattern has matched.
    // The folder may be on a share that ignores letter case.
    const auto [first, is_new] = named.emplace(io::lower_case(entry.name), &entry);
    if (is_new) continue;
    throw InputError(
        "{} and {} would both be written as \"{}\". Rename one, or give them different output folders",
        first->second->scan.string(), entry.scan.string(), entry.name);
  }
}

void refuse_taken(const StudyRequest& request, std::span<const StudyEntry> entries) {
  if (request.job.replace) return;
  refuse_foreign_summary(summary_in(request.job.output));
  for (const StudyEntry& entry : entries) {
    if (request.skip_done || entry.state != StudyEntry::State::waiting) continue;
    if (const auto taken = existing_outputs(entry.job); !taken.empty())
      throw InputError("{} exists. Give --skip-done to keep what is up to date, or --force to replace all",
                       taken.front().string());
  }
}

StudyEntry plan_entry(const StudyRequest& request, const std::filesystem::path& scan,
                      bool (*is_taken)(const Job&)) {
  StudyEntry entry;
  entry.scan = scan;
  entry.name = scan_name(scan);
  try {
    Job job = request.job;
    job.settings = io::load_settings(scan, request.overrides);
    const auto named = [&](const std::string& name) { return job_within(job, request.job.output, name); };
    entry.name = free_name(scan, entry.name, [&](const std::string& name) { return is_taken(named(name)); });
    entry.job = named(entry.name);
  } catch (const std::exception& error) {
    entry.state = StudyEntry::State::failed;
    entry.message = error.what();
  }
  return entry;
}

/// Shortens a name to leave room for the longest extension that is appended to it.
std::string output_name(std::string name) {
  constexpr std::size_t kLongestName = 242;
  if (name.size() <= kLongestName) return name;
  const std::string mark = fmt::format("-{:.8}", hex_text(digest_of(std::as_bytes(std::span(name)))));
  return shortened(std::move(name), kLongestName - mark.size()) + mark;
}

}  // namespace

std::string scan_name(const std::filesystem::path& scan) {
  constexpr std::array kCommonStems{
      "",         "scan",    "geometry",          "geom",          "vectors",          "views",
      "metadata", "_frames", "data settings xre", "scan settings", "unireconstruction"};
  const std::filesystem::path whole = absolute(scan).lexically_normal();
  const std::string stem = io::lower_case(whole.stem().string());
  const bool common = std::ranges::count(kCommonStems, stem) > 0 || stem.starts_with("scan_geom_");
  std::error_code ignored;
  if (whole.has_filename() && is_directory(whole, ignored) && !io::is_zarr_file(whole))
    return output_name(whole.filename());
  const std::string name = (common ? whole.parent_path().filename() : whole.stem()).string();
  return name.empty() ? "volume" : output_name(name);
}

std::string free_name(const std::filesystem::path& scan, std::string name,
                      const std::function<bool(const std::string&)>& is_taken) {
  for (int n = 2; is_taken(name); ++n) name = fmt::format("{}-{}", scan_name(scan), n);
  return name;
}

Job job_within(Job job, const std::filesystem::path& folder, const std::string& name) {
  // Each frame of a time series has a folder of its own, within one for the scan.
  std::string place = name;
  std::ranges::replace(place, '%', '_');
  job.output = io::VolumeName::within(job.settings.frames.views ? folder / place / "%04d" : folder, name,
                                      job.settings.output);
  job.report = folder / (name + ".json");
  job.preview = folder / (name + ".png");
  return job;
}

std::string_view StudyEntry::state_word() const {
  return std::array{
      "not run", "done", "skipped", "runs differ", "failed", "cancelled"}[static_cast<std::size_t>(state)];
}

void StudyEntry::read_report() {
  const io::InputFile file(job.report);
  const io::Json report = io::parse_untrusted(file.start(file.size()), job.report);
  const io::Json& volume = report.at("scan").at("volume");
  size = fmt::format("{}", fmt::join(volume.at("size").get<std::vector<Index>>(), " x "));
  voxel_mm = fmt::format("{:.5g}", volume.at("voxel_mm").at(0).get<double>());
  if (const auto quality = report.find("quality"); quality != report.end()) {
    noise = fmt::format("{:.4g}", quality->at("noise").get<double>());
    resolution_mm = fmt::format("{:.4g}", quality->at("resolution_mm").get<double>());
  }
  hash = report.at("hash");
  seconds = report.at("seconds").at("total");
  warnings = report.at("warnings");
}

std::vector<StudyEntry> plan_study(const StudyRequest& request) {
  std::vector<StudyEntry> entries;
  entries.reserve(request.scans.size());
  for (const auto& scan : request.scans)
    entries.push_back(plan_entry(request, scan, [](const Job& /*job*/) { return false; }));
  refuse_clashes(entries);
  refuse_taken(request, entries);
  io::make_folder(request.job.output);
  return entries;
}

StudyEntry plan_beside_others(const StudyRequest& request, const std::filesystem::path& scan) {
  return plan_entry(request, scan, belongs_to_another_scan);
}

}  // namespace recon::app
