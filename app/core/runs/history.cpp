#include "app/core/runs/history.hpp"

#include <fmt/ranges.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "app/core/output/file_names.hpp"
#include "app/core/output/report.hpp"
#include "app/core/runs/labels.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/system/pending_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "run-";

int number_of(const fs::path& report) {
  return static_cast<int>(std::strtol(report.stem().string().substr(kPrefix.size(), 8).c_str(), nullptr, 10));
}

/// Computes FNV-1a. The hash must be the same in every build, which std::hash need not be.
std::uint32_t short_hash(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char c : text) hash = (hash ^ c) * 16777619U;
  return hash;
}

std::string describe_unsteady(const io::Json& repeat) {
  std::vector<std::string> lines;
  for (const io::Json& run : repeat.value("differing_runs", io::Json::array())) {
    lines.push_back(
        fmt::format("Repeat {} differs from the first in {} voxels, by up to {:.3g}, worst at {}.",
                    run.at("run").get<int>(), run.at("differing_voxels").get<Index>(),
                    run.at("max_abs").get<double>(), run.at("worst_voxel").dump()));
    if (run.contains("stage"))
      lines.push_back(fmt::format("The first stage to differ is {}.", run.value("stage", "")));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

/// Damaged notes must not hide their run. They are reported when its volume is shown.
VolumeNotes notes_if_sound(const fs::path& volume) {
  try {
    return VolumeNotes::of(volume);
  } catch (const InputError&) {
    return {};
  }
}

RunRecord read_record(const fs::path& path) {
  const io::Json report = io::parse_untrusted(io::read_text(path), path);
  const fs::path volume = fs::path(path).replace_extension(".nrrd");
  const io::Json repeat = report.value("repeat", io::Json::object());
  const std::string device = report.at("device");
  const int number = number_of(path);
  const VolumeNotes notes = notes_if_sound(volume);
  return {.number = number,
          .provenance = {notes.name.empty() ? fmt::format("run {}", number) : notes.name,
                         fs::exists(volume) ? volume : fs::path(), report.at("hash"), report.at("version"),
                         report.at("device_kind"), io::compact_text(report.at("scan"))},
          .device = device.substr(0, device.find(' ')),
          .given = io::compact_text(report.at("given")),
          .finished_at = report.at("finished_at"),
          .seconds = report.at("seconds").at("total"),
          .check = repeat.value("runs", 0) > 1 ? describe_check(repeat) : "",
          .unsteady = describe_unsteady(repeat),
          .warnings = report.at("warnings"),
          .inputs = report.value("/record/inputs"_json_pointer, ""),
          .place = volume,
          .notes = notes};
}

/// Returns the keys that decide the voxels. Defaults are filled in, so that stating a default is no change.
io::Json deciding_keys(io::Json settings) {
  settings.erase("output");
  io::Json all = voxel_settings({});
  all.update(io::Json::parse(io::compact_text(settings)), true);
  return all;
}

}  // namespace

std::vector<fs::path> run_reports_in(const fs::path& folder) {
  return io::match_files(folder, "run-[0-9][0-9][0-9][0-9]*.json");
}

std::vector<std::string> RunRecord::changes_until(const io::Json& settings,
                                                  const std::string& inputs_now) const {
  std::vector<std::string> changes =
      describe_changes(deciding_keys(io::Json::parse(given)), deciding_keys(settings));
  if (changes.empty() && !inputs.empty() && !inputs_now.empty() && inputs != inputs_now)
    changes.emplace_back("The scan's files have changed");
  return changes;
}

void RunRecord::erase() const {
  std::error_code ignored;
  for (const fs::path& file :
       {place, VolumeNotes::file_for(place), fs::path(place).replace_extension(".json")})
    fs::remove(file, ignored);
}

RunHistory::RunHistory(const fs::path& work_folder, const fs::path& scan_folder) {
  const fs::path whole = (fs::weakly_canonical(fs::absolute(scan_folder / "")) / "").parent_path();
  const std::string ending = fmt::format("-{:08x}", short_hash(whole.string()));
  folder_ = work_folder / (shortened(whole.filename().string(), kLongestFileName - ending.size()) + ending);
}

std::vector<RunRecord> RunHistory::runs() const {
  std::vector<RunRecord> records;
  for (const fs::path& path : run_reports_in(folder_)) {
    try {
      records.push_back(read_record(path));
    } catch (const std::exception&) {
      continue;  // The app ended before it completed this report.
    }
  }
  return records;
}

int RunHistory::next_number() const {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error)
    throw ResourceError("cannot make the work folder {}: {}. Choose another", folder_.string(),
                        error.message());
  const std::vector<fs::path> reports = run_reports_in(folder_);
  int number = reports.empty() ? 1 : number_of(reports.back()) + 1;
  while (fs::exists(volume_path(number))) ++number;
  return number;
}

fs::path RunHistory::volume_path(int number) const {
  return folder_ / fmt::format("{}{:04}.nrrd", kPrefix, number);
}

fs::path RunHistory::report_path(int number) const { return volume_path(number).replace_extension(".json"); }

void RunHistory::complete(int number, const io::Json& given) const {
  io::Json report = io::Json::parse(io::read_text(report_path(number)));
  report["given"] = given;
  io::save_text(report_path(number), io::readable_text(report), true);
}

}  // namespace recon::app
