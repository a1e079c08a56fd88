#include "app/core/tools/project.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/report.hpp"
#include "app/core/setup/projected_scan.hpp"
#include "io/scan/save_scan.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "io/volumes/open_volume.hpp"
#include "io/volumes/pending_volume.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/projectors/forward_projection.hpp"

namespace recon::app {
namespace {

VolumeGrid grid_of(const io::ImageFile& volume, const Context& context) {
  const io::ImageLayout& layout = volume.layout();
  const VolumeGrid grid = layout.volume_grid();
  require_right_angles(grid, volume.path().string());
  if (layout.hounsfield())
    throw InputError("{} holds Hounsfield units, and line integrals need attenuation per mm",
                     volume.path().string());
  if (!layout.warning.empty()) context.warn(layout.warning);
  if (layout.grid) return grid;
  context.warn(fmt::format("{} does not place its voxels, so they are taken for 1 mm, round the origin",
                           volume.path().string()));
  return {grid.size, {1, 1, 1}, {}};
}

io::Json projection_fields(const io::ImageFile& volume, const io::ScanSettings& scan) {
  io::Json fields{{"recon_format_version", io::kFormatVersion},
                  {"recon_version", version()},
                  {"recon_projection_of", {io::utf8_name(volume.path().filename().string())}},
                  {"recon_settings", voxel_settings(scan)}};
  if (const std::string source = source_of(scan); !source.empty()) fields["recon_source"] = source;
  return fields;
}

/// Works like load_settings(), but the scan need not name images.
io::ScanSettings load_geometry(const std::filesystem::path& scan, std::vector<std::string> overrides) {
  if (!io::ScanSource::locate(scan).read().contains("/projections/files"_json_pointer))
    overrides.insert(overrides.begin(), std::string(kNoImages));
  return io::load_settings(scan, overrides);
}

}  // namespace

void require_right_angles(const VolumeGrid& grid, std::string_view name) {
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(dot(grid.axes[axis], grid.axes[(axis + 1) % 3])) > 1e-4)
      throw InputError("the axes of {} are not at right angles. Resample it first", name);
  }
}

void require_rays_to_meet(const Geometry& geometry, const VolumeGrid& grid, std::string_view name) {
  if (geometry.views_for(grid).empty())
    throw InputError("no ray of the scan meets {}, whose middle is at [{:.4g}, {:.4g}, {:.4g}] mm", name,
                     grid.center_mm.x, grid.center_mm.y, grid.center_mm.z);
}

Projected project_volume(const io::ImageFile& volume, const Job& job, const ViewTaker& taker,
                         const Context& context) {
  const Stopwatch watch;
  const ProjectedScan projected_scan(job.settings, context.without_progress());
  const io::OpenScan& scan = projected_scan.open();
  context.warn(scan.warnings);
  const VolumeGrid grid = grid_of(volume, context);
  const auto [geometry, orbit, lacks_closing_view] = io::stored_geometry(scan);
  require_rays_to_meet(geometry, grid, volume.path().string());
  const auto [across, down] = mean_distances(geometry, orbit).pixel_mm;
  const VolumeGrid stack{
      {geometry.size.columns, geometry.size.rows, geometry.view_count()}, {across, down, 1}, {}};
  const Index taker_bytes = taker.prepare(scan, stack);

  Warnings warnings;
  Worker worker = make_worker(choose_device(job.device, warnings), job.resources, {context.threads, {}, {}});
  worker.reserved.host = taker_bytes + volume.layout().scratch_bytes + volume.layout().page_bytes();
  context.warn(warnings);
  const auto read_slice = [&](Index slice, std::span<float> voxels) {
    volume.read_at_home(slice, {0, grid.size[1]}, SampleType::float32, std::as_writable_bytes(voxels));
  };
  constexpr double kProjectingShare = 0.8;
  const Site home = volume.home();
  ForwardProjection projected(geometry, grid, worker, context.stop, home);
  if (const auto slice =
          projected.project(read_slice, [&](double share) { context.progress(kProjectingShare * share); }))
    throw InputError("slice {} of {} holds NaN or infinity", *slice, volume.path().string());

  std::vector<Digest> digests(geometry.view_count());
  const auto read_view = [&](Index view, std::span<float> pixels) {
    projected.read(view, pixels);
    digests[view] = home.gpu() != nullptr ? slice_digests(home, pixels, 1).front() : slice_digest(pixels);
  };
  taker.take({stack, projection_fields(volume, scan.settings), read_view, std::span(&volume.path(), 1)},
             [&](double share) {
               throw_if_stopped(context.stop);
               context.progress(std::lerp(kProjectingShare, 1, share));
             });
  Projected result;
  result.warnings = context.warnings();
  result.size = stack.size;
  result.device = worker.device->description();
  result.hash = volume_hash(digests);
  result.project_seconds = projected.seconds();
  result.total_seconds = watch.seconds();
  return result;
}

Projected project_volume(const ProjectRequest& request, const Context& context) {
  Job job = request.job;
  io::PendingVolume target(job.output.empty() ? "projections.nrrd" : job.output, {}, job.replace);
  const auto volume = io::open_volume(request.volume);
  job.settings = load_geometry(request.scan, request.overrides);
  const auto prepare = [&](const io::OpenScan& scan, const VolumeGrid& stack) {
    io::refuse_overwriting(target.name().existing_files(), scan.files);
    io::refuse_overwriting(target.name().existing_files(), io::files_of_volume(*volume));
    target.require_room(stack, io::PendingFile(target.name().path(), true));
    return target.working_bytes(stack);
  };
  const auto take = [&](const io::VolumeSource& views, const std::function<void(double)>& step) {
    target.write(views, context.with_spare(target.working_bytes(views.grid)), step);
  };
  Projected result = project_volume(*volume, job, {prepare, take}, context);
  target.publish();
  result.output = target.name().path();
  return result;
}

}  // namespace recon::app
