#include "recon/iterative/iterate.hpp"

#include "recon/core/stopwatch.hpp"
#include "recon/corrections/full_survey.hpp"
#include "recon/corrections/phase_source.hpp"
#include "recon/iterative/measured_views.hpp"
#include "recon/iterative/sample_extent.hpp"
#include "recon/iterative/solvers.hpp"
#include "recon/projectors/slice_exchange.hpp"

namespace recon {
namespace {

void fit_into_memory(IterativePlan& plan, const Acquisition& scan, const IterativeSetup& setup,
                     const Backend& backend, const Budget& budget) {
  const SourceInfo source = streamed_info(scan);
  const SurveyBytes survey = survey_bytes(scan, budget.threads);
  const Index reader = view_loading_bytes(plan.problem) + source.scratch_bytes;
  // The plan keeps the detector's survey, and the run has a copy.
  const Index held =
      2 * survey.kept + source.resident_bytes + budget.threads * Index{kHistogramBins * sizeof(Index)};
  const Index least = std::max(reader, survey.least);
  plan.shape = shape_processor(Projection(plan.problem.geometry, plan.problem.grid),
                               volumes_used_by(setup.method), 2, held + least, backend, budget);
  plan.reading_bytes = std::min(std::max(budget.threads * reader, survey.most),
                                least + budget.host.bytes - plan.shape.memory.host);
  plan.memory = {plan.shape.memory.host + plan.reading_bytes - least, plan.shape.memory.device};
}

/// FDK runs while the voxels are the only array, in the room of the others.
void plan_start(IterativePlan& plan, const Acquisition& scan, const IterativeSetup& setup,
                const Backend& backend, Budget budget) {
  plan.start = set_up_fdk(setup.geometry, setup.orbit, request_for(plan.problem.grid), setup.fdk);
  if (plan.overhang) {
    // FDK's guess beside the field of view is better than a step to 0, which would stay as a ring.
    ScanGeometry wider = setup.geometry;
    const Index more = std::lround((*plan.overhang - 1) * static_cast<double>(wider.size.columns) *
                                   (setup.open_edge ? 1 : 0.5));
    wider.crop({-more, 0, -more, 0});
    if (wider.size.rows == 1) wider.crop({0, -1, 0, -1});
    plan.start->mask = VolumeMask(plan.start->grid, FieldOfView(wider, setup.open_edge));
  }
  const Index later = (volumes_used_by(setup.method) - 1) * Lattice::of(plan.problem.grid).bytes() +
                      2 * Lattice::of(plan.problem.geometry).bytes();
  budget.host_reserved = plan.shape.memory.host - (plan.shape.resident ? 0 : later);
  const Index on_device = plan.shape.resident ? plan.shape.memory.device - later : 0;
  budget.device_reserved = on_device;
  plan.start_plan = make_plan(scan, *plan.start, backend, budget);
  plan.memory = {std::max(plan.memory.host, plan.start_plan.memory.host),
                 std::max(plan.memory.device, plan.start_plan.memory.device)};
}

class Iterations {
 public:
  Iterations(const Acquisition& scan, const IterativeSetup& setup, const IterativePlan& plan,
             const Backend& backend, const RunOptions& options)
      : scan_(&scan),
        setup_(&setup),
        plan_(&plan),
        options_(&options),
        projection_(plan.problem.geometry, plan.problem.grid),
        processor_(backend.open_processor({&projection_, plan.shape, options.threads, options.stop})),
        voxels_(processor_->allocate(projection_.volume.floats())),
        slices_(*processor_, projection_.volume, voxels_) {}

  void start_from(const FdkSetup& fdk, const Survey& survey, const Backend& backend) {
    Acquisition plain = *scan_;
    plain.corrections.water_per_mm.reset();
    RunOptions options;
    options.threads = options_->threads;
    options.poison = options_->poison;
    options.stop = options_->stop;
    options.survey = &survey;
    reconstruct(plain, fdk, plan_->start_plan, backend, slices_, options);
    if (plan_->problem.grid.size[2] > setup_->grid.size[2])
      processor_->run(steps::Prolong{voxels_, projection_.volume.length}, {projection_.volume, {0, 1}});
  }

  void load(const Survey& survey) {
    const Stopwatch watch;
    float* measured = processor_->allocate(projection_.views.floats());
    const LoadedViews loaded = load_views(*scan_, survey, plan_->problem, *processor_, measured,
                                          {options_->threads, plan_->reading_bytes, options_->stop});
    read_seconds_ = watch.seconds();
    squares_ = loaded.squares;
    note_corrections(result_, survey, scan_->corrections, loaded.tallies);
    if (options_->warn)
      std::ranges::for_each(describe_flaws(*scan_->projections, loaded.tallies), options_->warn);
    solver_ = make_solver(*setup_, {processor_.get(), &plan_->problem, voxels_, measured});
  }

  void solve() {
    const Index count = setup_->options.iterations.value_or(1);
    Convergence& found = result_.convergence.emplace();
    found.size = plan_->problem.grid.size;
    for (Index done = 1; done <= count && (done == 1 || !options_->enough.stop_requested()); ++done) {
      found.residuals.push_back(residual_of(solver_->iterate()));
      if (options_->iterated)
        options_->iterated({done, count, found.residuals.back(), [this] { return middle_slice(); }});
      if (options_->progress) options_->progress(static_cast<double>(done) / static_cast<double>(count + 1));
    }
    found.residual = residual_of(solver_->squared_misfit());
    constexpr double kSuspicious = 0.2;
    const double earlier = found.residuals[found.residuals.size() / 2];
    if (options_->warn && found.residual > kSuspicious && found.residuals.size() > 3 &&
        found.residual > 0.8 * earlier)
      options_->warn(
          fmt::format("the residual stays at {:.2g}. Unless the projections are that noisy, check the "
                      "geometry, and that the volume holds the sample",
                      found.residual));
  }

