#include "recon/iterative/section_fit.hpp"

#include <Eigen/Cholesky>
#include <map>
#include <optional>

#include "recon/core/vec3.hpp"

namespace recon {
namespace {

/// The unknowns are the corners' log radii, the body's attenuation, and the blobs, in this order.
constexpr Index kBodyUnknown = Section::kCorners;
constexpr Index kFirstBlobUnknown = kBodyUnknown + 1;

constexpr double kLineShare = 1.0 / std::tuple_size_v<decltype(Beamlet::lines)>;

/// A prior holds that a weighted sum of a few unknowns is mostly near 0.
using Prior = std::vector<SectionTerm>;

/// Lists how the outline bends at each corner.
std::vector<Prior> outline_bends() {
  constexpr Index kCount = Section::kCorners;
  std::vector<Prior> bends(kCount);
  for (Index n = 0; n < kCount; ++n)
    bends[n] = {{(n + kCount - 1) % kCount, 1}, {n, -2}, {(n + 1) % kCount, 1}};
  return bends;
}

/// Lists the steps between neighbouring blobs, and from the outermost ones to 0.
std::vector<Prior> blob_steps() {
  std::map<std::array<Index, 3>, Prior> by_place;
  Index unknown = kFirstBlobUnknown;
  for (const auto& [x, y] : blob_places()) {
    for (const Index way : {0, 1}) {
      by_place[{x, y, way}].push_back({unknown, 1});
      by_place[{x - way, y - (1 - way), way}].push_back({unknown, -1});
    }
    ++unknown;
  }
  std::vector<Prior> steps;
  steps.reserve(by_place.size());
  for (auto& [place, step] : by_place) steps.push_back(std::move(step));
  // A disc's edge counts as the steps that lie along it. The blobs would spread it over two rows of them.
  for (Index disc = 0; disc < Section::kDiscs; ++disc) {
    const double length = 2 * kPi * Section::disc_radius(disc) / Section::kBlobStep;
    steps.insert(steps.end(), std::lround(2 * length), Prior{{unknown++, 1}});
  }
  return steps;
}

double sum_of(std::span<const SectionTerm> terms, const Eigen::VectorXd& unknowns) {
  double sum = 0;
  for (const SectionTerm& term : terms) sum += term.rate * unknowns[term.index];
  return sum;
}

/// Adds the products of two lists of terms to the lower triangle.
void add_products(Eigen::MatrixXd& matrix, std::span<const SectionTerm> columns,
                  std::span<const SectionTerm> rows, double weight) {
  for (const SectionTerm& column : columns) {
    for (const SectionTerm& row : rows) {
      if (row.index >= column.index) matrix(row.index, column.index) += weight * column.rate * row.rate;
    }
  }
}

/// Adds up the terms of each unknown, and scales them. The unknowns are counted from `first`.
std::vector<SectionTerm> gathered(std::vector<SectionTerm> terms, double scale, Index first) {
  std::ranges::stable_sort(terms, {}, &SectionTerm::index);
  std::vector<SectionTerm> sums;
  for (const auto& [index, rate] : terms) {
    if (sums.empty() || sums.back().index != first + index) sums.push_back({first + index, 0});
    sums.back().rate += scale * rate;
  }
  sums.shrink_to_fit();
  return sums;
}

/// This is a round body about the axis, with one of the discs for its bore or core.
struct Pipe {
  double radius = 0;
  double attenuation = 0;
  Index disc = 0;
  double contrast = 0;
};

/// A pipe's shadow rises outwards as no solid body's does, so steps from such a body would not find it. This
/// tries all sizes, and returns the best if that explains most of what a plain rod leaves.
std::optional<Pipe> find_pipe(std::span<const Beamlet> beamlets, double most_radius) {
  const auto shadow_of = [&](double radius) {
    Eigen::VectorXd shadow = Eigen::VectorXd::Zero(std::ssize(beamlets));
    for (Index n = 0; n < shadow.size(); ++n) {
      for (const LevelLine& line : beamlets[n].lines) shadow[n] += kLineShare * disc_chord(radius, line);
    }
    return shadow;
  };
  Eigen::VectorXd measured(beamlets.size());
  std::ranges::transform(beamlets, measured.begin(), &Beamlet::integral);
  std::vector<Eigen::VectorXd> discs(Section::kDiscs);
  for (Index disc = 0; disc < Section::kDiscs; ++disc) discs[disc] = shadow_of(Section::disc_radius(disc));

  Pipe best;
  double left_by_pipe = HUGE_VAL;
  double left_by_rod = HUGE_VAL;
  constexpr double kGrowth = 1.03;
  for (int size = 0; math::pow(kGrowth, size) < most_radius; ++size) {
    const double radius = math::pow(kGrowth, size);
    const Eigen::VectorXd body = shadow_of(radius);
    const double even = body.dot(measured) / body.squaredNorm();
    const Eigen::VectorXd rest = measured - even * body;
    left_by_rod = std::min(left_by_rod, rest.squaredNorm());
    for (Index disc = 0; disc < Section::kDiscs && Section::disc_radius(disc) < 0.95 * radius; ++disc) {
      const double overlap = body.dot(discs[disc]) / body.squaredNorm();
      const Eigen::VectorXd own = discs[disc] - overlap * body;
      const double contrast = own.dot(rest) / own.squaredNorm();
      const double attenuation = even - contrast * overlap;
      // A bore holds no less than nothing, give or take the step between two discs.
      if (const double left = (rest - contrast * own).squaredNorm();
          left < left_by_pipe && attenuation > 0 && contrast > -1.1 * attenuation) {
        left_by_pipe = left;
        best = {radius, attenuation, disc, contrast};
      }
    }
  }
  return 3 * left_by_pipe < left_by_rod ? std::optional(best) : std::nullopt;
}

/// This takes damped steps of Gauss and Newton. Each weighs the priors anew, so that they come to count by
/// their absolute values, which lets the outline have corners and the blobs have edges.
class SectionFit {
 public:
  SectionFit(std::span<const Beamlet> beamlets, double most_radius)
      : beamlets_(beamlets),
        most_log_radius_(math::log(most_radius)),
        unknowns_(Eigen::VectorXd::Zero(kFirstBlobUnknown + std::ssize(blob_places()) + Section::kDiscs)),
        blob_products_(Eigen::MatrixXd::Zero(unknowns_.size(), unknowns_.size())) {
    constexpr double kFirstRadius = 1.5;
    unknowns_.head<Section::kCorners>().setConstant(std::min(math::log(kFirstRadius), most_log_radius_));
    const Section disc = section_of(unknowns_);
    double chords = 0;
    double integrals = 0;
    for (const Beamlet& beamlet : beamlets) {
      std::vector<SectionTerm> terms;
      for (const LevelLine& line : beamlet.lines) add_blob_terms(line, terms);
      blob_terms_.push_back(gathered(std::move(terms), kLineShare, kFirstBlobUnknown));
      add_products(blob_products_, blob_terms_.back(), blob_terms_.back(), 1);
      chords += mean_chord(disc, beamlet);
      integrals += std::abs(beamlet.integral);
      mean_square_ += math::pow(beamlet.integral, 2) / static_cast<double>(beamlets.size());
    }
    first_attenuation_ = unknowns_[kBodyUnknown] = integrals / chords;
    if (const auto pipe = find_pipe(beamlets, most_radius)) {
      unknowns_.head<Section::kCorners>().setConstant(math::log(pipe->radius));
      unknowns_[kBodyUnknown] = pipe->attenuation;
      unknowns_.tail<Section::kDiscs>()[pipe->disc] = pipe->contrast;
    }
    squares_ = squared_misfit(unknowns_);
  }

