#include <condition_variable>
#include <nlohmann/json.hpp>

#include "app/cli/commands.hpp"
#include "app/core/jobs/summary.hpp"
#include "app/core/runs/scan_watcher.hpp"
#include "io/system/pending_file.hpp"

namespace recon::cli {
namespace {

void pause_between_looks(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(
      lock, stop, std::chrono::duration<double>(app::ScanWatcher::kSecondsBetweenLooks),
      [] { return false; });
  throw_if_stopped(stop);
}

void run_arrival(const app::StudyRequest& request, const std::filesystem::path& scan,
                 std::vector<app::StudyEntry>& entries, Console& console, const std::stop_token& stop) {
  // Until a scanner's own file came, its folder was taken for bare images.
  std::erase_if(entries, [&](const app::StudyEntry& each) {
    return (each.scan == scan || each.scan == scan.parent_path()) && !each.has_volume();
  });
  app::StudyEntry entry = app::plan_beside_others(request, scan);
  console.begin_scan(
      entry.name, fmt::format("\nScan {}\n", scan.string()),
      {{"event", "scan"}, {"index", entries.size()}, {"scan", scan.string()}, {"name", entry.name}});
  if (const std::string plain = app::scan_name(scan); entry.name != plain && !exists(entry.job.report)) {
    console.warned(
        fmt::format("{} is from other images or settings, and is kept. If it is from this scan before it was "
                    "complete, delete it",
                    plain));
  }
  run_entry(entry, true, console, stop);
  std::erase_if(entries,
                [&](const app::StudyEntry& each) { return each.scan == scan && each.name == entry.name; });
  entries.push_back(std::move(entry));
}

}  // namespace

void run_watch(const app::StudyRequest& request, Console& console, const std::stop_token& stop) {
  app::ScanWatcher watcher(request.scans.front(), request.job.output, {});
  app::refuse_foreign_summary(app::summary_in(request.job.output));
  io::make_folder(request.job.output);
  const std::string folder = watcher.folder().string();
  const auto announce = [&] {
    std::fflush(stdout);
    console.begin_scan("", fmt::format("\nWatching {} for scans. Ctrl+C ends this\n", folder),
                       {{"event", "watching"}, {"folder", folder}});
  };
  announce();
  for (std::vector<app::StudyEntry> entries;; pause_between_looks(stop)) {
    const std::vector<std::filesystem::path> arrived = watcher.look(request.overrides);
    for (const std::filesystem::path& scan : arrived) {
      run_arrival(request, scan, entries, console, stop);
      std::fflush(stdout);
      try {
        if (entries.back().state != app::StudyEntry::State::skipped || &scan == &arrived.back())
          app::save_summary(request.job.output, entries, false);
      } catch (const Error& error) {
        console.warned(fmt::format("the summary is not up to date: {}", error.what()));
      }
      throw_if_stopped(stop);
    }
    if (!arrived.empty()) announce();
  }
}

}  // namespace recon::cli
