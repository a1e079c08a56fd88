#include "recon/iterative/solvers.hpp"

namespace recon {
namespace {

/// Holds the arrays and the weights that the methods share.
class Weighted : public Solver {
 public:
  explicit Weighted(const Equations& equations)
      : projector_(equations.projector),
        problem_(equations.problem),
        volume_{PaddedLayout::of(problem_->grid)},
        views_{PaddedLayout::of(problem_->shear.geometry())},
        voxels_(equations.voxels),
        measured_(equations.measured),
        model_(projector_->allocate(views_.layout.floats(), Use::projected)),
        correction_(new_volume(Use::projected)),
        rays_(projector_->table(projector_->geometry().rays)),
        taper_{projector_->table(problem_->column_taper),
               projector_->table(problem_->row_taper),
               projector_->table(problem_->shear.first_columns()),
               {0, problem_->geometry.size.columns},
               problem_->measured_columns} {
    // A voxel's coverage is the most that any subset gives it, so that no subset's correction overshoots.
    constexpr double kFloorShare = 0.15;
    float* coverage = new_volume();
    projector_->run(steps::FillTaper{model_, taper_}, views_);
    Sums sums;
    for (const Range subset : problem_->subsets) {
      projector_->back(model_, subset, correction_);
      sums = projector_->run(steps::KeepLarger{coverage, correction_}, volume_);
    }
    if (!(sums.first > 0))
      throw InputError(
          "no ray meets the volume, or its voxels are too large. Check volume.center_mm, volume.size and "
          "volume.voxel_mm");
    typical_coverage_ = sums.second / sums.first;
    coverage_ = {coverage, static_cast<float>(kFloorShare * typical_coverage_)};
  }

  double squared_misfit() override { return spread_misfit(voxels_, views_.planes).first; }
  [[nodiscard]] const float* coverage() const override { return coverage_.values; }

 protected:
  float* new_volume(Use use = Use::stepped) { return projector_->allocate(volume_.layout.floats(), use); }
  static std::span<float> whole(float* values, const Box& box) {
    return {values, static_cast<std::size_t>(box.layout.floats())};
  }
  template <class... Numbers>
  static std::vector<std::span<std::byte>> bytes_of(Numbers&... numbers) {
    return {std::as_writable_bytes(std::span(&numbers, 1))...};
  }

  Sums spread_misfit(float* voxels, Range views, float limit = FLT_MAX) {
    projector_->forward(voxels, views, model_);
    Box part = views_;
    part.planes = views;
    return projector_->run(
        steps::SpreadMisfit{model_, measured_, taper_, rays_, views_.layout, volume_.layout, limit}, part);
  }

  Projector* projector_;
  const Problem* problem_;
  Box volume_;
  Box views_;
  float* voxels_;
  float* measured_;
  float* model_;
  float* correction_;
  const RayView* rays_;
  steps::Taper taper_;
  steps::Coverage coverage_{};
  double typical_coverage_ = 0;
};

/// SIRT is OS-SART with one subset.
class Sart final : public Weighted {
 public:
  Sart(const Equations& equations, bool nonnegative)
      : Weighted(equations), least_(nonnegative ? 0 : -FLT_MAX) {}

  double iterate() override {
    // SIRT converges with a relaxation below 2. Subsets that disagree would leave a cycle that grows with the
    // step.
    const float relaxation = problem_->subsets.size() == 1 ? 1.5F : 0.8F;
    double misfit = 0;
    for (const Range subset : problem_->subsets) {
      misfit += spread_misfit(voxels_, subset).first;
      projector_->back(model_, subset, correction_);
      projector_->run(steps::Correct{voxels_, correction_, coverage_, relaxation, least_}, volume_);
    }
    return misfit;
  }

  SolverState state() override { return {{whole(voxels_, volume_)}, {}}; }

 private:
  float least_;
};

/// This CGLS is preconditioned by the coverage. Each step's length is the best for the forward projector, and
/// not the one that an exact transpose would imply, so the misfit cannot grow. The misfit overwrites the
/// measured views.
class Cgls final : public Weighted {
 public:
  explicit Cgls(const Equations& equations) : Weighted(equations), direction_(new_volume(Use::projected)) {
    projector_->forward(voxels_, views_.planes, model_);
    reduce_misfit(1);
  }

  double iterate() override {
    projector_->back(model_, views_.planes, correction_);
    const double gradient = projector_->run(steps::MeasureGradient{correction_, coverage_}, volume_).first;
    const double memory = gradient_ > 0 ? gradient / gradient_ : 0;
    gradient_ = gradient;
    projector_->run(steps::TurnDirection{direction_, correction_, coverage_, static_cast<float>(memory)},
                    volume_);
    projector_->forward(direction_, views_.planes, model_);
    const Sums line = projector_->run(steps::FindStep{measured_, model_, taper_}, views_);
    const auto step = static_cast<float>(line.second > 0 ? line.first / line.second : 0);
    projector_->run(steps::Advance{voxels_, direction_, step}, volume_);
    reduce_misfit(step);
    return misfit_;
  }