  /// Returns false once there is little left to gain. With `sharply`, a plain edge among the blobs costs
  /// little more for being higher. It would otherwise be lowered, at the cost of the body's attenuation.
  bool improve(bool sharply) {
    reweigh(sharply);
    matrix_ = blob_products_;
    Eigen::VectorXd pull = Eigen::VectorXd::Zero(unknowns_.size());
    linearise(matrix_, pull);
    const double before = squares_ + prior_cost(unknowns_);
    for (int attempt = 0; attempt < 6; ++attempt, damping_ *= 5) {
      factors_ = matrix_;
      factors_.diagonal().head<Section::kCorners>().array() += damping_ * variance_;
      // Eigen's other Cholesky works in blocks that follow the cache's size, and so would its last bits.
      Eigen::VectorXd trial = unknowns_ + Eigen::LDLT<Eigen::Ref<Eigen::MatrixXd>>(factors_).solve(pull);
      for (double& radius : trial.head<Section::kCorners>())
        radius = std::clamp(radius, kLeastLogRadius, most_log_radius_);
      // A wider body fits nearly as well if it is fainter in proportion, and the step follows that curve.
      const double growth = std::clamp(trial[kBodyUnknown] / unknowns_[kBodyUnknown] - 1, -1.0, 1.0);
      trial[kBodyUnknown] = std::max(unknowns_[kBodyUnknown] * math::exp(growth), 0.02 * first_attenuation_);
      const double squares = squared_misfit(trial);
      if (const double after = squares + prior_cost(trial); after < before) {
        squares_ = squares;
        unknowns_ = trial;
        damping_ /= 3;
        return before - after > kLeastGain * variance_;
      }
    }
    return false;
  }

  [[nodiscard]] Section section() const { return section_of(unknowns_); }

 private:
  static constexpr double kLeastLogRadius = -3.5;
  static constexpr double kLeastGain = 0.3;

