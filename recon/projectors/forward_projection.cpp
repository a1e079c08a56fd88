#include "recon/projectors/forward_projection.hpp"

#include "recon/projectors/flat_detector.hpp"
#include "recon/projectors/slice_exchange.hpp"
#include "recon/projectors/view_steps.hpp"

namespace recon {
namespace {

Projector projector_for(const ProjectorGeometry& projection, const Worker& worker,
                        const std::stop_token& stop) {
  Context context;
  context.workers = {worker};
  context.stop = stop;
  return {projection, shape_projector(projection, {}, 0, context), context};
}

bool all_finite(const Site& site, std::span<const float> values) {
  int found = 0;
  const std::span flag(&found, 1);
  site.fetch(std::as_writable_bytes(flag), [&](std::span<std::byte> there) {
    if (GpuQueue* gpu = site.gpu()) gpu->copy(&found, there.data(), std::ssize(there));
    site.run(steps::FlagNotFinite{values.data(), bytes_as<int>(there).data()}, 1, std::ssize(values));
  });
  return found == 0;
}

}  // namespace

ForwardProjection::ForwardProjection(const Geometry& geometry, const VolumeGrid& grid, const Worker& worker,
                                     const std::stop_token& stop, Site home)
    : geometry_(&geometry),
      flat_(flat_around(geometry)),
      projection_(flat_, grid),
      projector_(projector_for(projection_, worker, stop)),
      pixels_(projector_.allocate(projection_.views.floats(), Use::projected)),
      home_(std::move(home)),
      site_(projector_.shared_with(home_)) {}

std::optional<Index> ForwardProjection::project(
    const std::function<void(Index, std::span<float>)>& read_slice,
    const std::function<void(double)>& progress) {
  const Index at_a_time = projector_.is_on_device() ? 64 : 256;
  const PaddedLayout& volume = projection_.volume;
  float* voxels = projector_.allocate(volume.floats(), Use::projected);
  SliceExchange slices(projector_, volume, voxels, site_);
  const Index slice = Index{volume.lines} * volume.planes;
  const auto on_gpu = site_.gpu() != nullptr ? site_.allocate<float>(slice) : nullptr;
  const Index at_once = on_gpu ? 1 : std::ssize(projector_.exchange()) / slice;
  const std::span exchange(on_gpu ? on_gpu.get() : projector_.exchange().data(), at_once * slice);
  for (Index first = 0; first < volume.length; first += at_once) {
    const Range some = Range{0, volume.length}.piece(first, at_once);
    for (Index n = 0; n < some.size(); ++n) {
      const std::span values = exchange.subspan(n * slice, slice);
      (on_gpu ? Site() : home_).fetch(std::as_writable_bytes(values), [&](std::span<std::byte> there) {
        read_slice(first + n, bytes_as<float>(there));
      });
      if (!all_finite(site_, values)) return first + n;
    }
    slices.write(some, exchange);
  }
  slices.finish_writing();
  const Range views{0, projection_.views.planes};
  for (Index first = 0; first < views.end; first += at_a_time) {
    projector_.forward(voxels, views.piece(first, at_a_time), pixels_);
    progress(static_cast<double>(first) / static_cast<double>(views.end));
  }
  projector_.wait();
  return std::nullopt;
}

void ForwardProjection::read(Index view, std::span<float> pixels) {
  if (site_.gpu() == home_.gpu()) {
    read_at_site(view, pixels);
    return;
  }
  std::vector<float> on_host(pixels.size());
  read_at_site(view, on_host);
  home_.gpu()->copy(on_host.data(), pixels.data(), std::ssize(pixels) * kFloatBytes);
}

void ForwardProjection::read_at_site(Index view, std::span<float> pixels) {
  const Range all{0, geometry_->size.rows};
  if (!geometry_->is_curved()) {
    read_flat(view, all, pixels.data());
    return;
  }
  const auto flat_rows = [&](Range rows) {
    auto image = site_.allocate<float>(rows.size() * flat_.size.columns);
    read_flat(view, rows, image.get());
    return image;
  };
  resample_view(flat_, *geometry_, view, all, flat_rows, pixels, site_);
}

void ForwardProjection::read_flat(Index view, Range rows, float* pixels) {
  const PaddedLayout& views = projection_.views;
  const float* plane = pixels_ + (view + 1) * views.plane_floats();
  if (site_.gpu() == nullptr) {
    projector_.download(plane, projector_.exchange().first(views.plane_floats()));
    plane = projector_.exchange().data();
  }
  site_.run(
      steps::Rearrange<float>{plane + views.start(0, -1) + rows.begin, 1, views.pitch(), pixels, views.lines},
      rows.size(), views.lines);
  const std::vector<RowCosines> cosines = row_cosines(flat_, flat_.views[view]);
  const auto table = site_.lend(cosines);
  site_.run(steps::WeighByCosine{pixels, views.lines, table.get() + rows.begin, true}, rows.size(),
            views.lines);
}

}  // namespace recon
