#include "app/core/output/record.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/outputs.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/file_status.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::app {
namespace {

std::string text_digest(std::string_view text) { return hex_text(digest_of(std::as_bytes(std::span(text)))); }

std::string digest_of_stamps(const io::OpenScan& scan, bool with_last_change) {
  std::string stamps;
  // The first file is the scan file. It is skipped because its settings are compared separately.
  for (const auto& file : std::span(scan.files).subspan(1)) {
    stamps += io::file_stamp(file, with_last_change);
    if (scan.settings.projections.raw_type) continue;
    for (const auto& data : io::data_files_of(file)) stamps += io::file_stamp(data, with_last_change);
  }
  return text_digest(stamps);
}

class EarlierReport {
 public:
  explicit EarlierReport(const Job& job) {
    if (std::error_code ignored; !is_regular_file(job.report, ignored)) return;
    const io::InputFile file(job.report);
    json_ = io::parse_untrusted(file.start(io::kMostTextBytes + 1), job.report);
  }

  /// Returns null if there is no such report or key.
  io::Json operator[](const char* pointer) const {
    const io::Json::json_pointer at(pointer);
    return json_.contains(at) ? json_[at] : io::Json();
  }

 private:
  io::Json json_;
};

std::string recorded_folder(const Job& job) {
  return weakly_canonical(absolute(job.settings.folder / ".")).string();
}

/// Describes how the outputs on disk relate to a job.
struct OutputState {
  Progress progress = Progress::not_begun;
  std::string why_kept;  ///< This is set if replacing them would lose something.
};

OutputState state_of(const Job& job) {
  const auto kept = [](std::string why) { return OutputState{Progress::not_begun, std::move(why)}; };
  const EarlierReport report(job);
  if (!report["/record"].is_object()) return kept("has no report that says how it was made");
  const Record now = begin_record(job, io::open_scan(job.settings));
  if (now.inputs.empty() || report["/record/inputs"] != now.inputs) {
    // The folders are compared as text, in which bytes that are not UTF-8 have been replaced.
    const std::string folder = io::compact_text(report["/record/folder"]);
    if (folder != io::compact_text(now.folder)) return kept("is from another scan, in " + folder);
    return kept(io::compact_text(report["/record/inputs"]) == R"("")"
                    ? "is from a run that ended early, or whose inputs are not known"
                    : "was made from other images than its scan's folder holds now");
  }
  if (report["/record/settings"] != now.settings) return kept("was made with other settings");
  const std::string output = output_digest(job);
  if (output.empty()) return {Progress::incomplete, ""};
  if (report["/record/output"] != output) return kept("is not as its report records it");
  const bool checked =
      job.all_runs() < 2 || (report["/repeat/runs"] >= job.all_runs() &&
                             (job.repeat_device.empty() || report["/repeat/device"].is_string()) &&
                             (job.repeat_slices > 0 || report["/repeat/slices"].is_null()));
  std::error_code ignored;
  const bool measured = !job.quality || report["/quality"].is_object();
  return {checked && measured && (job.preview.empty() || exists(job.preview, ignored)) ? Progress::done
                                                                                       : Progress::incomplete,
          ""};
}

}  // namespace

std::string build_digest() {
  const io::InputFile program("/proc/self/exe");
  std::vector<std::byte> bytes(program.size());
  program.read(0, bytes);
  return hex_text(digest_of(bytes));
}

std::string inputs_digest(const io::OpenScan& scan) { return digest_of_stamps(scan, true); }

std::string lasting_inputs_digest(const io::OpenScan& scan) {
  try {
    return digest_of_stamps(scan, false);
  } catch (const InputError&) {
    return "";
  }
}

Record begin_record(const Job& job, const io::OpenScan& scan) {
  // Keys at their defaults stay out, so that a version with more keys agrees.
  Record record{.folder = recorded_folder(job),
                .inputs = {},
                .settings = text_digest(io::compact_text(io::given_keys(job.settings))),
                .output = {}};
  try {
    record.inputs = inputs_digest(scan);
  } catch (const InputError&) {
    record.inputs.clear();
  }
  return record;
}

std::string output_digest(const Job& job) {
  std::string stamps;
  for (const auto& file : existing_volume_files(job)) stamps += io::file_stamp(file, false);
  return stamps.empty() ? "" : text_digest(stamps);
}

bool belongs_to_another_scan(const Job& job) {
  return !existing_outputs(job).empty() && !state_of(job).why_kept.empty();
}

Progress progress_of(const Job& job) {
  const auto taken = existing_outputs(job);
  if (taken.empty()) return Progress::not_begun;
  const OutputState state = state_of(job);
  if (!state.why_kept.empty() && !job.replace)
    throw InputError("{} {}, so it is kept. Move it away, choose another name, or give --force to replace it",
                     taken.front().string(), state.why_kept);
  return state.progress;
}

}  // namespace recon::app
