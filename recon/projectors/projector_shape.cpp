#include "recon/projectors/projector_shape.hpp"

#include "recon/core/memory.hpp"

namespace recon {
namespace {

/// The projectors index values with 31 bits.
constexpr Index kMostPieceFloats = (Index{1} << 31) - 1;
constexpr Index kExchangeBytes = 36 * kMiB;
constexpr Index kMostBatchViews = 512;
/// A GPU projects a piece of so many planes and views for longer than it takes to copy the next. Larger ones
/// would only make it wait for the first.
constexpr Index kStagedPlanes = 256;
/// A CPU among peers shows its progress after each piece, which must not take minutes.
constexpr Index kWatchedPlanes = 64;

Index planes_within(const PaddedLayout& layout, Index floats) {
  return std::min(floats, kMostPieceFloats) / layout.plane_floats() - 2;
}

Index bytes_of(const PaddedLayout& layout, Index planes) {
  return (planes + 2) * layout.plane_floats() * kFloatBytes;
}

Index piece_bytes(const ProjectorGeometry& projection, ProjectorCut cut) {
  return bytes_of(projection.volume, cut.slab_planes) + bytes_of(projection.views, cut.batch_views);
}

Index least_piece_bytes(const ProjectorGeometry& projection) {
  return piece_bytes(projection, {std::min<Index>(kSlabGranule, projection.volume.planes), 1});
}

/// `bytes` must hold the least piece.
ProjectorCut cut_to_fit(const ProjectorGeometry& projection, Index bytes = 2 * kMostPieceFloats * kFloatBytes,
                        Index most_planes = INT32_MAX) {
  const PaddedLayout& volume = projection.volume;
  const PaddedLayout& views = projection.views;
  const Index for_views =
      std::min(bytes / 2, bytes - bytes_of(volume, std::min<Index>(kSlabGranule, volume.planes)));
  ProjectorCut cut;
  cut.batch_views = std::clamp<Index>(planes_within(views, for_views / kFloatBytes), 1,
                                      std::min<Index>({views.planes, kMostBatchViews, most_planes}));
  const Index planes =
      std::min(planes_within(volume, (bytes - bytes_of(views, cut.batch_views)) / kFloatBytes), most_planes);
  cut.slab_planes = planes >= volume.planes ? volume.planes : planes / kSlabGranule * kSlabGranule;
  if (cut.slab_planes < 1)
    throw InputError("the volume is too large for the projectors. Choose larger voxels");
  return cut;
}

bool has_memory(const Worker& worker) { return worker.device->free_device_memory() > 0; }

Index table_bytes(const ProjectorGeometry& projection) {
  return projection.views.planes * Index{2 * sizeof(RayView) + sizeof(PixelMatrix)} +
         std::max(Box{projection.volume}.pieces(), Box{projection.views}.pieces()) * Index{sizeof(Sums)} +
         (projection.views.lines + 2 * projection.views.length) * kFloatBytes;
}

/// Cuts the work for each worker, while the arrays are not on a GPU. A GPU holds two pieces.
void stage_pieces(ProjectorShape& shape, const ProjectorGeometry& projection, Index most_bytes,
                  const Context& context) {
  const Index tables = table_bytes(projection);
  for (const Worker& worker : context.workers) {
    if (!has_memory(worker)) {
      shape.cuts.push_back(
          cut_to_fit(projection, most_bytes, context.cluster != nullptr ? kWatchedPlanes : INT32_MAX));
      continue;
    }
    require_memory(tables + 2 * least_piece_bytes(projection), worker.gpu, "on the GPU");
    shape.cuts.push_back(
        cut_to_fit(projection, std::min(most_bytes, (worker.gpu.bytes - tables) / 2), kStagedPlanes));
    shape.memory.device =
        std::max(shape.memory.device, tables + 2 * piece_bytes(projection, shape.cuts.back()));
    shape.idle.device = shape.memory.device - tables;
    shape.steps_on_host = shape.steps_on_host || !worker.device->traits().reaches_host;
  }
}

/// Finds a home for each kind of array, and the memory that they take.
ProjectorShape place_arrays(const ProjectorGeometry& projection, ArrayCounts counts, Index host_bytes,
                            const Context& context, const Worker& worker) {
  const Index volume = projection.volume.bytes();
  const Index views = projection.views.bytes();
  ProjectorShape shape;
  shape.exchange_floats = std::max(least_exchange_floats(projection),
                                   std::min(kExchangeBytes, (volume + views) / 8) / kFloatBytes);
  const Index fixed = table_bytes(projection) + shape.exchange_floats * kFloatBytes;
  const Index projected = counts.projected_volumes * volume + views;
  const Index stepped = counts.stepped_volumes * volume + counts.stepped_views * views;
  if (context.workers.size() == 1 && context.cluster == nullptr && has_memory(worker)) {
    if (fixed + projected + stepped <= worker.gpu.bytes) shape.stepped = Home::device;
    if (shape.stepped == Home::device ||
        (fixed + projected <= worker.gpu.bytes && worker.device->traits().reaches_host))
      shape.projected = Home::device;
  }
  shape.memory.host = worker.reserved.host + host_bytes + fixed;
  const auto add = [&](Home home, Index bytes, Index idle) {
    const auto place = home == Home::device ? &MemoryUse::device : &MemoryUse::host;
    shape.memory.*place += bytes;
    shape.idle.*place += idle;
  };
  add(shape.projected, fixed + projected, projected - volume);
  add(shape.stepped, stepped, stepped);
  return shape;
}

}  // namespace

Index least_exchange_floats(const ProjectorGeometry& projection) {
  return std::max(projection.views.plane_floats(), Index{projection.volume.lines} * projection.volume.planes);
}

Worker pooled_worker(const Context& context) {
  Worker pooled =
      std::ranges::max(context.workers, {}, [](const Worker& each) { return each.device->traits().speed; });
  pooled.threads = 0;
  pooled.host.bytes = 0;
  for (const Worker& worker : context.workers) {
    pooled.threads += worker.threads;
    pooled.host.bytes += worker.host.bytes;
  }
  pooled.host.shared_by = std::max<Index>(pooled.host.shared_by / std::ssize(context.workers), 1);
  pooled.reserved = context.worker().reserved;
  return pooled;
}

bool fits_in_memory(const ProjectorGeometry& projection, ArrayCounts counts, Index host_bytes,
                    const Context& context) {
  const Worker worker = pooled_worker(context);
  return place_arrays(projection, counts, host_bytes, context, worker).memory.host <= worker.host.bytes;
}

ProjectorShape shape_projector(const ProjectorGeometry& projection, ArrayCounts counts, Index host_bytes,
                               const Context& context) {
  const Worker worker = pooled_worker(context);
  ProjectorShape shape = place_arrays(projection, counts, host_bytes, context, worker);
  // Under one limit for both, the least that works may be one at which arrays lie on the GPU.
  if (shape.memory.host > worker.host.bytes && worker.gpu.set_by_user &&
      worker.gpu.bytes == worker.host.bytes) {
    Worker roomier = worker;
    const Index most = std::min(shape.memory.host, spare_of(worker.device->free_device_memory()));
    for (roomier.gpu.bytes = most; roomier.gpu.bytes > worker.gpu.bytes;) {
      const MemoryUse use = place_arrays(projection, counts, host_bytes, context, roomier).memory;
      shape.memory.host = std::min(shape.memory.host, std::max(use.host, use.device));
      roomier.gpu.bytes = use.device - 1;
    }
  }
  require_memory(shape.memory.host, worker.host, "on the host");
  if (shape.projected == Home::device) {
    shape.cuts = {cut_to_fit(projection)};
  } else {
    stage_pieces(shape, projection, 2 * kMostPieceFloats * kFloatBytes, context);
  }
  return shape;
}

ProjectorShape shape_on_disk(const ProjectorGeometry& projection, Index host_bytes, Index more_bytes,
                             const Context& context) {
  // A step touches up to six arrays, and the planes to both sides of its own in some.
  const Index step_bytes =
      8 * std::max(projection.volume.plane_floats(), projection.views.plane_floats()) * kFloatBytes;
  const auto workers = std::ssize(context.workers);
  const Index window = std::max(workers * least_piece_bytes(projection), 2 * step_bytes) + more_bytes / 2;
  ProjectorShape shape{Home::disk, Home::disk, true, {}, window / step_bytes - 1, 0, {}, {}};
  // On the disk, a plane of the volume is turned in the exchange.
  const Index least_exchange = std::max(least_exchange_floats(projection), projection.volume.plane_floats());
  shape.exchange_floats = std::min(least_exchange + more_bytes / 6 / kFloatBytes,
                                   projection.volume.floats() + projection.views.floats());
  // There are two buffers for the exchange, and a copy maps as much again.
  shape.memory.host = context.worker().reserved.host + host_bytes + 2 * table_bytes(projection) + window +
                      3 * shape.exchange_floats * kFloatBytes;
  stage_pieces(shape, projection, window / workers, context);
  return shape;
}

}  // namespace recon
