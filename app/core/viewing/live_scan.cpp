#include "app/core/viewing/live_scan.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/record.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/machine.hpp"
#include "recon/analytic/fdk.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/cpu/cpu_device.hpp"

namespace recon::app {
namespace {

/// A coarse slice uses at most about this many views, and this many pixels across.
constexpr Index kCoarseViews = 120;
constexpr Index kCoarsePixels = 200;

void make_up_geometry(io::GeometrySettings& g) {
  // Angles that are known may decide how the files are grouped.
  const std::optional<double> step = std::exchange(g, {}).angle_step_deg;
  g.source_to_axis_mm = g.source_to_detector_mm = 1e6;
  g.pixel_mm = {1, 1};
  g.angle_step_deg = step;
  if (!step) g.arc_deg = 360;
}

Scan coarsened(const Scan& scan) {
  const auto cache = scan.cache().get(
      "coarse images", fmt::format("{} {}", scan.images().name(0), sparse_views(scan, kCoarseViews).size()),
      {}, [](const Context& /*context*/) { return std::make_shared<MeasurementCache>(); });
  const ImageSize size = scan.geometry().size;
  const Index factor = ceil_div(size.columns, kCoarsePixels);
  const std::vector<Index> views = sparse_views(scan, kCoarseViews);
  return Scan(scan.binned({factor, size.rows >= 8 * factor ? factor : 1}).with_views(views).acquisition(),
              scan.corrections().only({Changes::levels, Changes::contrast, Changes::unit}), *cache);
}

/// Gives the grid's slice, with voxels `reduction` times as large within it. They start at the same corner.
VolumeGrid reduced_slice_of(const VolumeGrid& grid, Plane plane, Index index, Index reduction) {
  VolumeGrid slice = grid.slice(index, plane.normal);
  for (const int axis : {plane.across, plane.up}) {
    slice.size[axis] = ceil_div(grid.size[axis], reduction);
    slice.voxel_mm[axis] *= static_cast<double>(reduction);
    slice.center_mm = slice.center_mm + static_cast<double>(slice.size[axis] * reduction - grid.size[axis]) /
                                            2 * grid.step(axis);
  }
  return slice;
}

/// Returns text that changes when a file that the settings name or match appears, disappears or is written
/// to. It reads no pixels, so it is quick, and also works for a scan that is still incomplete.
std::string input_stamp(const io::ScanSettings& settings) {
  std::string stamp;
  const auto add = [&](const std::filesystem::path& file) {
    std::error_code absent;
    stamp += fmt::format("{} {} {}\n", file.filename().string(), file_size(file, absent),
                         last_write_time(file, absent).time_since_epoch().count());
  };
  io::for_each_setting(settings, [&]<class Value>(const io::Key& /*key*/, const Value& field) {
    if constexpr (std::is_same_v<Value, io::FileSet>) {
      if (!field.pattern.empty()) std::ranges::for_each(io::match_files(settings.folder, field.pattern), add);
      for (const std::string& name : field.list) add(io::resolve_path(settings.folder, name));
    } else if constexpr (std::is_same_v<Value, std::optional<std::string>>) {
      if (field) add(io::resolve_path(settings.folder, *field));
    }
  });
  return stamp;
}

}  // namespace

/// The cache is valid for as long as `identity`, which describes the images, stays the same.
struct LiveScan::Images {
  std::string identity;
  std::shared_ptr<MeasurementCache> fine = std::make_shared<MeasurementCache>();
};

LiveScan::LiveScan(const io::ScanSource& source, const io::Json& document, const LiveScan* earlier,
                   const Context& context)
    : images_(earlier != nullptr ? earlier->images_ : nullptr) {
  try {
    open(source, document);
    if (!scan().has_images()) return;
    resolve_readings(resolved_, context, images_->fine, missing_.empty());
    resolved_.scan = resolved_.scan.keeping_rows(io::free_host_memory() / 4);
    if (!missing_.empty()) return;
    resolve_after_readings(resolved_, context);
    // The scan's own method has accepted its arc, and the fewer views of a coarse slice may just fall short.
    const Fdk fdk(FdkOptions{scan().settings.method.fdk.filter, true});
    if (fdk.can_reconstruct(resolved_.scan)) preview_method_ = resolved_.make_method(fdk.options());
  } catch (const Cancelled&) {
    throw;
  } catch (const Contradiction& contradiction) {
    resolved_.contradiction = contradiction;
  } catch (const std::exception& error) {
    problem_ = message_of(error);
  }
  if (resolved_.contradiction) problem_ = resolved_.contradiction->cause();
}

void LiveScan::open(const io::ScanSource& source, const io::Json& document) {
  io::ScanSettings settings = source.settings_of(document);
  stamp_ = input_stamp(settings);
  stamped_ = settings;
  missing_ = io::missing_keys(settings);
  if (!missing_.empty()) {
    if (missing_.front().starts_with("projections.")) return;
    make_up_geometry(settings.geometry);
  }
  resolved_ = Resolved(io::open_scan(settings));

  const auto [transpose, flip_columns, flip_rows] = scan().upright_turn;
  const SourceInfo& info = scan().acquisition.projections->info();
  std::string identity = io::compact_text({io::to_json(settings)["projections"], transpose, flip_columns,
                                           flip_rows, info.views, info.size.columns, info.size.rows}) +
                         stamp_;
  if (!images_ || images_->identity != identity) images_ = std::make_shared<Images>(std::move(identity));
  inputs_ = inputs_digest(scan());
}

bool LiveScan::inputs_changed() const {
  try {
    return stamped_ && input_stamp(*stamped_) != stamp_;
  } catch (const std::exception&) {
    return problem_.empty();
  }
}

Picture LiveScan::projection(Index view, bool corrected, const Context& context) const {
  const Scan& own = resolved_.scan.whole();
  const ImageSize size = own.geometry().size;
  return {size, corrected ? own.corrected(context).line_integrals(view, {0, size.rows})
                          : read_floats(own.images(), view, {0, size.rows})};
}

Picture LiveScan::sinogram(Index row, bool corrected, const Context& context) const {
  const Scan own = corrected ? resolved_.scan.whole().corrected(context) : resolved_.scan.whole();
  const ImageSize size{own.geometry().size.columns, own.geometry().view_count()};
  Picture picture{size, std::vector<float>(size.pixels())};
  Threads(reading_threads(own.images().info(), 0, context)).for_each(size.rows, [&](Index view) {
    throw_if_stopped(context.stop);
    const Range rows{row, row + 1};
    std::ranges::copy(corrected ? own.line_integrals(view, rows) : read_floats(own.images(), view, rows),
                      &picture.values[view * size.columns]);
  });
  return picture;
}

Picture LiveScan::slice(Plane plane, Index index, bool coarse, const Context& context) const {
  const Context on_host = on_cpu(coarse ? context.muted() : context);
  // A comparison shares the images' cache, where its models would take the place of these for every slice.
  const Scan own = *corrected_->get(coarse ? "coarse" : "fine", "", on_host, [&](const Context& inner) {
    return (coarse ? coarsened(resolved_.scan) : resolved_.scan).corrected(inner);
  });
  const auto [shorter, longer] = std::minmax(grid().size[plane.across], grid().size[plane.up]);
  const Index reduction = coarse ? std::min(ceil_div(longer, kCoarsePixels), ceil_div(shorter, 8)) : 1;
  const VolumeGrid part = reduced_slice_of(grid(), plane, index, reduction);
  const ImageSize size{part.size[plane.across], part.size[plane.up]};
  try {
    return {size, reconstruct_part(own, *preview_method_, grid(), part, on_host), reduction};
  } catch (const OutsideFieldOfView&) {
    return {size, std::vector(size.pixels(), own.outline().scale.air), reduction};
  }
}

}  // namespace recon::app
