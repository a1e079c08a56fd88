#include <nlohmann/json.hpp>

#include "app/cli/commands.hpp"
#include "app/cli/describe.hpp"
#include "app/core/jobs/summary.hpp"
#include "app/core/output/record.hpp"

namespace recon::cli {
namespace {

using State = app::StudyEntry::State;

std::string study_table(std::span<const app::StudyEntry> entries) {
  std::size_t width = 4;
  for (const app::StudyEntry& entry : entries) width = std::max(width, entry.name.size());
  const auto line = [&](std::string_view name, std::string_view state, const std::string& rest) {
    return fmt::format("{:<{}}  {:<11}  {}\n", name, width, state, rest);
  };
  constexpr std::string_view kFigures = "{:<20}{:<11}{:<10}{:<10}{}";
  std::string text =
      '\n' + line("Scan", "Status", fmt::format(kFigures, "Voxels", "Voxel mm", "Time", "Warnings", "Hash"));
  for (const app::StudyEntry& entry : entries) {
    text += line(entry.name, entry.state_word(),
                 entry.hash.empty()
                     ? entry.message.substr(0, entry.message.find('\n'))
                     : fmt::format(kFigures, entry.size, entry.voxel_mm, format_duration(entry.seconds),
                                   entry.warnings.size(), entry.hash));
  }
  return text;
}

bool lacks_a_shared_scale(const app::StudyEntry& entry) {
  const io::OutputSettings& output = entry.job.settings.output;
  return output.type != io::VoxelType::float32 && output.window.automatic;
}

}  // namespace

bool skip_if_done(app::Job& job, Console& console) {
  const app::Progress progress = app::progress_of(job);
  job.replace = job.replace || progress == app::Progress::incomplete;
  if (progress != app::Progress::done) return false;
  console.emit({{"event", "skipped"}, {"output", job.output.string()}});
  if (!console.quiet()) fmt::print("{}", labelled("Skipped", job.output.string() + " is up to date"));
  return true;
}

int run_entry(app::StudyEntry& entry, bool skip_done, Console& console, const std::stop_token& stop) {
  if (entry.state == State::failed) {
    console.error(entry.message, kBadInput);
    return kBadInput;
  }
  try {
    const bool skipped = skip_done && skip_if_done(entry.job, console);
    const int status = skipped ? kDone : run_batch(entry.job, console, stop);
    entry.read_report();
    entry.state = skipped ? State::skipped : State::done;
    if (status == kDiffers) entry.state = State::differs;
    return status;
  } catch (const Cancelled&) {
    entry.state = State::cancelled;
    return kFailure;
  } catch (const std::exception& error) {
    const Failure failure = failure_of(error);
    entry.state = State::failed;
    entry.message = failure.message;
    console.error(failure.message, failure.status);
    return failure.status;
  }
}

int run_study(const app::StudyRequest& request, Console& console, const std::stop_token& stop) {
  std::vector<app::StudyEntry> entries = app::plan_study(request);
  if (std::ranges::count_if(entries, lacks_a_shared_scale) > 1)
    console.warned(
        "output.window is \"auto\", so each volume gets a grey scale of its own. Give a window to share one");
  int status = kDone;
  for (std::size_t n = 0; n < entries.size() && !stop.stop_requested(); ++n) {
    app::StudyEntry& entry = entries[n];
    std::fflush(stdout);  // This keeps a log of both streams in order.
    console.begin_scan(entry.name,
                       fmt::format("\nScan {} of {}: {}\n", n + 1, entries.size(), entry.scan.string()),
                       {{"event", "scan"},
                        {"index", n},
                        {"count", entries.size()},
                        {"scan", entry.scan.string()},
                        {"name", entry.name}});
    status = std::max(status, run_entry(entry, request.skip_done, console, stop));
    // The summary is saved after each run, so that it exists even if a later scan takes the process down.
    if (entry.state != State::skipped) app::save_summary(request.job.output, entries, true);
    if (request.job.link != nullptr && request.job.link->broken().stop_requested()) break;
  }
  app::save_summary(request.job.output, entries, true);
  console.begin_scan("", "", {{"event", "summary"}, {"file", app::summary_in(request.job.output).string()}});
  if (!console.quiet())
    fmt::print("{}{}", study_table(entries), labelled("Wrote", app::summary_in(request.job.output).string()));
  std::fflush(stdout);
  throw_if_stopped(stop);
  const auto failed = std::ranges::count(entries, false, &app::StudyEntry::has_volume);
  if (failed > 0) console.error(fmt::format("{} of {} scans gave no volume", failed, entries.size()), status);
  return status;
}

}  // namespace recon::cli
