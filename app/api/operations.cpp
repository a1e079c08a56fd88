#include <nlohmann/json.hpp>

#include "app/api/convert.hpp"
#include "app/core/jobs/calibrate.hpp"
#include "app/core/jobs/in_memory.hpp"
#include "app/core/tools/compare_volumes.hpp"
#include "app/core/tools/project.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::api {
namespace {

/// What the user left open stays open, so that it follows later changes.
io::ScanSettings with_measured_geometry(io::ScanSettings given, const io::GeometrySettings& measured) {
  if (given.geometry.per_view()) {
    given.geometry.detector_shift_px = measured.detector_shift_px;
  } else {
    given.geometry = measured;
  }
  return given;
}

}  // namespace

std::string version() { return std::string(app::version()); }

Volume reconstruct(const Scan& scan, const Options& options) {
  return guarded([&] {
    Listener listener(options);
    const std::optional<int> gpu = scan.state().gpus.front();
    const auto [report, voxels] = app::run_job_in_memory(job_for(scan, options), gpu, listener, options.stop);
    return Volume{{voxels, shape_of(report.grid), gpu},
                  from_engine(report.grid),
                  report.scale.converts(),
                  report.result.hash,
                  io::readable_text(app::report_json(report))};
  });
}

std::string reconstruct_to_file(const Scan& scan, const FileOutput& output, const Options& options) {
  return guarded([&] {
    app::Job job = job_for(scan, options);
    if (!output.replace && exists(output.path))
      throw InputError("{} exists. Set replace, or choose another name", output.path.string());
    job.output = output.path;
    job.replace = output.replace;
    job.runs = std::max(output.repeat, 0);
    job.repeat_device = output.repeat_device;
    job.repeat_slices = output.repeat_slices;
    Listener listener(options);
    const app::Report report = app::run_job(job, listener, options.stop);
    if (!report.mismatches.empty()) throw ResultError("{}", app::describe_mismatch(report, job.output));
    return io::readable_text(app::report_json(report));
  });
}

Stack project(const AnyVolume& volume, const Scan& scan, const Options& options) {
  return guarded([&] {
    const auto* view = std::get_if<VolumeView>(&volume);
    const std::optional<int> gpu = view != nullptr ? view->voxels.gpu : std::nullopt;
    const app::Job job = job_for(scan, options, gpu);
    Listener listener(options);
    const Context context = app::host_context(job.resources, options.stop, &listener);
    Stack stack;
    const auto prepare = [&](const io::OpenScan& /*scan*/, const VolumeGrid& views) {
      stack = {app::allocate_floats(views.voxels(), "the stack of projections", gpu), shape_of(views), gpu};
      return gpu ? 0 : app::reserve_for(views.voxels(), context);
    };
    const auto take = [&](const io::VolumeSource& views, const std::function<void(double)>& step) {
      fill_pages(stack, views.read, step);
    };
    app::project_volume(*open_volume(volume, "the volume"), job, {prepare, take}, context);
    return stack;
  });
}

Calibration calibrate(const Scan& scan, const Options& options, const std::optional<Beads>& beads) {
  return guarded([&] {
    const app::Job job = job_for(scan, options);
    app::CalibrationRequest request;
    request.settings = job.settings;
    request.beads = beads.has_value();
    request.spacing_mm = beads.value_or(Beads{}).spacing_mm;
    request.needs_axis = true;
    Listener listener(options);
    const app::Calibration found =
        app::calibrate(request, app::host_context(job.resources, options.stop, &listener));
    return Calibration{
        Scan(std::make_shared<Scan::State>(
            with_measured_geometry(scan.state().settings, found.scan.settings.geometry), scan.state().gpus)),
        io::readable_text(app::calibration_json(found))};
  });
}

Difference diff(const AnyVolume& a, const AnyVolume& b, std::optional<double> tolerance,
                const Options& options) {
  return guarded([&] {
    if (!(tolerance.value_or(0) >= 0)) throw InputError("the tolerance must be 0 or more");
    app::CompareRequest request;
    request.tolerance = tolerance;
    const auto first = open_volume(a, "the first volume");
    const app::Comparison found =
        app::compare_volumes(*first, *open_volume(b, "the second volume"), request, options.stop);
    for (const std::string& warning : found.warnings) Listener(options).warned(warning);
    return Difference{found.passes(), io::readable_text(app::comparison_json(found))};
  });
}

Volume read_volume(const std::filesystem::path& path, const Options& options) {
  return guarded([&] {
    const auto file = io::open_volume(path);
    const VolumeGrid grid = file->layout().volume_grid();
    Listener listener(options);
    if (!file->layout().warning.empty()) listener.warned(file->layout().warning);
    std::vector<Digest> digests;
    const auto read = [&](Index slice, std::span<float> voxels) {
      throw_if_stopped(options.stop);
      file->read(slice, {0, grid.size[1]}, voxels);
      digests.push_back(slice_digest(voxels));
    };
    Stack voxels{app::allocate_floats(grid.voxels(), path.string()), shape_of(grid)};
    fill_pages(voxels, read, std::bind_front(&Listener::progressed, &listener));
    return Volume{std::move(voxels), from_engine(grid), file->layout().hounsfield(), volume_hash(digests),
                  ""};
  });
}

}  // namespace recon::api