  static Section section_of(const Eigen::VectorXd& unknowns) {
    Section section{{}, unknowns[kBodyUnknown], {unknowns.begin() + kFirstBlobUnknown, unknowns.end()}};
    for (Index n = 0; n < Section::kCorners; ++n) section.radii[n] = math::exp(unknowns[n]);
    return section;
  }

  static double mean_chord(const Section& section, const Beamlet& beamlet,
                           std::vector<SectionTerm>* terms = nullptr) {
    double mean = 0;
    for (const LevelLine& line : beamlet.lines) mean += kLineShare * section.chord(line, terms);
    return mean;
  }

  [[nodiscard]] double misfit(std::size_t n, double chord, const Eigen::VectorXd& unknowns) const {
    return beamlets_[n].integral - unknowns[kBodyUnknown] * chord - sum_of(blob_terms_[n], unknowns);
  }

  [[nodiscard]] double squared_misfit(const Eigen::VectorXd& unknowns) const {
    const Section section = section_of(unknowns);
    double sum = 0;
    for (std::size_t n = 0; n < beamlets_.size(); ++n)
      sum += math::pow(misfit(n, mean_chord(section, beamlets_[n]), unknowns), 2);
    return sum;
  }

  [[nodiscard]] double prior_cost(const Eigen::VectorXd& unknowns) const {
    double sum = 0;
    for (const auto& [prior, weight] : priors_) sum += weight * math::pow(sum_of(*prior, unknowns), 2);
    return sum;
  }

  /// What the section does not explain so far is taken for noise, so the priors lead until it fits.
  void reweigh(bool sharply) {
    constexpr double kLeastNoise = 0.003;
    constexpr double kNegligible = 0.02;
    constexpr double kUsualBend = 0.01;
    variance_ = squares_ / static_cast<double>(beamlets_.size()) + kLeastNoise * kLeastNoise * mean_square_;
    priors_.clear();
    for (const Prior& bend : bends_)
      priors_.emplace_back(&bend,
                           variance_ / (kUsualBend * math::hypot(sum_of(bend, unknowns_), kNegligible)));
    // These are shares of the body's attenuation.
    constexpr double kUsualStep = 0.05;
    constexpr double kPlainStep = 0.03;
    const double unit = std::max(unknowns_[kBodyUnknown], first_attenuation_);
    for (const Prior& step : steps_) {
      const double size = std::abs(sum_of(step, unknowns_)) / unit;
      const double relief = sharply ? 1 + size / kPlainStep : 1;
      priors_.emplace_back(&step,
                           variance_ / (kUsualStep * math::hypot(size, kNegligible) * relief * unit * unit));
    }
  }

  /// Completes the normal equations, of which the matrix holds the blobs' part.
  void linearise(Eigen::MatrixXd& matrix, Eigen::VectorXd& pull) const {
    const Section section = section_of(unknowns_);
    const auto add_pull = [&](std::span<const SectionTerm> terms, double strength) {
      for (const SectionTerm& term : terms) pull[term.index] += strength * term.rate;
    };
    for (std::size_t n = 0; n < beamlets_.size(); ++n) {
      std::vector<SectionTerm> body;
      const double chord = mean_chord(section, beamlets_[n], &body);
      body = gathered(std::move(body), kLineShare * section.attenuation, 0);
      body.push_back({kBodyUnknown, chord});
      add_products(matrix, body, body, 1);
      add_products(matrix, body, blob_terms_[n], 1);
      const double left = misfit(n, chord, unknowns_);
      add_pull(body, left);
      add_pull(blob_terms_[n], left);
    }
    for (const auto& [prior, weight] : priors_) {
      add_products(matrix, *prior, *prior, weight);
      add_pull(*prior, -weight * sum_of(*prior, unknowns_));
    }
  }

  std::span<const Beamlet> beamlets_;
  double most_log_radius_;
  Eigen::VectorXd unknowns_;
  Eigen::MatrixXd blob_products_;
  Eigen::MatrixXd matrix_;
  Eigen::MatrixXd factors_;
  std::vector<std::vector<SectionTerm>> blob_terms_;
  std::vector<Prior> bends_ = outline_bends();
  std::vector<Prior> steps_ = blob_steps();
  std::vector<std::pair<const Prior*, double>> priors_;  // Each comes with its weight.
  double mean_square_ = 0;
  double first_attenuation_ = 0;
  double squares_ = 0;  // This is the squared misfit of the unknowns.
  double variance_ = 0;
  double damping_ = 10;
};

}  // namespace

Section fit_section(std::span<const Beamlet> beamlets, double most_radius) {
  constexpr int kFirstSteps = 4;
  constexpr int kMostSteps = 20;
  SectionFit fit(beamlets, most_radius);
  for (int step = 0; step < kMostSteps; ++step) {
    if (!fit.improve(step >= kFirstSteps) && step >= kFirstSteps) break;
  }
  return fit.section();
}

}  // namespace recon