  double squared_misfit() override { return misfit_; }

  SolverState state() override {
    return {{whole(voxels_, volume_), whole(direction_, volume_), whole(measured_, views_),
             whole(model_, views_)},
            bytes_of(gradient_, misfit_)};
  }

 private:
  void reduce_misfit(float step) {
    misfit_ = projector_->run(steps::ReduceMisfit{measured_, model_, step, taper_}, views_).first;
  }

  float* direction_;
  double gradient_ = 0;
  double misfit_ = 0;
};

/// This is FISTA (Beck and Teboulle), in SIRT's metric. The denoising in each step goes on from the dual
/// variable of the last, so a few rounds of it suffice.
class TotalVariation final : public Weighted {
 public:
  TotalVariation(const Equations& equations, double strength)
      : Weighted(equations), strength_(strength), ahead_(new_volume(Use::projected)) {
    const VolumeGrid& grid = problem_->grid;
    const double shortest = std::ranges::min(grid.voxel_mm);
    steps::Differences differences{volume_.layout, {}};
    for (int axis = 0; axis < 3; ++axis)
      differences.scale[axis] = grid.size[axis] > 1 ? static_cast<float>(shortest / grid.voxel_mm[axis]) : 0;
    flow_ = {{new_volume(), new_volume(), new_volume()}, differences, coverage_, 0};
    projector_->run(steps::Advance{ahead_, voxels_, 1}, volume_);
  }

  double iterate() override {
    const Sums misfit = spread_misfit(ahead_, views_.planes, limit_);
    projector_->back(model_, views_.planes, correction_);
    const double variation =
        projector_->run(steps::FitToData{correction_, ahead_, coverage_, flow_.differences}, volume_).first;
    denoise();

    const double objective = misfit.second / 2 + flow_.weight * variation;
    const bool settled = ++done_ > kSettlingIterations;
    if (done_ > kSettlingIterations + 2 && objective > objective_) pace_ = 1;  // The momentum has overshot.
    objective_ = objective;
    const double pace = (1 + std::sqrt(1 + 4 * pace_ * pace_)) / 2;
    const auto momentum = static_cast<float>((std::exchange(pace_, pace) - 1) / pace);
    const Sums values =
        projector_->run(steps::Extrapolate{voxels_, ahead_, coverage_.values, momentum}, volume_);
    if (!settled && values.first > 0) adapt(values.second / values.first, misfit.first);
    return misfit.first;
  }

  SolverState state() override {
    SolverState state{{}, bytes_of(flow_.weight, limit_, done_, pace_, objective_)};
    for (float* values : {voxels_, ahead_, flow_.parts[0], flow_.parts[1], flow_.parts[2]})
      state.arrays.push_back(whole(values, volume_));
    return state;
  }

 private:
  /// During these iterations, the weight and the limit follow the sample's attenuation as it emerges.
  static constexpr int kSettlingIterations = 20;
  static constexpr int kDenoisingRounds = 4;

  /// The strength has no unit, since the weight is scaled by the sample's own attenuation. The misfit is
  /// spread over a ray's length, so its pull on one voxel falls with the voxels that the ray passes.
  void adapt(double attenuation, double squared_misfit) {
    constexpr double kUsualWeight = 0.1;
    const double width = std::sqrt(static_cast<double>(problem_->grid.slice_voxels()));
    flow_.weight = static_cast<float>(kUsualWeight * strength_ * attenuation * typical_coverage_ / width);
    // A ray's misfit is capped at three times the RMS, or at two voxels' worth of attenuation if that is
    // more. A flawed pixel would otherwise be drawn as a line through the volume.
    const auto rays = static_cast<double>(problem_->columns.count() * problem_->rows.count() *
                                          problem_->geometry.view_count());
    limit_ = static_cast<float>(
        std::max(3 * std::sqrt(squared_misfit / rays), 2 * attenuation * problem_->grid.voxel_mm[0]));
  }

  void denoise() {
    const Triple& scale = flow_.differences.scale;
    const float bound = 4 * (scale[0] * scale[0] + scale[1] * scale[1] + scale[2] * scale[2]);
    const steps::ApplyFlow apply{ahead_, correction_, flow_};
    projector_->run(apply, volume_);
    for (int round = 0; flow_.weight * bound > 0 && round < kDenoisingRounds; ++round) {
      projector_->run(steps::AdjustFlow{ahead_, flow_, 1.5F / (flow_.weight * bound)}, volume_);
      projector_->run(apply, volume_);
    }
  }

  double strength_;
  float* ahead_;
  steps::Flow flow_{};
  float limit_ = FLT_MAX;
  Index done_ = 0;
  double pace_ = 1;
  double objective_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const IterativeSetup& setup, const Equations& equations) {
  if (setup.algorithm == Algorithm::cgls) return std::make_unique<Cgls>(equations);
  if (setup.algorithm == Algorithm::tv)
    return std::make_unique<TotalVariation>(equations, setup.options.strength.value_or(1));
  return std::make_unique<Sart>(equations, setup.options.nonnegative);
}

}  // namespace recon
