#include "recon/projectors/forward_projection.hpp"

#include "recon/projectors/flat_detector.hpp"
#include "recon/projectors/slice_exchange.hpp"

namespace recon {
namespace {

Projector projector_for(const ProjectorGeometry& projection, const Worker& worker,
                        const std::stop_token& stop) {
  Context context;
  context.workers = {worker};
  context.stop = stop;
  return {projection, shape_projector(projection, {}, 0, context), context};
}

}  // namespace

ForwardProjection::ForwardProjection(const Geometry& geometry, const VolumeGrid& grid, const Worker& worker,
                                     const std::stop_token& stop)
    : geometry_(&geometry),
      flat_(flat_around(geometry)),
      projection_(flat_, grid),
      projector_(projector_for(projection_, worker, stop)),
      pixels_(projector_.allocate(projection_.views.floats(), Use::projected)) {}

void ForwardProjection::project(const std::function<void(Index, std::span<float>)>& read_slice,
                                const std::function<void(double)>& progress) {
  const Index at_a_time = projector_.is_on_device() ? 64 : 256;
  const PaddedLayout& volume = projection_.volume;
  float* voxels = projector_.allocate(volume.floats(), Use::projected);
  SliceExchange slices(projector_, volume, voxels);
  const Index slice = Index{volume.lines} * volume.planes;
  const std::span<float> exchange = projector_.exchange();
  const Index at_once = std::ssize(exchange) / slice;
  for (Index first = 0; first < volume.length; first += at_once) {
    const Range some = Range{0, volume.length}.piece(first, at_once);
    for (Index n = 0; n < some.size(); ++n) read_slice(first + n, exchange.subspan(n * slice, slice));
    slices.write(some, exchange);
  }
  slices.finish_writing();
  const Range views{0, projection_.views.planes};
  for (Index first = 0; first < views.end; first += at_a_time) {
    projector_.forward(voxels, views.piece(first, at_a_time), pixels_);
    progress(static_cast<double>(first) / static_cast<double>(views.end));
  }
}

void ForwardProjection::read(Index view, std::span<float> pixels) {
  if (!geometry_->is_curved()) {
    read_flat(view, pixels);
    return;
  }
  const auto flat_rows = [&](Range rows) {
    std::vector<float> image(flat_.size.pixels());
    read_flat(view, image);
    image.erase(image.begin(), image.begin() + rows.begin * flat_.size.columns);
    return image;
  };
  resample_view(flat_, *geometry_, view, {0, geometry_->size.rows}, flat_rows, pixels);
}

void ForwardProjection::read_flat(Index view, std::span<float> pixels) {
  const PaddedLayout& views = projection_.views;
  const std::span<float> plane = projector_.exchange().first(views.plane_floats());
  projector_.download(pixels_ + (view + 1) * views.plane_floats(), plane);
  ray_cosines(flat_, flat_.views[view], pixels);
  for (Index row = 0; row < views.length; ++row) {
    for (Index column = 0; column < views.lines; ++column) {
      float& pixel = pixels[row * views.lines + column];
      pixel = plane[views.start(column, -1) + row] / pixel;
    }
  }
}

}  // namespace recon
