#include "recon/artefacts/scout.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/artefacts/scout_projection.hpp"
#include "recon/pipeline/reconstruct.hpp"
#include "recon/projections/block_reading.hpp"
#include "recon/projectors/device.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon {
namespace {

constexpr Index kMostScoutPixels = Index{24} << 20;
/// An estimate holds at most so many sets of views, and so many volumes, at once.
constexpr Index kScoutCopies = 4;
constexpr Index kScoutVolumes = 11;

/// Gives the bytes that an estimate holds, and those that a projection or a quick reconstruction needs
/// besides.
std::array<Index, 2> bytes_for(const ScoutShape& shape) {
  return {kScoutCopies * shape.view_bytes() + kScoutVolumes * shape.volume_bytes(),
          scout_projection_bytes(shape.grid, shape.geometry)};
}

Index scouting_bytes(const ScoutShape& shape, const SourceInfo& images) {
  const auto [held, reconstructing] = bytes_for(shape);
  return std::max(held + reconstructing, shape.view_bytes() + block_reading_bytes(images));
}

/// Unlike a MemorySource, this leaves it to the threads that fill its views to touch their memory.
class ScoutViews final : public ProjectionSource {
 public:
  explicit ScoutViews(const Geometry& geometry)
      : info_{.size = geometry.size, .views = geometry.view_count()},
        values_(info_.views * info_.size.pixels()) {}

