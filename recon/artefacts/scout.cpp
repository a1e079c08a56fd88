#include "recon/artefacts/scout.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/pipeline/reconstruct.hpp"
#include "recon/projections/memory_source.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon {
namespace {

constexpr Index kMostScoutPixels = Index{24} << 20;
/// An estimate holds at most so many sets of views, and so many volumes, at once.
constexpr Index kScoutCopies = 4;
constexpr Index kScoutVolumes = 11;

/// Gives the bytes that an estimate holds, and those that a quick reconstruction needs besides.
std::array<Index, 2> bytes_for(const ScoutShape& shape) {
  return {kScoutCopies * shape.view_bytes() + kScoutVolumes * shape.volume_bytes(),
          shape.view_bytes() + shape.volume_bytes() + 6 * kMiB};
}

Index scouting_bytes(const ScoutShape& shape, const SourceInfo& images) {
  const auto [held, reconstructing] = bytes_for(shape);
  const Index reading = images.scratch_bytes + 2 * images.size.pixels() * kFloatBytes;
  return std::max(held + reconstructing, shape.view_bytes() + reading);
}

/// Gives the slices in which each voxel of one line is well seen.
std::vector<Range> sound_slices(const VolumeGrid& grid, const Voxels& seen, Index j) {
  const auto [width, height, depth] = grid.size;
  std::vector<Range> all(width, {depth, 0});
  for (Index k = 0; k < depth; ++k) {
    for (Index i = 0; i < width; ++i) {
      if (seen[(k * height + j) * width + i] > 0) all[i] = {std::min(all[i].begin, k), k + 1};
    }
  }
  // The outermost slices lean on rays that graze the detector's edge.
  for (Range& slices : all) slices = slices.widened(slices.size() > 4 ? -1 : 0);
  return all;
}

}  // namespace

Geometry binned_geometry(const Scan& scan, ImageSize block) {
  return block.pixels() > 1 ? scan.binned(block).geometry() : scan.geometry();
}

std::optional<ScoutShape> ScoutShape::of(const Scan& scan, ReductionLimits limits) {
  const ImageSize size = scan.geometry().size;
  ScoutShape shape{sparse_views(scan, limits.views), block_for(size, limits.size), {}, scan.orbit(), {}};
  const Scan fewer = scan.with_views(shape.views);
  const Fdk fdk(FdkOptions{.allow_short_arc = true});
  // An offset detector or a helix gives a larger volume than the images suggest.
  for (const Index most_voxels = limits.size.pixels() * limits.size.columns * 5 / 4;;) {
    const Scan small = shape.block.pixels() > 1 ? fewer.binned(shape.block) : fewer;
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
  const auto held =
      std::make_shared<MemorySource>(SourceInfo{.size = geometry().size, .views = geometry().view_count()});
  const SourceInfo& info = scan.images().info();
  const Threads readers(
      reading_threads(info, 2 * info.size.pixels() * kFloatBytes, context.reserving(shape_.view_bytes())));
  std::vector<std::vector<float>> images(readers.count());
  readers.for_each(geometry().view_count(), [&](Index view) {
    throw_if_stopped(context.stop);
    std::vector<float>& image = images[Threads::worker()];
    LineIntegralReader(scan).read(shape_.views[view], {0, info.size.rows}, image, nullptr);
    std::ranges::copy(block_means(image, info.size.columns, shape_.block).values,
                      bytes_as<float>(held->view_bytes(view)).begin());
  });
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
}

Raster Scout::view(Index view) const {
  return {geometry().size, read_floats(*acquisition_.projections, view, {0, geometry().size.rows})};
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
  const auto held = std::make_shared<MemorySource>(edited.projections->info());
  for_each_view([&](Index number) {
    Raster image = view(number);
    edit(number, image);
    std::ranges::copy(image.values, bytes_as<float>(held->view_bytes(number)).begin());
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
  VolumeGrid whole = grid();
  whole.masked = false;
  Voxels values(whole.voxels());
  MemorySink sink(whole, threads().count(), values.data());
  recon::reconstruct(Scan(std::move(scan)), Fdk(FdkOptions{filter, true}), whole, sink,
                     for_small_reconstruction(context_));
  const auto [width, height, depth] = grid().size;
  const Index step = width * height;
  threads().for_each(height, [&](Index j) {
    const std::vector<Range> seen = sound_slices(grid(), seen_, j);
    for (Index k = 0; k < depth; ++k) {
      for (Index i = 0; i < width; ++i) {
        float* line = &values[j * width + i];
        if (!seen[i].contains(k))
          line[k * step] = seen[i].empty() ? 0 : line[std::clamp(k, seen[i].begin, seen[i].end - 1) * step];
      }
    }
  });
  return values;
}

}  // namespace recon
