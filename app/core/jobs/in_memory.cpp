#include "app/core/jobs/in_memory.hpp"

#include "gpu/device_memory.hpp"
#include "io/system/machine.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::app {
namespace {

class GpuSink final : public VolumeSink {
 public:
  GpuSink(const VolumeGrid& grid, int gpu, float* voxels)
      : slice_voxels_(grid.slice_voxels()), home_(gpu::open_site(gpu)), voxels_(voxels) {}

  [[nodiscard]] Site home() const override { return home_; }
  void write(Range slices, std::span<const float> voxels) override {
    home_.gpu()->copy(voxels.data(), voxels_ + slices.begin * slice_voxels_,
                      std::ssize(voxels) * kFloatBytes);
  }

 private:
  Index slice_voxels_;
  Site home_;
  float* voxels_;
};

/// The workers' limits date from before the volume took its place on a GPU.
Context with_what_is_left(Context context) {
  for (Worker& worker : context.workers) {
    worker.gpu.bytes =
        std::min(worker.gpu.bytes, spare_of(worker.device->free_device_memory()) / worker.gpu.shared_by);
  }
  return context;
}

RunResult run_into(VolumeSink&& sink, const Resolved& resolved, const Context& context) {
  return reconstruct(resolved.scan, *resolved.method, resolved.grid, sink, context);
}

Report run_without_files(const Job& job, JobObserver& observer, const std::stop_token& stop,
                         const std::function<RunResult(const Resolved&, const Context&)>& run) {
  if (job.settings.frames.is_series())
    throw InputError(
        "a time series has several volumes. Choose one with frames.index, or write them all to files");
  const Stopwatch watch;
  Report report;
  ReportKeeper keeper(report, observer);
  Context context = host_context(job.resources, stop, &keeper);
  io::OpenScan opened = io::open_scan(job.settings);
  report.note_workers(add_workers(context, job.device, job.resources));
  const Resolved resolved =
      resolve(std::move(opened), context, {.with_workers = [&] { return context; }, .quality = job.quality});
  report.note_resolved(resolved);
  if (job.quality) report.measure_quality(resolved, context);
  report.note_result(run(resolved, context));
  report.result.require_plausible();
  report.total_seconds = watch.seconds();
  return report;
}

}  // namespace

Floats allocate_floats(Index count, std::string_view what, std::optional<int> gpu) {
  if (gpu) {
    const std::shared_ptr<float> floats = gpu::allocate_on(*gpu, count);
    return {floats, floats.get()};
  }
  if (const Index free = io::free_host_memory(); count * kFloatBytes > spare_of(free)) {
    throw ResourceError("{} needs {} of memory, and {} is free. Write it to a file instead", what,
                        format_bytes(count * kFloatBytes), format_bytes(free));
  }
  Floats floats(new float[count]);
  prefer_huge_pages(std::as_writable_bytes(std::span(floats.get(), count)));
  return floats;
}

HeldVolume run_job_in_memory(const Job& job, std::optional<int> gpu, JobObserver& observer,
                             const std::stop_token& stop) {
  HeldVolume held;
  held.report = run_without_files(job, observer, stop, [&](const Resolved& resolved, const Context& context) {
    const VolumeGrid& grid = resolved.grid;
    held.voxels = allocate_floats(grid.voxels(), "the volume", gpu);
    if (gpu) return run_into(GpuSink(grid, *gpu, held.voxels.get()), resolved, with_what_is_left(context));
    return run_into(MemorySink(grid, context.threads, held.voxels.get()), resolved,
                    context.reserving(reserve_for(grid.voxels(), context)));
  });
  return held;
}

Report run_job_for_hash(const Job& job, JobObserver& observer, const std::stop_token& stop) {
  return run_without_files(job, observer, stop, [](const Resolved& resolved, const Context& context) {
    return run_into(NoSink(), resolved, context);
  });
}

}  // namespace recon::app