  void set(Index view, const Raster& image) {
    std::ranges::copy(image.values, &values_[view * info_.size.pixels()]);
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override {
    std::copy_n(&values_[view * info_.size.pixels() + rows.begin * info_.size.columns],
                rows.size() * info_.size.columns, bytes_as<float>(out).begin());
  }

 private:
  SourceInfo info_;
  Voxels values_;
};

/// Gives the slices in which each column of voxels is well seen. There is a run for each line of the grid.
std::vector<Range> sound_slices(const VoxelSpace& space, std::span<const VoxelRun> seen) {
  const auto [width, height, depth] = space.grid().size;
  std::vector<Range> all(width * height, {depth, 0});
  space.threads().for_each(height, [&](Index j) {
    const auto line = std::span(all).subspan(j * width, width);
    for (Index k = 0; k < depth; ++k) {
      for (Index i = seen[k * height + j].begin; i < seen[k * height + j].end; ++i)
        line[i] = {std::min(line[i].begin, k), k + 1};
    }
    // The outermost slices lean on rays that graze the detector's edge.
    for (Range& slices : line) slices = slices.widened(slices.size() > 4 ? -1 : 0);
  });
  return all;
}

Scan in_blocks(const Scan& scan, ImageSize block) { return block.pixels() > 1 ? scan.binned(block) : scan; }

}  // namespace

Geometry binned_geometry(const Scan& scan, ImageSize block) { return in_blocks(scan, block).geometry(); }

std::optional<ScoutShape> ScoutShape::of(const Scan& scan, ReductionLimits limits) {
  const ImageSize size = scan.geometry().size;
  ScoutShape shape{sparse_views(scan, limits.views), block_for(size, limits.size), {}, scan.orbit(), {}};
  const Scan fewer = scan.with_views(shape.views);
  const Fdk fdk(FdkOptions{.allow_short_arc = true});
  // An offset detector or a helix gives a larger volume than the images suggest.
  for (const Index most_voxels = limits.size.pixels() * limits.size.columns * 5 / 4;;) {
    const Scan small = in_blocks(fewer, shape.block);
    shape.geometry = small.geometry();
    try {
      shape.grid = fdk.lay_out(small, {}, {}).grid;
    } catch (const InputError&) {
      return std::nullopt;
    }
    const bool fits =
        shape.grid.voxels() <= most_voxels && shape.view_bytes() <= kMostScoutPixels * kFloatBytes;
    if (fits || shape.geometry.size.columns < 32) break;
    ++shape.block.columns;
    if (shape.geometry.size.rows >= 32) ++shape.block.rows;
  }
  // On the far side of the axis, the rays fan out beyond the field of view.
  const double fanning = shape.grid.middle(0) * shape.grid.voxel_mm[0] / shape.orbit.radius_mm;
  shape.grid.size[2] += 2 * std::lround(1 + fanning * static_cast<double>(shape.geometry.size.rows) / 2);
  if (size.rows == 1 && is_nearly_circular(shape.geometry, shape.orbit)) shape.grid.size[2] = 1;
  return shape;
}

Index ScoutShape::volume_bytes() const {
  return (grid.size[0] + 2) * (grid.size[1] + 2) * (grid.size[2] + 4) * kFloatBytes;
}

ScoutShape ScoutShape::required(const Scan& scan, ReductionLimits limits) {
  std::optional<ScoutShape> shape = of(scan, limits);
  if (!shape) throw InputError("a correction cannot make its model of the sample, since {}", kNoScout);
  return std::move(*shape);
}

Index measuring_bytes(const Scan& scan, const Correction& correction, ReductionLimits limits) {
  ScanOutline outline = scan.with(scan.corrections().before(correction)).outline();
  outline_model(scan, limits, 0, outline);
  return outline.kept_bytes + outline.images.resident_bytes + std::max<Index>(outline.least_bytes, 1);
}

void outline_model(const Scan& scan, ReductionLimits limits, Index models, ScanOutline& outline) {
  if (const std::optional<ScoutShape> shape = ScoutShape::of(scan, limits)) {
    outline.kept_bytes += models * shape->volume_bytes();
    outline.measures_within(scouting_bytes(*shape, outline.images), 0);
  }
}

Scout::Scout(const Scan& scan, ReductionLimits limits, const Context& context)
    : Scout(scan, ScoutShape::required(scan, limits), context) {}

Scout::Scout(const Scan& scan, ScoutShape shape, const Context& context)
    : VoxelSpace(shape.grid, context.threads),
      shape_(std::move(shape)),
      context_(context.muted().with_spare(
          std::max(context.spare_bytes() - bytes_for(shape_)[0], bytes_for(shape_)[1]))) {
  const auto held = std::make_shared<ScoutViews>(geometry());
  read_blocks(scan, shape_.views, shape_.block, context.reserving(shape_.view_bytes()),
              [&](Index view, const Raster& image) { held->set(view, image); });
  acquisition_.geometry = geometry();
  acquisition_.orbit = shape_.orbit;
  acquisition_.projections = held;
  acquisition_.values = Values::line_integral;

  const Index width = grid().size[0];
  std::vector<VoxelRun> runs(grid().voxels() / width);
  Fdk(FdkOptions{.allow_short_arc = true})
      .field_of_view(Scan(acquisition_), grid())
      .fill(grid().slices(), runs);
  seen_ = each([](Index /*voxel*/) { return 1.0F; });
  threads().for_each(std::ssize(runs),
                     [&](Index line) { runs[line].mask(std::span(seen_).subspan(line * width, width), 0); });
  well_seen_ = least(seen_, 2);
  sound_slices_ = sound_slices(*this, runs);
}

Raster Scout::view(Index view) const {
  Raster image{geometry().size, std::vector<float>(geometry().size.pixels())};
  acquisition_.projections->read(view, {0, image.size.rows}, std::as_writable_bytes(std::span(image.values)));
  return image;
}

Context Scout::on_quickest_device() const {
  // A GPU's back-projector also needs some batches and slices on the host, and they must not be cut small.
  constexpr Index kBufferBytes = 96 * kMiB;
  Context own = for_small_reconstruction(context_);
  const Index needed = 2 * bytes_for(shape_)[1] + kBufferBytes;
  for (const Worker& worker : context_.workers) {
    Worker& chosen = own.workers.front();
    if (!worker.device->card().empty() && worker.device->traits().speed > chosen.device->traits().speed &&
        worker.gpu.bytes - worker.reserved.device >= needed && own.spare_bytes() >= kBufferBytes)
      chosen = {worker.device, chosen.threads, chosen.host, worker.gpu, {0, worker.reserved.device}};
  }
  return own;
}

void Scout::project(const Voxels& values, const Geometry& geometry,
                    const std::function<void(Index, Raster)>& visit) const {
  project_views(*this, values, geometry, on_quickest_device().workers.front(), context_.stop, visit);
}

std::vector<Raster> Scout::project(const Voxels& values) const {
  std::vector<Raster> views(geometry().view_count());
  project(values, geometry(), [&](Index view, Raster image) { views[view] = std::move(image); });
  return views;
}

void Scout::for_each_view(const std::function<void(Index)>& task) const {
  threads().for_each(geometry().view_count(), [&](Index view) {
    throw_if_stopped(context_.stop);
    task(view);
  });
}

Voxels Scout::reconstruct(Filter filter, const Edit& edit) const {
  if (!edit) return reconstruct(filter, acquisition_);
  Acquisition edited = acquisition_;
  const auto held = std::make_shared<ScoutViews>(geometry());
  for_each_view([&](Index number) {
    Raster image = view(number);
    edit(number, image);
    held->set(number, image);
  });
  edited.projections = held;
  return reconstruct(filter, std::move(edited));
}

Voxels Scout::reconstruct(Filter filter, const Geometry& moved) const {
  Acquisition scan = acquisition_;
  scan.geometry = moved;
  return reconstruct(filter, std::move(scan));
}

Voxels Scout::reconstruct(Filter filter, Acquisition scan) const {
  // For fewer updates of a voxel from a view, the CPU is done before a GPU has its buffers.
  constexpr Index kLeastGpuUpdates = 200'000'000;
  const bool is_large = grid().voxels() * geometry().view_count() >= kLeastGpuUpdates;
  VolumeGrid whole = grid();
  whole.masked = false;
  Voxels values(whole.voxels());
  MemorySink sink(whole, threads().count(), values.data());
  recon::reconstruct(Scan(std::move(scan)), Fdk(FdkOptions{filter, true}), whole, sink,
                     is_large ? on_quickest_device() : for_small_reconstruction(context_));
  const Index step = grid().slice_voxels();
  threads().for_each(grid().size[2], [&](Index k) {
    for (Index n = 0; n < step; ++n) {
      const Range sound = sound_slices_[n];
      if (!sound.contains(k))
        values[k * step + n] =
            sound.empty() ? 0 : values[std::clamp(k, sound.begin, sound.end - 1) * step + n];
    }
  });
  return values;
}

}  // namespace recon
