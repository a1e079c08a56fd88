#include "app/core/previews/previewer.hpp"

#include "app/core/setup/inspect_images.hpp"
#include "app/core/setup/values_as_json.hpp"
#include "io/scan/arrange.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/machine.hpp"
#include "recon/analytic/fdk.hpp"
#include "recon/calibration/reduced_scan.hpp"

namespace recon::app {
namespace {

/// A coarse slice uses at most about this many views, and this many pixels across.
constexpr Index kCoarseViews = 120;
constexpr Index kCoarsePixels = 200;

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

/// Returns the grid's voxels, and as many more of them as cover the default volume.
VoxelBox with_surroundings(const Resolved& resolved, const Method& method, const Context& context) {
  VolumeRequest whole = request_for(resolved.grid);
  whole.size.reset();
  whole.center_mm.reset();
  VoxelBox box = resolved.grid.all();
  try {
    const VolumeGrid field = method.lay_out(resolved.scan, whole, context.muted()).grid;
    for (int axis = 0; axis < 3; ++axis) {
      const Range seen = resolved.grid.extent_of(field, axis);
      box[axis] = {std::min<Index>(seen.begin, 0), std::max(seen.end, box[axis].end)};
    }
  } catch (const InputError&) {
    return resolved.grid.all();  // There is no default volume, or it has too many of these voxels.
  }
  return box;
}

/// Gives the scan with other settings, and touches the disk only if it must.
io::OpenScan reopened(const io::OpenScan& known, const io::ScanSettings& settings) {
  try {
    if (!known.stacked) return io::with_settings(known, settings);
  } catch (const InputError&) {
    return io::with_mends(io::open_scan(settings), known.mends);  // The geometry turns the images over.
  }
  return io::with_mends(io::open_scan(settings), known.mends);
}

}  // namespace

/// These serve all scans that have the same `identity`.
struct Previewer::Images {
  io::Json identity;
  io::OpenScan open;
  std::shared_ptr<MeasurementCache> cache = std::make_shared<MeasurementCache>();
};

struct Previewer::Prepared {
  io::Json description;
  std::shared_ptr<Images> images;
  Resolved resolved;
  std::shared_ptr<const Method> method;
  /// The images' cache has room for one model of the sample, and a comparison needs two.
  MeasurementCache corrected;
};

io::Json describe_for_previews(const io::OpenScan& resolved, const io::GeometrySettings& asked,
                               const std::string& inputs) {
  io::Json settings = settled_keys(resolved.settings, asked);
  settings.erase("output");
  const auto [transpose, flip_columns, flip_rows] = resolved.upright_turn;
  return {{"settings", std::move(settings)},
          {"file", resolved.settings.file.native()},
          {"folder", resolved.settings.folder.native()},
          {"mends", resolved.mends},
          {"inputs", {inputs, transpose, flip_columns, flip_rows}}};
}

std::shared_ptr<Previewer::Prepared> Previewer::prepare(const io::Json& scan, const Context& context) {
  if (const auto known = std::ranges::find(recent_, scan, &Prepared::description); known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return recent_.front();
  }
  io::ScanSettings settings = io::settings_from_json(scan.at("settings"));
  settings.file = scan.at("file").get<std::string>();
  settings.folder = scan.at("folder").get<std::string>();
  const io::Json identity = {scan.at("folder"), scan.at("inputs"), scan.at("mends"),
                             scan.at("settings").at("projections")};

  auto prepared = std::make_shared<Prepared>();
  prepared->description = scan;
  for (const auto& other : recent_) {
    if (other->images->identity == identity) prepared->images = other->images;
  }
  if (!prepared->images) {
    io::OpenScan open = io::open_scan(settings);
    if (settings.projections.inspect) keep_decoded_views(open, context);
    prepared->images = std::make_shared<Images>(identity, io::with_mends(std::move(open), scan.at("mends")));
  }

  Resolved& resolved = prepared->resolved =
      resolve_as_given(reopened(prepared->images->open, settings), context.muted());
  const Scan& whole = resolved.scan.whole();
  resolved.scan = Scan(whole.acquisition(), whole.corrections(), prepared->images->cache)
                      .keeping_rows(io::free_host_memory() / 4);
  resolved = resolved.frame(settings.frames.index.value_or(0));
  // The scan's own method has accepted its arc, and the fewer views of a coarse slice may just fall short.
  prepared->method = resolved.make_method(Fdk(FdkOptions{settings.method.fdk.filter, true}).options());
  recent_.push_front(prepared);
  if (recent_.size() > 2) recent_.pop_back();
  return prepared;
}

PreviewSlice Previewer::slice(const io::Json& scan, const SliceRequest& request, const Context& context) {
  const std::shared_ptr<Prepared> prepared = prepare(scan, context);
  const Resolved& resolved = prepared->resolved;
  const Context own = request.coarse ? context.muted() : context.collecting_warnings();
  const Scan corrected =
      *prepared->corrected.get(request.coarse ? "coarse" : "fine", "", own, [&](const Context& inner) {
        return (request.coarse ? coarsened(resolved.scan) : resolved.scan).corrected(inner);
      });

  const VoxelBox shown =
      request.surroundings ? with_surroundings(resolved, *prepared->method, context) : resolved.grid.all();
  PreviewSlice slice{.picture = {}, .grid = resolved.grid.part(shown), .volume = {}, .warnings = {}};
  for (int axis = 0; axis < 3; ++axis)
    slice.volume[axis] = {-shown[axis].begin, resolved.grid.size[axis] - shown[axis].begin};
  const Plane plane = kPlanes.at(request.plane);
  slice.index = index_at_share(request.position, slice.grid.size[plane.normal]);

  const auto [shorter, longer] = std::minmax(slice.grid.size[plane.across], slice.grid.size[plane.up]);
  const Index reduction = request.coarse || shorter * longer > kMostPreviewVoxels
                              ? std::min(ceil_div(longer, kCoarsePixels), ceil_div(shorter, 8))
                              : 1;
  const VolumeGrid part = reduced_slice_of(slice.grid, plane, slice.index, reduction);
  slice.picture = {{part.size[plane.across], part.size[plane.up]}, {}, reduction};
  try {
    slice.picture.values = reconstruct_part(corrected, *prepared->method, slice.grid, part, own);
  } catch (const OutsideFieldOfView&) {
    slice.picture.values.assign(slice.picture.size.pixels(), corrected.outline().scale.air);
  }
  if (!request.coarse) slice.warnings = own.warnings();
  return slice;
}

}  // namespace recon::app
