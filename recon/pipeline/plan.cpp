#include "recon/pipeline/plan.hpp"

#include "recon/core/memory.hpp"
#include "recon/corrections/full_survey.hpp"
#include "recon/corrections/phase_source.hpp"
#include "recon/pipeline/backend.hpp"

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
  bool keep;  // filter every view once, and keep it for all slabs
};

/// The slices that a plan covers.
struct Scope {
  Range slices;
  Index portion_depth;  // slabs end at its multiples
  bool shared;
};

/// The ways to cut the work, from the fastest to the smallest.
std::vector<Candidate> candidates(Scope scope, Index granule) {
  const Index slices = scope.slices.end;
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

std::vector<Slab> cut_slabs(const FdkSetup& setup, Scope scope, Candidate candidate) {
  const Range all = scope.slices;
  std::vector<Slab> slabs;
  Index lowest_row = setup.detector.rows;  // slices rise, so the real rows fall
  for (Index first = all.begin; first < all.end; first = slabs.back().slices.end) {
    Slab slab;
    slab.index = std::ssize(slabs);
    const Index within = first % scope.portion_depth;
    slab.slices =
        all.piece(first, std::min(candidate.depth - within % candidate.depth, scope.portion_depth - within));
    slab.loads = !candidate.keep || first == all.begin;
    slab.band = slab.loads ? setup.band_for(candidate.keep ? all : slab.slices) : slabs.front().band;
    slab.new_rows = intersection(slab.band.corrected, {0, lowest_row});
    lowest_row = std::min(lowest_row, slab.band.corrected.begin);
    slabs.push_back(slab);
  }
  return slabs;
}

BufferShape shape_for(const SourceInfo& source, const FdkSetup& setup, const std::vector<Slab>& slabs,
                      Candidate candidate, int threads) {
  BufferShape shape{.pixel_type = source.type, .slab_buffers = std::min<Index>(std::ssize(slabs), 2)};
  for (const Slab& slab : slabs) {
    shape.slab_depth = std::max(shape.slab_depth, slab.slices.size());
    shape.filtered_rows = std::max(shape.filtered_rows, slab.band.filtered.size());
    shape.corrected_rows = std::max(shape.corrected_rows, slab.band.corrected.size());
    shape.raw_rows = std::max(shape.raw_rows, slab.band.raw.size());
  }
  const Index view_bytes = shape.raw_rows * setup.detector.columns * pixel_bytes(shape.pixel_type);
  shape.group_views = candidate.group_views;
  shape.batch_views = candidate.group_views;
  const bool grows = source.slow && !source.sequential && candidate.group_views == kMostViewsAtOnce;
  const Index most = grows ? std::clamp(threads * view_bytes, kBatchBytes, kSlowBatchBytes) : kBatchBytes;
  while (shape.batch_views > 1 && shape.batch_views * view_bytes > most) shape.batch_views /= 2;
  shape.stored_views = candidate.keep ? setup.views() : std::min(shape.group_views, setup.views());
  return shape;
}

Index reads_per_view(const SourceInfo& source, const BufferShape& shape, int threads) {
  const Index worthwhile = shape.raw_rows * source.row_bytes() / kLeastReadBytes;
  return source.slow ? 1 : std::max<Index>(std::min(threads / shape.batch_views, worthwhile), 1);
}

/// What the host needs with any back end: the readers' scratch and a slab's mask.
Index common_host_bytes(const SourceInfo& source, const FdkSetup& setup, const Plan& plan, int threads) {
  const BufferShape& shape = plan.shape;
  const Index readers =
      source.sequential ? 1 : std::min<Index>(threads, shape.batch_views * plan.reads_per_view);
  const Index mask = CommonSizes(setup, shape).mask_bytes();
  return source.resident_bytes + readers * source.scratch_bytes + mask;
}

/// Keeps as many raw views as `spare` bytes hold, if they would otherwise be decoded for each slab.
void keep_raw_views(Plan& plan, const SourceInfo& source, Range rows, Index spare) {
  if (!source.slow || plan.slabs.size() == 1 || plan.keeps_filtered_views()) return;
  const Index each = rows.size() * source.row_bytes();
  plan.kept_rows = rows;
  plan.kept_views = std::clamp<Index>(spare / each, 0, source.views);
  plan.memory.host += plan.kept_views * each;
}

Plan best_plan(const Acquisition& scan, const FdkSetup& setup, const Backend& backend, const Budget& budget,
               Scope scope) {
  const SourceInfo source = streamed_info(scan);
  const SurveyBytes survey = survey_bytes(scan, budget.threads);
  const Index held = budget.host_reserved + survey.kept;
  const Range raw_rows = setup.band_for(scope.slices).raw;
  // Other workers' rows are worth keeping only if they must be decoded anyway.
  const bool may_keep_rows =
      !scope.shared || source.sequential || source.scratch_bytes >= source.view_bytes();
  const auto plan_for = [&](Candidate candidate) {
    Plan plan;
    plan.slabs = cut_slabs(setup, scope, candidate);
    plan.shape = shape_for(source, setup, plan.slabs, candidate, budget.threads);
    plan.shape.map_bytes = survey.maps;
    plan.reads_per_view = reads_per_view(source, plan.shape, budget.threads);
    plan.memory = backend.memory_needed(setup, plan.shape, budget.threads);
    plan.memory.device += budget.device_reserved;
    plan.memory.host += held + common_host_bytes(source, setup, plan, budget.threads);
    if (may_keep_rows) keep_raw_views(plan, source, raw_rows, budget.host.bytes - plan.memory.host);
    const Index before_run = held + scan.projections->info().resident_bytes;
    plan.survey_bytes = std::clamp(budget.host.bytes - before_run, survey.least, survey.most);
    plan.memory.host = std::max(plan.memory.host, before_run + plan.survey_bytes);
    return plan;
  };
  const auto fits = [&](const Plan& plan) {
    return plan.memory.host <= budget.host.bytes && plan.memory.device <= budget.device.bytes;
  };

  Plan plan;
  for (const Candidate candidate : candidates(scope, backend.slab_granule())) {
    const bool chosen = !plan.slabs.empty() && fits(plan);
    if (chosen && (plan.kept_rows.empty() || plan.kept_views == source.views)) break;
    // Thinner slabs are worth while if they make room for all raw views, as long as they stay efficient.
    if (chosen && candidate.depth < backend.slab_granule() / 2) break;
    Plan next = plan_for(candidate);
    if (!chosen || (fits(next) && next.kept_views == source.views)) plan = std::move(next);
  }
  // The larger need is named first: where one limit holds for both places, that figure satisfies both.
  if (plan.memory.device > plan.memory.host) require_memory(plan.memory.device, budget.device, "on the GPU");
  require_memory(plan.memory.host, budget.host, "on the host");
  require_memory(plan.memory.device, budget.device, "on the GPU");
  return plan;
}

}  // namespace

