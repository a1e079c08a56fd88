#include "app/core/setup/projected_scan.hpp"

#include "app/core/setup/resolve.hpp"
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
Resolved with_any_method(io::ScanSettings settings, const std::function<Resolved(io::OpenScan)>& resolve_by) {
  try {
    return resolve_by(io::open_scan(settings));
  } catch (const InputError&) {
    if (!settings.method.is_analytic()) throw;
    settings.method.algorithm = Algorithm::sirt;
    return resolve_by(io::open_scan(settings));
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
  if (settings.projections.files.pattern == "none" && settings.geometry.arc_deg &&
      !settings.geometry.direction)
    asked_.geometry.direction = open_.settings.geometry.direction = io::Turning::given;
  open_.warnings.pop_back();  // This drops the warning that there are no images.
}

Geometry ProjectedScan::all_views() const {
  Geometry all = io::stored_geometry(open_).geometry;
  if (asked_.stack.scans.empty()) return all;
  if (!open_.stacked) throw InputError("the scans of a stack are placed by their images, and there are none");
  const std::vector<StackedScan> placed = with_any_method(asked_, [&](io::OpenScan scan) {
                                            return resolve(std::move(scan), context_.muted());
                                          }).stack;
  // The stack is sorted by height, and no two of its scans have the same.
  const auto shift_of = [&](const io::OpenScan& scan) {
    const Vec3 middle = scan.acquisition.orbit.center;
    return std::ranges::min(placed, {},
                            [&](const StackedScan& each) {
                              return std::abs(dot(each.scan.orbit().center - middle, each.scan.orbit().axis));
                            })
        .shift;
  };
  all.translate(shift_of(open_));
  for (const io::OpenScan& other : *open_.stacked) {
    Geometry own = io::stored_geometry(with_measured_geometry(other, context_.muted())).geometry;
    if (own.size != all.size || own.shape != all.shape)
      throw InputError("the images of {} differ from the first scan's. Make a projector for each scan",
                       other.settings.file.string());
    own.translate(shift_of(other));
    std::ranges::copy(own.views, back_inserter(all.views));
  }
  return all;
}

VolumeGrid ProjectedScan::default_grid() const {
  const auto as_given = [](io::OpenScan scan) { return resolve_as_given(std::move(scan), {}); };
  const bool is_turned = asked_.volume.turn_deg && asked_.volume.turn_deg->automatic;
  if (open_.has_images()) {
    return with_any_method(asked_,
                           [&](io::OpenScan scan) {
                             if (is_turned || scan.stacked) return resolve(std::move(scan), context_.muted());
                             io::OpenScan measured = open_;
                             measured.settings.method = scan.settings.method;
                             return as_given(std::move(measured));
                           })
        .grid;
  }
  if (is_turned) throw InputError("volume.turn_deg is \"auto\", and there are no images to measure it in");
  return with_any_method(with_blank_images(asked_, io::stored_geometry(open_).geometry), as_given).grid;
}

}  // namespace recon::app
