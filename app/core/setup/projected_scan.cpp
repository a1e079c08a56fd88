#include "app/core/setup/projected_scan.hpp"

#include "io/scan/save_scan.hpp"

namespace recon::app {
namespace {

io::OpenScan with_measured_geometry(io::OpenScan scan, const Context& context) {
  Resolved resolved(std::move(scan));
  resolve_readings(resolved, context);
  resolve_geometry(resolved, context);
  return resolved.open;
}

/// The iterative methods take the paths that FDK refuses.
Resolved with_any_method(io::OpenScan scan, Resolved (*resolve_by)(io::OpenScan, const Context&),
                         const Context& context) {
  try {
    return resolve_by(scan, context);
  } catch (const InputError&) {
    if (!scan.settings.method.is_analytic()) throw;
    scan.settings.method.algorithm = Algorithm::sirt;
    return resolve_by(std::move(scan), context);
  }
}

/// Whatever reads no pixel can then be resolved, since one blank pixel stands for all.
io::ScanSettings with_blank_images(io::ScanSettings settings, const Geometry& stored) {
  static constexpr float kBlank = 0;
  io::ProjectionSettings& p = settings.projections;
  p.flat = p.dark = p.files = {};
  p.frames_per_view = 1;
  settings.arrays[p.files.pattern = "the missing images"] = {
      reinterpret_cast<const std::byte*>(&kBlank),
      io::SampleType::float32,
      {stored.view_count(), stored.size.rows, stored.size.columns},
      {},
      {},
      {}};
  return settings;
}

}  // namespace

ProjectedScan::ProjectedScan(const io::ScanSettings& settings, const Context& context)
    : asked_(settings), context_(context) {
  asked_.corrections = all_corrections();
  open_ = io::open_scan(asked_, io::Absent::warn);
  if (open_.has_images()) {
    open_ = with_measured_geometry(std::move(open_), context);
    return;
  }
  // An arc alone leaves the direction to the images, unless the scan is only a geometry.
  if (settings.projections.files.pattern == io::kNoFiles && settings.geometry.arc_deg &&
      !settings.geometry.direction)
    asked_.geometry.direction = open_.settings.geometry.direction = io::Turning::given;
  open_.warnings.pop_back();  // This drops the warning that there are no images.
}

const Resolved& ProjectedScan::resolved() {
  if (!resolved_) resolved_ = with_any_method(io::open_scan(asked_), resolve, context_.muted());
  return *resolved_;
}

Geometry ProjectedScan::all_views() {
  Geometry all = io::stored_geometry(open_).geometry;
  if (asked_.stack.scans.empty()) return all;
  if (!open_.stacked) throw InputError("the scans of a stack are placed by their images, and there are none");
  all.views.clear();
  for (const auto& [scan, shift] : resolved().joined) {
    Geometry own = io::stored_geometry(scan).geometry;
    if (own.size != all.size || own.shape != all.shape)
      throw InputError("the images of {} differ from the first scan's. Make a projector for each scan",
                       scan.settings.file.string());
    own.translate(shift);
    std::ranges::copy(own.views, back_inserter(all.views));
  }
  return all;
}

VolumeGrid ProjectedScan::default_grid() {
  const bool is_turned = asked_.volume.turn_deg && asked_.volume.turn_deg->automatic;
  if (open_.has_images())
    return is_turned || open_.stacked ? resolved().grid : with_any_method(open_, resolve_as_given, {}).grid;
  if (is_turned) throw InputError("volume.turn_deg is \"auto\", and there are no images to measure it in");
  const io::ScanSettings blank = with_blank_images(asked_, io::stored_geometry(open_).geometry);
  try {
    return with_any_method(io::open_scan(blank), resolve_as_given, {}).grid;
  } catch (const InputError& error) {
    throw InputError("this scan has no default grid, so give one that has a size: {}", error.what());
  }
}

}  // namespace recon::app
