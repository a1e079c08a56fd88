#include "recon/calibration/reduced_scan.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/core/threads.hpp"
#include "recon/cpu/cpu_device.hpp"
#include "recon/geometry/helix.hpp"
#include "recon/pipeline/reconstruct.hpp"
#include "recon/projections/blocks.hpp"
#include "recon/projections/memory_source.hpp"

namespace recon {
namespace {

/// Making a slice takes at least kSliceBytes, and each thread after the first adds kSliceThreadBytes.
constexpr Index kSliceBytes = 5 * kMiB;
constexpr Index kSliceThreadBytes = kMiB / 2;

Index image_bytes(const Scan& small) { return small.geometry().size.pixels() * kFloatBytes; }

Index held_bytes(const Scan& small) {
  const ScanOutline outline = small.outline();
  return small.geometry().view_count() * image_bytes(small) + outline.kept_bytes +
         outline.images.resident_bytes;
}

}  // namespace

std::vector<Index> sparse_views(const Scan& scan, Index most) {
  if (path_of(scan.geometry(), scan.orbit()) == Path::helix) {
    const double turns = find_helix(scan.geometry(), scan.orbit()).value_or(Helix{}).turns();
    most = std::lround(static_cast<double>(most) * std::max(turns, 1.0));
  }
  // A whole-numbered stride keeps evenly spaced views evenly spaced.
  const Index count = scan.geometry().view_count();
  return spread_indices(count, ceil_div(count, ceil_div(count, most)));
}

Scan thinned_and_binned(const Scan& scan, ReductionLimits limits) {
  const Scan fewer =
      scan.with(scan.corrections().only({Changes::levels})).with_views(sparse_views(scan, limits.views));
  const ImageSize block = block_for(scan.geometry().size, limits.size);
  return block.pixels() > 1 ? fewer.binned(block) : fewer;
}

ReducedScan reduce_scan(const Scan& scan, ReductionLimits limits, const Context& context) {
  const Scan raw = thinned_and_binned(scan, limits);
  const Context spare = context.muted().reserving(held_bytes(raw));
  const Scan small = raw.corrected(spare);
  const SourceInfo& info = small.images().info();
  const auto held = std::make_shared<MemorySource>(SourceInfo{.size = info.size, .views = info.views});
  Threads(reading_threads(info, image_bytes(small), spare)).for_each(info.views, [&](Index view) {
    throw_if_stopped(context.stop);
    std::ranges::copy(small.line_integrals(view, {0, info.size.rows}),
                      bytes_as<float>(held->view_bytes(view)).begin());
  });
  ReducedScan reduced{{}, block_for(scan.geometry().size, limits.size)};
  reduced.scan.geometry = small.geometry();
  reduced.scan.orbit = small.orbit();
  reduced.scan.projections = held;
  reduced.scan.values = Values::line_integral;
  return reduced;
}

Index reduced_scan_bytes(const Scan& scan, ReductionLimits limits, bool with_slice) {
  const Scan small = thinned_and_binned(scan, limits);
  const ScanOutline outline = small.outline();
  return held_bytes(small) + std::max({outline.least_bytes, outline.images.scratch_bytes + image_bytes(small),
                                       with_slice ? kSliceBytes : 0});
}

Context for_small_reconstruction(const Context& context) {
  Context own = context.muted();
  own.threads = static_cast<int>(
      std::clamp<Index>(1 + (context.spare_bytes() - kSliceBytes) / kSliceThreadBytes, 1, context.threads));
  return on_cpu(own);
}

void for_small_trials(Index count, const Context& context,
                      const std::function<void(Index, const Context&)>& trial) {
  for_small_trials(count, kSliceBytes, context, trial);
}

void for_small_trials(Index count, Index bytes, const Context& context,
                      const std::function<void(Index, const Context&)>& trial) {
  const auto at_once = static_cast<int>(std::clamp<Index>(count, 1, reading_threads({}, bytes, context)));
  Context each = context.with_spare(context.spare_bytes() / at_once);
  each.threads = context.threads / at_once;
  Threads(at_once).for_each(count, [&](Index n) { trial(n, each); });
}

std::vector<float> reduced_slice(const Scan& scan, double height_px, Index side, const Context& context) {
  const ScanDistances distances = mean_distances(scan.geometry(), scan.orbit());
  const double row_mm = distances.pixel_mm[1] * distances.source_to_axis_mm / distances.source_to_detector_mm;
  const Vec3 center = scan.orbit().center + height_px * row_mm * scan.orbit().axis;
  const Context own = for_small_reconstruction(context);
  const Fdk smooth(FdkOptions{Filter::hann, true});
  const VolumeGrid slice =
      smooth.lay_out(scan, {{{side, side, 1}}, {}, {{center.x, center.y, center.z}}, false}, own).grid;
  return reconstruct_part(scan, smooth, slice, slice, own);
}

std::array<double, 2> row_heights_px(const Acquisition& scan) {
  const Geometry& geometry = scan.geometry;
  const double level = geometry.locate(geometry.views.front(), scan.orbit.center)[1];
  return {level, level - static_cast<double>(geometry.size.rows - 1)};
}

std::array<double, 2> column_reach_px(const Acquisition& scan) {
  const Geometry& geometry = scan.geometry;
  const double left = geometry.locate(geometry.views.front(), scan.orbit.center)[0] + 0.5;
  const double right = static_cast<double>(geometry.size.columns) - left;
  return {std::min(left, right), std::max(left, right)};
}

}  // namespace recon
