#pragma once

// These functions run the commands once their arguments are parsed. Each returns the exit status.

#include "app/cli/console.hpp"
#include "app/core/jobs/batch.hpp"
#include "app/core/jobs/calibrate.hpp"
#include "app/core/jobs/study.hpp"
#include "app/core/jobs/sweep_job.hpp"
#include "app/core/output/recorded_run.hpp"
#include "app/core/tools/bench.hpp"
#include "app/core/tools/compare_volumes.hpp"
#include "app/core/tools/project.hpp"
#include "app/core/tools/simulate.hpp"

namespace recon::cli {

inline constexpr int kDone = 0;
inline constexpr int kDiffers = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kFailure = 3;

struct Failure {
  std::string message;
  int status = kFailure;
};
Failure failure_of(const std::exception& error);

/// Becomes the desktop app, which is a second program so that this one needs no Qt. `subject` may be empty.
[[noreturn]] void open_desktop(const std::filesystem::path& subject);
/// If the job repeats a recorded run, it must give the same hash, and needs no output.
int run_batch(const app::Job& job, Console& console, const std::stop_token& stop,
              const app::RecordedRun* recorded = nullptr);
int run_study(const app::StudyRequest& request, Console& console, const std::stop_token& stop);
/// Runs one scan of a study, and notes its outcome in the entry. It throws nothing.
int run_entry(app::StudyEntry& entry, bool skip_done, Console& console, const std::stop_token& stop);
/// The request's one scan is the folder to watch. This ends only by throwing.
[[noreturn]] void run_watch(const app::StudyRequest& request, Console& console, const std::stop_token& stop);
/// Returns true, with a message, if the job's outputs are up to date. If the job would only reproduce them
/// and add what is missing, allows it to replace them.
bool skip_if_done(app::Job& job, Console& console);
int run_sweep(const app::Job& job, const app::Sweep& sweep, Console& console, const std::stop_token& stop);
int run_calibrate(const app::CalibrationRequest& request, const app::Resources& resources, bool json,
                  Console& console, const std::stop_token& stop);
/// If the job has an output, the settings or the geometry are written there.
int run_info(const app::Job& job, bool json, Console& console);
int run_recorded_info(const app::RecordedRun& run, bool json);
int run_project(const app::ProjectRequest& request, bool json, Console& console, const std::stop_token& stop);
int run_diff(const app::CompareRequest& request, bool json, Console& console, const std::stop_token& stop);
int run_bench(const app::Bench& bench, bool json, Console& console, const std::stop_token& stop);
int run_preview_bench(const app::Bench& bench, bool json, const std::stop_token& stop);
int run_devices(std::string_view request, bool test, bool json, const std::stop_token& stop);
int run_simulate(const app::Simulation& simulation, const std::filesystem::path& folder, Console& console,
                 const std::stop_token& stop);

}  // namespace recon::cli
