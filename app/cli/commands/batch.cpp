#include <nlohmann/json.hpp>

#include "app/cli/commands.hpp"
#include "app/cli/describe.hpp"
#include "app/core/jobs/in_memory.hpp"
#include "io/volumes/volume_name.hpp"

namespace recon::cli {
namespace {

std::string summary(const app::Job& job, const app::Report& report) {
  const RunResult& result = report.result;
  const auto& frames = report.frames;
  std::string text = describe_corrections(report);
  if (!frames.empty()) {
    text += labelled("Wrote", fmt::format("{} frames, {} to {}", frames.size(), frames.front().output,
                                          frames.back().output));
  } else if (!job.output.empty()) {
    text += labelled("Wrote", io::VolumeName(job.output, false).path().string());
  }
  if (const io::Storage& stored = report.storage; stored.whole_numbers()) {
    text += labelled("Window", fmt::format("{:g} to {:g} as 0 to {:g}; {} voxels lie below and {} above",
                                           stored.window[0], stored.window[1], stored.greatest(),
                                           stored.clipped_below, stored.clipped_above));
  }
  text +=
      labelled("Values",
               fmt::format("{:.4g} to {:.4g} {}", result.statistics.min, result.statistics.max,
                           report.scale.converts() ? "HU" : fmt::format("per {}", length_unit(report.scan))));
  if (report.quality)
    text += labelled("Quality", app::describe_quality(*report.quality, report.scan, report.scale));
  text += labelled("Hash", result.hash);
  if (report.runs > 1)
    text += labelled("Check", "the same bits from " + app::describe_check(app::repeat_json(report)));
  if (const auto& found = result.convergence) {
    const auto [x, y, z] = found->size;
    return text +
           labelled("Residual", fmt::format("{:.4g} after {} iterations, on {} x {} x {} voxels",
                                            found->residual, found->residuals.size(), x, y, z)) +
           labelled("Time", fmt::format("{}; projection took {}, and back-projection {}",
                                        format_duration(report.total_seconds),
                                        format_duration(result.seconds.project),
                                        format_duration(result.seconds.backproject)));
  }
  return text + labelled("Time", fmt::format("{}; back-projection took {} at {:.1f} GUPS",
                                             format_duration(report.total_seconds),
                                             format_duration(result.seconds.backproject), report.gups()));
}

std::string describe_mismatches(const app::Report& report) {
  const auto describe_run = [](int run, const std::string& hash, bool all_zero) {
    return labelled(fmt::format("Run {}", run), hash + (all_zero ? ": every voxel is zero" : ""));
  };
  std::string text = describe_run(1, report.result.hash, report.result.all_zero);
  for (const app::Mismatch& mismatch : report.mismatches) {
    text += describe_run(mismatch.run, mismatch.hash, mismatch.all_zero) + labelled("Stage", mismatch.stage) +
            describe_difference(mismatch.difference);
  }
  return text;
}

}  // namespace

int run_batch(const app::Job& job, Console& console, const std::stop_token& stop,
              const app::RecordedRun* recorded) {
  const app::Report report =
      job.output.empty() ? app::run_job_for_hash(job, console, stop) : app::run_job(job, console, stop);
  console.end_progress();
  if (!report.mismatches.empty()) {
    fmt::print("{}", describe_mismatches(report));
    console.error(app::describe_mismatch(
                      report, report.frames.empty() ? job.output.string() : report.frames.back().output),
                  kDiffers);
    return kDiffers;
  }
  console.emit({{"event", "done"}, {"output", job.output.string()}, {"hash", report.result.hash}});
  if (!console.quiet()) fmt::print("{}", summary(job, report));
  if (recorded == nullptr) return kDone;
  if (report.result.hash != recorded->hash) {
    console.error(fmt::format("the hash differs from {}, which {} records. {}", recorded->hash,
                              recorded->name.string(), recorded->explain_other_hash(report)),
                  kDiffers);
    return kDiffers;
  }
  if (!console.quiet()) fmt::print("{}", labelled("Repeated", "the same hash as " + recorded->name.string()));
  return kDone;
}

int run_sweep(const app::Job& job, const app::Sweep& sweep, Console& console, const std::stop_token& stop) {
  const app::SweepReport result = app::run_sweep_job(job, sweep, console, stop);
  console.end_progress();
  const Index best = result.sharpest();
  if (best == 0 || best + 1 == sweep.count)
    console.warned("the sharpest slice is at an end of the sweep, so the best value may lie beyond it");
  console.emit({{"event", "done"}, {"output", job.output.string()}, {"hash", result.report.result.hash}});
  if (console.quiet()) return kDone;
  fmt::print("{}", labelled("Slice", fmt::format("{:<24}sharpness", sweep.key)));
  for (Index step = 0; step < sweep.count; ++step) {
    fmt::print("{}", labelled(fmt::to_string(step),
                              fmt::format("{:<24}{:.4f}{}", sweep.value(step), result.sharpness[step],
                                          step == best ? "  sharpest" : "")));
  }
  fmt::print("{}", labelled("Wrote", job.output.string()));
  return kDone;
}

}  // namespace recon::cli