void require_memory(Index needed, Allowance allowance, std::string_view place) {
  if (needed <= allowance.bytes) return;
  const Index least_mib = ceil_div(needed * allowance.shared_by, kMiB);
  const std::string amount = format_bytes(allowance.bytes * allowance.shared_by);
  const std::string where = allowance.shared_by > 1
                                ? fmt::format("{} for {} workers", place, allowance.shared_by)
                                : std::string(place);
  if (allowance.set_by_user) {
    throw InputError(
        "a memory limit of {} is too small for this scan and volume; the least that works {} is {}MiB",
        amount, where, least_mib);
  }
  throw ResourceError(
      "this scan and volume need at least {} MiB {}, and only {} can be spared. Free some memory, or choose "
      "a narrower volume or larger voxels",
      least_mib, where, amount);
}

Plan make_plan(const Acquisition& scan, const FdkSetup& setup, const Backend& backend, const Budget& budget,
               Index first_slice) {
  return best_plan(scan, setup, backend, budget,
                   {{first_slice, setup.grid.size[2]}, setup.grid.size[2], false});
}

Plan make_shared_plan(const Acquisition& scan, const FdkSetup& setup, const Backend& backend,
                      const Budget& budget, Index portion_depth) {
  return best_plan(scan, setup, backend, budget, {setup.grid.slices(), portion_depth, true});
}

}  // namespace recon
