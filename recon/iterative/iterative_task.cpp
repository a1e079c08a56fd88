#include "recon/iterative/iterative_task.hpp"

#include "recon/analytic/setup.hpp"
#include "recon/core/memory.hpp"
#include "recon/iterative/checkpointer.hpp"
#include "recon/iterative/measured_views.hpp"
#include "recon/iterative/solvers.hpp"
#include "recon/pipeline/cluster.hpp"
#include "recon/projections/flaws.hpp"
#include "recon/projectors/flat_detector.hpp"
#include "recon/projectors/slice_exchange.hpp"

namespace recon {
namespace {

/// Returns the margin that widens the field so many times, as a share of the detector's width.
double margin_share(double widening, const IterativeSetup& setup) {
  return (widening - 1) * (setup.open_edges.empty() ? 0.5 : 1);
}

class ProgressForPeers final : public Observer {
 public:
  explicit ProgressForPeers(Peers* peers) : peers_(peers) {}

  void progressed(double /*share*/) override {
    if (peers_ != nullptr) peers_->note_progress();
  }

 private:
  Peers* peers_;
};

}  // namespace

/// Holds the arrays while a task runs.
class IterativeTask::Run {
 public:
  Run(const IterativeTask& task, const Scan& scan, VolumeChain& chain, const Context& context)
      : task_(&task),
        scan_(&scan),
        chain_(&chain),
        context_(&context),
        threads_(pooled_worker(context).threads),
        geometry_(task.problem_.shear.geometry(), task.problem_.grid),
        projector_(geometry_, task.shape_, context, context.cluster),
        checkpointer_(projector_, context.cluster, context),
        voxels_(projector_.allocate(geometry_.volume.floats(), Use::projected)),
        slices_(projector_, geometry_.volume, voxels_, projector_.shared_with(chain.home())) {}

  void start_from(const SlabTask& fdk) {
    if (checkpointer_.resumes()) return;
    const VolumeGrid& grid = task_->problem_.grid;
    VolumeChain attenuation(grid, {}, slices_);
    ProgressForPeers observer(context_->cluster);
    Context alone(&observer);
    alone.workers = {pooled_worker(*context_)};
    alone.poison = context_->poison;
    alone.stop = context_->stop;
    result_.checksums = fdk.run(*scan_, attenuation, alone).checksums;
    std::ignore = attenuation.summary();  // This throws if the device has lost a slice.
    slices_.finish_writing();
    if (grid.size[2] > task_->setup_.grid.size[2] || is_turned(grid, task_->setup_.orbit))
      projector_.run_in_place(steps::Prolong{voxels_, geometry_.volume.length}, {geometry_.volume, {0, 1}});
    note_stage("back-projection");
  }

  void load() {
    const Stopwatch watch;
    float* measured = projector_.allocate(geometry_.views.floats(), Use::stepped);
    LoadedViews loaded = load_views(*scan_, task_->problem_, projector_, measured,
                                    context_->with_spare(task_->reading_bytes_));
    read_seconds_ = watch.seconds();
    squares_ = loaded.squares;
    result_.checksums.stages.push_back({"loading the views", {squares_, 0}});
    result_.tallies = std::move(loaded.tallies);
    // These warnings are given now, so that the user need not wait for the iterations.
    context_->warn(describe_flaws(scan_->images(), result_.tallies));
    solver_ = make_solver(task_->setup_, {&projector_, &task_->problem_, voxels_, measured});
  }

  void solve() {
    const Index count = task_->setup_.options.iterations.value_or(1);
    Convergence& found = result_.convergence.emplace();
    found.size = task_->problem_.grid.size;
    if (checkpointer_.resumes()) {
      found.residuals = checkpointer_.restore(solver_->state());
      found.resumed = std::ssize(found.residuals);
      result_.checksums.stages.clear();
    }
    for (Index done = found.resumed + 1; goes_on(done, count); ++done) {
      found.residuals.push_back(residual_of(solver_->iterate()));
      if (done < count) checkpointer_.save_if_due(solver_->state(), found.residuals);
      note_stage(fmt::format("iteration {}", done));
      context_->observer().iterated({done, count, found.residuals.back(), [this] { return middle_slice(); }});
      context_->progress(static_cast<double>(done) / static_cast<double>(count + 1));
    }
    found.residual = residual_of(solver_->squared_misfit());
    constexpr double kSuspicious = 0.2;
    const double earlier = found.residuals[found.residuals.size() / 2];
    if (found.residual > kSuspicious && found.residuals.size() > 3 && found.residual > 0.8 * earlier) {
      context_->warn(
          fmt::format("the residual stays at {:.2g}. Unless the projections are that noisy, check the "
                      "geometry, and that the volume holds the sample",
                      found.residual));
    }
  }

