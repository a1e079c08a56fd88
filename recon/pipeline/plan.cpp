#include "recon/pipeline/plan.hpp"

namespace recon {
namespace {

/// Pinned memory is slow to allocate, so batches stay small.
constexpr Index kBatchBytes = 16 * kMiB;
/// A compressed view is decoded by one thread, so such batches grow to keep the threads busy.
constexpr Index kSlowBatchBytes = 128 * kMiB;
constexpr Index kLeastReadBytes = kMiB / 2;
/// Even a run that fits is cut up, so that writing overlaps computing.
constexpr Index kSlabsForOverlap = 8;

struct Candidate {
  Index depth;
  Index group_views;
  bool keep;  // If set, each view is filtered once, and kept for as long as slabs need it.
};

/// The scope is the slices that a plan covers.
struct Scope {
  Range slices;
  Index portion_depth;  // Slabs end at multiples of this.
  bool shared;
};

/// Lists the ways to cut the work, from the fastest to the smallest.
std::vector<Candidate> candidates(const FbpSpec& spec, Scope scope, Index granule) {
  Index slices = scope.slices.end;
  // A helix's slabs do not grow with its length.
  if (spec.helix) {
    const Index in_reach = std::lround(2 * spec.helix->reach_mm / spec.grid.voxel_mm[2]);
    slices = std::min(slices, std::max(in_reach, kSlabsForOverlap * granule));
  }
  const auto thinner = [&](Index depth) {
    return depth > granule ? std::max(granule, depth * 7 / 8 / granule * granule) : depth / 2;
  };
  std::vector<Candidate> list;
  const auto add = [&](Index deepest, Index thinnest, Index group_views, bool keep) {
    for (Index depth = deepest; depth >= thinnest; depth = thinner(depth))
      list.push_back({depth, group_views, keep});
  };
  if (slices > granule && !scope.shared)
    add(round_up(ceil_div(slices, kSlabsForOverlap), granule), granule, kMostViewsAtOnce, true);
  // Without the kept views each slab reads and filters its rows anew, so deep slabs are best.
  add(round_up(scope.shared ? scope.portion_depth : ceil_div(slices, 4), granule), granule, kMostViewsAtOnce,
      false);
  add(granule, granule / 4, 32, false);
  add(granule / 4, 1, 8, false);
  add(1, 1, 1, false);
  return list;
}

std::vector<Slab> cut_slabs(const FbpSpec& spec, Scope scope, Candidate candidate) {
  const Range all = scope.slices;
  std::vector<Slab> slabs;
  Index lowest_row = spec.detector.rows;  // As the slices rise, the real rows fall.
  for (Index first = all.begin; first < all.end; first = slabs.back().slices.end) {
    Slab slab;
    slab.index = std::ssize(slabs);
    const Index within = first % scope.portion_depth;
    slab.slices =
        all.piece(first, std::min(candidate.depth - within % candidate.depth, scope.portion_depth - within));
    slab.band = candidate.keep && first > all.begin ? slabs.front().band
                                                    : spec.band_for(candidate.keep ? all : slab.slices);
    slab.views = slab.loaded = slab.new_views = spec.views_for(slab.slices);
    // A helix's slabs all have the same rows, and any other's the same views.
    slab.new_rows = intersection(slab.band.corrected, {0, lowest_row});
    if (!spec.helix) lowest_row = std::min(lowest_row, slab.band.corrected.begin);
    if (spec.helix && first > all.begin) slab.new_views = slab.views.without(slabs.back().views);
    slabs.push_back(slab);
  }
  return slabs;
}

BufferShape shape_for(const SourceInfo& source, const FbpSpec& spec, const std::vector<Slab>& slabs,
                      Candidate candidate, int threads, std::optional<PhaseShape> retrieval) {
  BufferShape shape{.pixel_type = source.type,
                    .retrieval = retrieval,
                    .slab_buffers = std::min<Index>(std::ssize(slabs), 2)};
  Index most_views = 1;
  for (const Slab& slab : slabs) {
    most_views = std::max(most_views, slab.views.size());
    shape.slab_depth = std::max(shape.slab_depth, slab.slices.size());
    shape.stored_rows = std::max(shape.stored_rows, slab.band.stored.size());
    shape.lines = std::max(shape.lines, slab.band.lines.size());
    shape.upright_rows = std::max(shape.upright_rows, slab.band.upright.size());
    shape.corrected_rows = std::max(shape.corrected_rows, slab.band.corrected.size());
    shape.raw_rows = std::max(shape.raw_rows, slab.band.raw.size());
  }
  const Index view_bytes =
      shape.staged_rows({0, shape.raw_rows}).size() * spec.detector.columns * pixel_bytes(shape.pixel_type);
  shape.group_views = candidate.group_views;
  shape.batch_views = candidate.group_views;
  const bool grows = source.slow && !source.sequential && candidate.group_views == kMostViewsAtOnce;
  // A helix reads each batch's two neighbours again, so its batches are larger.
  const Index least = kBatchBytes * (1 + spec.neighbours());
  const Index most = grows ? std::clamp(threads * view_bytes, least, kSlowBatchBytes) : least;
  while (shape.batch_views > 1 && (shape.batch_views * view_bytes > most ||
                                   shape.batch_views + 2 * spec.neighbours() > kMostViewsAtOnce))
    shape.batch_views /= 2;
  shape.stored_views = std::min(round_up(candidate.keep ? most_views : 1, shape.group_views), spec.views());
  return shape;
}

Index reads_per_view(const SourceInfo& source, const BufferShape& shape, int threads) {
  const Index worthwhile = shape.raw_rows * source.row_bytes() / kLeastReadBytes;
  return source.slow ? 1 : std::max<Index>(std::min(threads / shape.batch_views, worthwhile), 1);
}

/// Returns the host memory that any device needs: the readers' scratch and a slab's mask.
Index common_host_bytes(const SourceInfo& source, const FbpSpec& spec, const Plan& plan, int threads) {
  const BufferShape& shape = plan.shape;
  const Index readers =
      source.sequential
          ? 1
          : std::min<Index>(threads, CommonSizes(spec, shape).staged_views * plan.reads_per_view);
  const Index mask = CommonSizes(spec, shape).mask_bytes();
  const Index tables = spec.helix ? spec.helix->table_bytes() : 0;
  return source.resident_bytes + readers * source.scratch_bytes + mask + tables;
}

/// Keeps as many raw views as `spare` bytes hold, if they would otherwise be decoded for each slab.
void keep_raw_views(Plan& plan, const SourceInfo& source, Range rows, Index spare) {
  if (!source.slow || plan.slabs.size() == 1 || plan.keeps_filtered_views) return;
  const Index each = rows.size() * source.row_bytes();
  plan.kept_rows = rows;
  plan.kept_views = std::clamp<Index>(spare / each, 0, source.views);
  plan.memory.host += plan.kept_views * each;
}

Plan best_plan(const Scan& scan, const FbpSpec& spec, const Worker& worker, Scope scope) {
  const ScanOutline outline = scan.outline(worker.threads);
  const Index held = worker.reserved.host + outline.kept_bytes;
  const Range raw_rows = spec.band_for(scope.slices).raw;
  // Other workers' rows are worth keeping only if they must be decoded anyway.
  const bool may_keep_rows = !scope.shared || outline.images.sequential ||
                             outline.images.scratch_bytes >= outline.images.view_bytes();
  const auto plan_for = [&](Candidate candidate, const SourceInfo& source,
                            std::optional<PhaseShape> retrieval = {}) {
    Plan plan;
    plan.slabs = cut_slabs(spec, scope, candidate);
    plan.keeps_filtered_views = candidate.keep && plan.slabs.size() > 1;
    plan.shape = shape_for(source, spec, plan.slabs, candidate, worker.threads, retrieval);
    plan.shape.map_bytes = outline.map_bytes;
    plan.reads_per_view = reads_per_view(source, plan.shape, worker.threads);
    plan.memory = worker.device->memory_needed(spec, plan.shape, worker.threads);
    plan.memory.device += worker.reserved.device;
    plan.memory.host +=
        held + outline.filter_bytes(spec.grid) + common_host_bytes(source, spec, plan, worker.threads);
    if (may_keep_rows) keep_raw_views(plan, source, raw_rows, worker.host.bytes - plan.memory.host);
    const Index before_run = held + scan.acquisition().projections->info().resident_bytes;
    plan.correction_bytes =
        std::clamp(worker.host.bytes - before_run, outline.least_bytes, outline.most_bytes);
    plan.memory.host = std::max(plan.memory.host, before_run + plan.correction_bytes);
    return plan;
  };
  const auto fits = [&](const Plan& plan) {
    return plan.memory.host <= worker.host.bytes && plan.memory.device <= worker.gpu.bytes;
  };

  const DeviceTraits traits = worker.device->traits();
  const std::vector<Candidate> ways = candidates(spec, scope, traits.slab_granule);
  // A GPU retrieves the phase itself if it need do so only once for each view.
  if (const auto& retrieval = outline.retrieval;
      retrieval && !scope.shared && !spec.helix && retrieval->second.length <= traits.longest_retrieved_row) {
    Plan plan = plan_for(ways.front(), retrieval->first, retrieval->second);
    plan.memory.host += retrieval->second.table_bytes();
    if (fits(plan) && (plan.keeps_filtered_views || plan.slabs.size() == 1)) return plan;
  }

  const SourceInfo& source = outline.images;
  Plan plan;
  for (const Candidate candidate : ways) {
    const bool chosen = !plan.slabs.empty() && fits(plan);
    if (chosen && (plan.kept_rows.empty() || plan.kept_views == source.views)) break;
    // Thinner slabs are worth while if they make room for all raw views, as long as they stay efficient.
    if (chosen && candidate.depth < traits.slab_granule / 2) break;
    Plan next = plan_for(candidate, source);
    if (!chosen || (fits(next) && next.kept_views == source.views)) plan = std::move(next);
  }
  // The larger need is named first: where one limit holds for both places, that figure satisfies both.
  if (plan.memory.device > plan.memory.host) require_memory(plan.memory.device, worker.gpu, "on the GPU");
  require_memory(plan.memory.host, worker.host, "on the host");
  require_memory(plan.memory.device, worker.gpu, "on the GPU");
  return plan;
}

}  // namespace

Plan make_plan(const Scan& scan, const FbpSpec& spec, const Worker& worker, Range slices) {
  slices = intersection(slices.widened(slices.empty() ? 0 : scan.outline().halo), spec.grid.slices());
  return best_plan(scan, spec, worker, {slices, spec.grid.size[2], false});
}

Plan make_shared_plan(const Scan& scan, const FbpSpec& spec, const Worker& worker, Index portion_depth) {
  return best_plan(scan, spec, worker, {spec.grid.slices(), portion_depth, true});
}

}  // namespace recon