  RunResult deliver(VolumeSink& sink) {
    HashingSink hashing(setup_->grid, sink, options_->threads);
    const Threads threads(options_->threads);
    const ValueScale scale = scan_->corrections.value_scale();
    const Index width = setup_->grid.size[0];
    std::vector<Statistics> parts(threads.count());
    slices_.read(plan_->problem.wanted, setup_->mask ? solver_->coverage() : nullptr,
                 [&](Range slices, std::span<float> values) {
                   throw_if_stopped(options_->stop);
                   threads.for_each(std::ssize(values) / width, [&](Index line) {
                     finish_line(values.subspan(line * width, width), scale, parts[Threads::worker()]);
                   });
                   hashing.write(slices, values);
                 });
    for (const Statistics& part : parts) result_.statistics.merge(part);
    result_.hash = hashing.hash();
    result_.all_zero = result_.statistics.min >= scale.of(0) && result_.statistics.max <= scale.of(0);
    result_.seconds = processor_->seconds();
    result_.seconds.read = read_seconds_;
    result_.seconds.write = hashing.seconds();
    if (options_->progress) options_->progress(1);
    return std::move(result_);
  }

 private:
  /// Converts the unit, sets what was unseen to air, and counts the rest.
  static void finish_line(std::span<float> line, ValueScale scale, Statistics& statistics) {
    for (auto first = line.begin(); first != line.end();) {
      const std::span seen(first, std::find(first, line.end(), steps::GiveSlices::kUnseen));
      if (scale.converts()) std::ranges::transform(seen, first, [&](float value) { return scale.of(value); });
      statistics.add(seen);
      first += std::ssize(seen);
      if (first != line.end()) *first++ = scale.air;
    }
  }

  /// An empty volume has a residual of 1, so one that grows far past that will not come back.
  [[nodiscard]] double residual_of(double squared_misfit) const {
    constexpr double kHopeless = 100;
    const double residual = squares_ > 0 ? std::sqrt(squared_misfit / squares_) : 0;
    if (!(residual < kHopeless) || !std::isfinite(squares_))
      throw ResultError(
          "the iterations diverge: the residual is {:.3g}. Check the geometry, and the projections for huge "
          "values",
          residual);
    return residual;
  }

  std::vector<float> middle_slice() {
    std::array<Range, 3> part = plan_->problem.wanted;
    part[2] = part[2].piece(part[2].begin + part[2].size() / 2, 1);
    const ValueScale scale = scan_->corrections.value_scale();
    std::vector<float> slice;
    slices_.read(part, nullptr, [&](Range /*slices*/, std::span<float> values) {
      slice.assign(values.begin(), values.end());
    });
    for (float& value : slice) value = scale.of(value);
    return slice;
  }

  const Acquisition* scan_;
  const IterativeSetup* setup_;
  const IterativePlan* plan_;
  const RunOptions* options_;
  Projection projection_;
  std::unique_ptr<Processor> processor_;
  float* voxels_;
  SliceExchange slices_;
  std::unique_ptr<Solver> solver_;
  double squares_ = 0;
  double read_seconds_ = 0;
  RunResult result_;
};

}  // namespace

Plan IterativePlan::summary() const {
  Plan plan;
  plan.shape.batch_views = shape.batch_views;
  plan.shape.slab_depth = shape.slab_planes;
  plan.slabs.resize(ceil_div(problem.grid.size[1], shape.slab_planes));
  plan.memory = memory;
  return plan;
}

IterativePlan plan_iterations(const Acquisition& scan, const IterativeSetup& setup, const Backend& backend,
                              const Budget& budget, bool look, const std::stop_token& stop) {
  IterativePlan plan{Problem(setup), {}, 0, {}, {}, {}, {}, {}};
  if (look && setup.options.extend) {
    plan.survey = survey_detector(scan, stop);
    const SampleExtent sample = find_sample_extent(scan, *plan.survey, setup, plan.problem,
                                                   {budget.threads, budget.host.bytes / 2, stop});
    plan.problem.widen(sample.voxels);
    plan.overhang = sample.overhang;
  }
  fit_into_memory(plan, scan, setup, backend, budget);
  if (setup.options.start == Start::fdk) plan_start(plan, scan, setup, backend, budget);
  return plan;
}

RunResult iterate(const Acquisition& scan, const IterativeSetup& setup, const IterativePlan& plan,
                  const Backend& backend, VolumeSink& sink, const RunOptions& options) {
  const Stopwatch watch;
  Survey survey = plan.survey ? *plan.survey : survey_detector(scan, options.stop);
  adapt_survey(survey, scan, {options.threads, plan.reading_bytes, options.stop});
  if (options.warn) std::ranges::for_each(survey_warnings(survey, scan), options.warn);
  if (options.warn && plan.overhang)
    options.warn(
        "the sample is wider than the field of view, so the values are estimates, and worst at the rim");
  const double surveyed = watch.seconds();

  Iterations iterations(scan, setup, plan, backend, options);
  if (plan.start) iterations.start_from(*plan.start, survey, backend);
  const double started = watch.seconds();
  iterations.load(survey);
  iterations.solve();
  RunResult result = iterations.deliver(sink);
  result.seconds.survey = surveyed;
  result.seconds.startup = started - surveyed;
  return result;
}

}  // namespace recon