  TaskResult deliver(const VolumeFilters& filters) {
    const Threads threads(threads_);
    double write_seconds = 0;
    static_assert(steps::GiveSlices::kUnseen == kUnseenVoxel);
    const Site site = filters.empty() ? slices_.home() : Site();
    const auto finish = [&](Range slices, std::span<float> values) {
      chain_->add(chain_->finish(slices, values, kUnseenVoxel, threads, site));
    };
    const VolumeGrid& grid = task_->setup_.grid;
    const auto filtering = filters.empty()
                               ? nullptr
                               : std::make_unique<FilterRun>(filters, grid, grid.slices(), threads_, finish);
    slices_.hand_over(task_->problem_.wanted, grid.masked ? solver_->coverage() : nullptr, site,
                      [&](Range slices, std::span<float> values) {
                        throw_if_stopped(context_->stop);
                        const Stopwatch watch;
                        filtering ? filtering->write(slices, values) : finish(slices, values);
                        write_seconds += watch.seconds();
                      });
    result_.seconds = projector_.seconds();
    result_.seconds.read = read_seconds_;
    result_.seconds.write = write_seconds;
    context_->progress(1);
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool goes_on(Index iteration, Index count) const {
    const bool wanted = iteration <= count && (iteration == 1 || !context_->finish_early.stop_requested());
    return context_->cluster != nullptr ? context_->cluster->agree(wanted, context_->stop) : wanted;
  }

  void note_stage(const std::string& name) {
    if (!context_->poison || checkpointer_.resumes()) return;
    const Sums sums = projector_.run(steps::KeepLarger{voxels_, voxels_}, {geometry_.volume});
    result_.checksums.stages.push_back({name, {sums.first, sums.second}});
  }

  /// An empty volume has a residual of 1, so one that grows far past that will not come back.
  [[nodiscard]] double residual_of(double squared_misfit) const {
    constexpr double kHopeless = 100;
    const double residual = squares_ > 0 ? std::sqrt(squared_misfit / squares_) : 0;
    if (!(residual < kHopeless) || !std::isfinite(squares_)) {
      throw ResultError(
          "the iterations diverge: the residual is {:.3g}. Check the geometry, and the projections for huge "
          "values",
          residual);
    }
    return residual;
  }

  std::vector<float> middle_slice() {
    std::array<Range, 3> part = task_->problem_.wanted;
    part[2] = part[2].piece(part[2].begin + part[2].size() / 2, 1);
    std::vector<float> slice = slices_.slice(part);
    for (float& value : slice) value = chain_->scale().of(value);
    return slice;
  }

  const IterativeTask* task_;
  const Scan* scan_;
  VolumeChain* chain_;
  const Context* context_;
  int threads_;
  ProjectorGeometry geometry_;
  Projector projector_;
  Checkpointer checkpointer_;
  float* voxels_;
  SliceExchange slices_;
  std::unique_ptr<Solver> solver_;
  double squares_ = 0;
  double read_seconds_ = 0;
  TaskResult result_;
};

IterativeTask::IterativeTask(const Scan& scan, IterativeSetup setup, bool finds_extent,
                             const Context& context)
    : setup_(std::move(setup)), problem_(setup_) {
  const Worker worker = pooled_worker(context);
  if (finds_extent) {
    const Context half = context.muted().with_spare(worker.host.bytes / 2);
    const SampleExtent sample =
        find_sample_extent(on_flat_detector(scan.flat_fielded(half)), setup_, problem_, half);
    problem_.widen(sample.voxels);
    overhang_ = sample.overhang;
  }
  if (overhang_)
    problem_.add_margins(margin_share(overhang_->followed, setup_), margin_share(overhang_->usual, setup_),
                         setup_);
  problem_.shear = Shear(problem_.geometry, problem_.grid);
  const Index filter_bytes = scan.outline(worker.threads).filter_bytes(setup_.grid);
  fit_into_memory(on_flat_detector(scan), context.reserving(filter_bytes));
}

Index IterativeTask::least_reading_bytes(const ScanOutline& outline) const {
  return std::max(view_loading_bytes(problem_) + outline.images.scratch_bytes, outline.least_bytes);
}

void IterativeTask::fit_into_memory(const Scan& scan, const Context& context) {
  const Worker worker = pooled_worker(context);
  const ScanOutline outline = scan.outline(worker.threads);
  const Index held = outline.kept_bytes + outline.images.resident_bytes +
                     worker.threads * Index{kHistogramBins * sizeof(Index)} + least_reading_bytes(outline);
  const ProjectorGeometry projection(problem_.shear.geometry(), problem_.grid);
  const ArrayCounts counts = arrays_used_by(setup_.algorithm);
  if (!context.map_on_disk || fits_in_memory(projection, counts, held, context)) {
    adopt(shape_projector(projection, counts, held, context), scan, worker);
    return;
  }
  // If the least buffers leave too little for the start, the error names what would do.
  const ProjectorShape least = shape_on_disk(projection, held, 0, context);
  adopt(least, scan, worker);
  require_memory(memory_.host, worker.host, "on the host");
  for (Index more = (worker.host.bytes - least.memory.host) / 2; more > kMiB / 16; more /= 2) {
    try {
      adopt(shape_on_disk(projection, held, more, context), scan, worker);
      return;
    } catch (const Error&) {
      adopt(least, scan, worker);
    }
  }
}

void IterativeTask::adopt(ProjectorShape shape, const Scan& scan, const Worker& worker) {
  shape_ = std::move(shape);
  const ScanOutline outline = scan.outline(worker.threads);
  const Index least = least_reading_bytes(outline);
  const Index most = worker.threads * (view_loading_bytes(problem_) + outline.images.scratch_bytes);
  reading_bytes_ = std::min(std::max(most, outline.most_bytes),
                            least + std::max<Index>(worker.host.bytes - shape_.memory.host, 0));
  memory_ = {shape_.memory.host + reading_bytes_ - least, shape_.memory.device};
  if (setup_.options.start == Start::fdk) plan_start(scan, worker);
}

/// FDK runs while the voxels are the only array, and uses the memory that the other arrays take later.
void IterativeTask::plan_start(const Scan& scan, Worker worker) {
  VolumeRequest request = request_for(problem_.grid);
  request.mask = true;
  const double share = overhang_ ? margin_share(overhang_->followed, setup_) : 0;
  const Index more = std::lround(share * static_cast<double>(setup_.geometry.size.columns));
  FdkSetup fdk = set_up_fdk(setup_.geometry, setup_.orbit, request, setup_.fdk, more);
  if (overhang_ && !setup_.helical) {
    // FDK's guess beside the field of view is better than a step to 0, which would stay as a ring.
    Geometry wider = setup_.geometry;
    wider.crop({-more, 0, -more, 0});
    if (wider.size.rows == 1) wider.crop({0, -1, 0, -1});
    fdk.mask = VolumeMask(fdk.grid, FieldOfView(wider, setup_.open_edges));
  }
  worker.reserved = {shape_.memory.host - shape_.idle.host, shape_.memory.device - shape_.idle.device};
  Context alone;
  alone.workers = {worker};
  const MemoryUse used = start_.emplace(scan, std::move(fdk), problem_.grid.slices(), alone).summary().memory;
  memory_ = {std::max(memory_.host, used.host), std::max(memory_.device, used.device)};
}

PlanSummary IterativeTask::summary() const {
  const ProjectorCut& cut = shape_.cuts.front();
  return {.slabs = ceil_div(problem_.grid.size[1], cut.slab_planes),
          .slab_depth = cut.slab_planes,
          .batch_views = cut.batch_views,
          .correction_bytes = reading_bytes_,
          .memory = memory_};
}

TaskResult IterativeTask::run(const Scan& scan, VolumeChain& chain, const Context& context) const {
  if (overhang_ && overhang_->usual > 3) {
    context.warn(
        "the sample seems to be over three times as wide as the field of view, so the values are too high, "
        "above all at the rim. If they matter, scan at a lower magnification or with an offset detector");
  }
  if (shape_.projected == Home::disk) {
    context.warn(
        "the iterations' arrays do not fit in memory, and are kept on the output's disk. The volume is "
        "the same, but more memory or larger voxels would make it many times sooner");
  }
  const Stopwatch watch;
  const Scan flat = on_flat_detector(scan.without_filters());
  Run run(*this, flat, chain, context);
  if (start_) run.start_from(*start_);
  const double started = watch.seconds();
  run.load();
  run.solve();
  if (context.cluster != nullptr) {
    context.cluster->finish();
    if (!context.cluster->is_root()) return {};
  }
  TaskResult result = run.deliver(scan.filters());
  result.seconds.startup = started;
  return result;
}

}  // namespace recon
