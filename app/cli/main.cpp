#include <malloc.h>

#include <exception>
#include <nlohmann/json.hpp>
#include <ranges>

#include "app/cli/arguments.hpp"
#include "app/core/output/outputs.hpp"
#include "app/core/previews/worker.hpp"
#include "app/core/ranks/worker_rank.hpp"
#include "io/mpi/launch.hpp"
#include "io/scan/preset.hpp"
#include "io/scan/scan_file.hpp"
#include "io/system/input_file.hpp"
#include "io/system/interrupts.hpp"
#include "io/system/pending_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::cli {
namespace {

/// Returns the override that stacks these scans onto another.
std::string joining(std::span<const std::filesystem::path> others) {
  io::Json names = io::Json::array();
  for (const std::filesystem::path& scan : others) names.push_back(io::utf8_name(absolute(scan).string()));
  return "stack.scans=" + io::toml_value(names);
}

int dispatch_batch(Arguments& a, Console& console, const std::stop_token& stop) {
  if (a.join) a.overrides.push_back(joining(std::span(a.scans).subspan(1)));
  const auto recorded = app::RecordedRun::of(a.scan);
  if (recorded && !a.job.output.empty())
    io::refuse_overwriting(app::existing_outputs(a.job), recorded->files);
  a.job.settings =
      recorded ? recorded->settings_to_repeat(a.overrides) : io::load_settings(a.scan, a.overrides);
  if (a.skip_done && skip_if_done(a.job, console)) return kDone;
  if (a.sweep) return run_sweep(a.job, *a.sweep, console, stop);
  // The settings of the output change no voxel.
  const bool repeats = recorded && std::ranges::all_of(a.overrides, [](const std::string& set) {
                         return set.starts_with("output.");
                       });
  return run_batch(a.job, console, stop, repeats ? &*recorded : nullptr);
}

int dispatch(Arguments& a, Console& console, const std::stop_token& stop) {
  io::refuse_overwriting(
      std::array{a.job.output, a.job.report, a.job.preview, a.job.snapshot, a.calibration.output}, a.presets);
  for (const auto& preset : std::views::reverse(a.presets)) {
    const std::vector<std::string> overrides = io::overrides_of(io::read_preset(preset));
    a.overrides.insert(a.overrides.begin(), overrides.begin(), overrides.end());
  }
  switch (a.command) {
    case Command::study:
      io::check_overrides(a.overrides);
      if (a.watch) run_watch({a.scans, a.overrides, a.job, true}, console, stop);
      return run_study({a.scans, a.overrides, a.job, a.skip_done}, console, stop);
    case Command::batch:
      return dispatch_batch(a, console, stop);
    case Command::calibrate:
      a.calibration.settings = io::load_settings(a.scan, a.overrides);
      return run_calibrate(a.calibration, a.job.resources, a.json, console, stop);
    case Command::info: {
      const auto recorded = app::RecordedRun::of_any_output(a.scan);
      if (recorded && a.job.output.empty() && a.overrides.empty())
        return run_recorded_info(*recorded, a.json);
      a.job.settings =
          recorded ? recorded->settings_to_repeat(a.overrides) : io::load_settings(a.scan, a.overrides);
      return run_info(a.job, a.json, console);
    }
    case Command::project:
      return run_project({a.volume, a.scan, a.overrides, a.job}, a.json, console, stop);
    case Command::diff:
      return run_diff(a.comparison, a.json, console, stop);
    case Command::devices:
      return run_devices(a.job.device, a.test_devices, a.json, stop);
    case Command::simulate:
      return run_simulate(a.simulation, a.simulation_folder, console, stop);
    case Command::bench:
      if (!a.scan.empty()) a.bench.scan = io::load_settings(a.scan, a.overrides);
      a.bench.overrides = a.overrides;
      a.bench.device = a.job.device;
      a.bench.resources = a.job.resources;
      return a.bench_previews ? run_preview_bench(a.bench, a.json, stop)
                              : run_bench(a.bench, a.json, console, stop);
    case Command::preview_worker:
      app::serve_previews(a.job.device, stop);
      return kDone;
    case Command::desktop:
      break;
  }
  open_desktop(a.scan);
}

/// Runs this process's part. In an MPI launch, every rank but the root only works for the root.
int take_part(Arguments& a, std::optional<mpi::Link>& link, Console& console,
              const io::Interrupts& interrupts) {
  console.set_style(a.progress, a.quiet);
  if (a.command == Command::batch) a.job.finish_early = interrupts.finish_early();
  if (a.mpi && mpi::is_launched()) {
    a.job.link = &link.emplace(a.mpi_timeout, interrupts.stop());
  } else if (a.mpi) {
    console.warned("--mpi has no effect, since neither mpirun nor srun started this process");
  } else if (const int ranks = mpi::launched_ranks().value_or(1);
             ranks > 1 && !a.job.output.empty() && !a.scans.empty()) {
    console.warned(
        fmt::format("each of {} ranks does a whole job by itself. Give --mpi to share one", ranks));
  }
  if (!link || link->rank() == 0) return dispatch(a, console, interrupts.stop());
  app::run_worker_rank(a.job, interrupts.stop());
  return kDone;
}

std::string cancelled_message(const std::optional<Arguments>& a) {
  std::string_view outcome = "nothing was written";
  if (a && a->job.resume) outcome = "the same command goes on from here";
  if (a && a->job.settings.frames.is_series()) outcome = "finished frames are kept";
  if (a && a->command == Command::study)
    outcome = "finished scans are kept, and --skip-done goes on from there";
  if (a && a->watch) outcome = "finished scans are kept, and the same command goes on from there";
  return fmt::format("cancelled{}; {}", a && a->job.link != nullptr ? ", or another rank has died" : "",
                     outcome);
}

int run(int count, const char* const* words) {
  // Without this, each thread's heap would keep the largest image that it ever read, far past the memory
  // limit.
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet
  // A heap that gave back less would have the system clear its pages again for each image.
  mallopt(M_TRIM_THRESHOLD, 4 * kMiB);  // NOLINT(concurrency-mt-unsafe): as above
  // The thread library calls std::terminate when it cannot start a thread.
  std::set_terminate([] {
    std::fputs(
        "error: the system refused memory or a thread. Lower --threads, or raise the process's limits\n",
        stderr);
    std::_Exit(kFailure);
  });
  const io::Interrupts interrupts;
  Console console;
  std::optional<Arguments> arguments;
  std::optional<mpi::Link> link;
  int status = kDone;
  try {
    arguments = parse_arguments(count, words);
    if (arguments) status = take_part(*arguments, link, console, interrupts);
    if (std::fflush(stdout) != 0)
      throw ResourceError("cannot write to standard output: {}", io::last_system_error());
  } catch (const Cancelled&) {
    if (!link || link->rank() == 0) console.error(cancelled_message(arguments), interrupts.status());
    if (link) link->abandon(mpi::kSignalled);
    interrupts.pass_on();
  } catch (const std::exception& error) {
    const Failure failure = failure_of(error);
    status = failure.status;
    if (!link || !link->was_dismissed()) console.error(failure.message, status);
  }
  // The link is closed only now, because a launcher kills the other ranks as soon as one ends with a failure.
  if (link) link->close(interrupts.stop());
  return status;
}

}  // namespace

Failure failure_of(const std::exception& error) {
  if (const auto* refused = dynamic_cast<const std::filesystem::filesystem_error*>(&error)) {
    return {fmt::format("cannot use \"{}\": {}", refused->path1().string(), refused->code().message()),
            refused->code() == std::errc::filename_too_long ? kBadInput : kFailure};
  }
  return {message_of(error), dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailure};
}

}  // namespace recon::cli

int main(int argc, char** argv) {
  try {
    return recon::cli::run(argc, argv);
  } catch (...) {
    std::fputs("error: the run failed, and its cause could not be reported\n", stderr);
    return recon::cli::kFailure;
  }
}
