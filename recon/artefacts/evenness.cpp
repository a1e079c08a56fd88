#include "recon/artefacts/evenness.hpp"

#include <Eigen/Cholesky>

namespace recon {
namespace {

/// Fills only the lower triangle, which is all that the solver reads.
void add_square(const Eigen::VectorXd& row, double weight, Eigen::MatrixXd& normal) {
  for (Index a = 0; a < row.size(); ++a) {
    for (Index b = 0; b <= a; ++b) normal(a, b) += weight * row[a] * row[b];
  }
}

/// Threads take pieces of this many voxels, so that no sum depends on their number.
constexpr Index kFitPiece = 1024;

EvenRegions::Term weighted_sum(std::span<const EvenRegions::Term> terms, std::span<const double> weights,
                               const Threads& threads) {
  EvenRegions::Term sums(terms.front().size());
  threads.for_each(ceil_div(std::ssize(sums), kFitPiece), [&](Index piece) {
    const Range own = Range{0, std::ssize(sums)}.piece(piece * kFitPiece, kFitPiece);
    for (Index n = own.begin; n < own.end; ++n) {
      double sum = 0;
      for (std::size_t a = 0; a < terms.size(); ++a) sum += weights[a] * terms[a][n];
      sums[n] = static_cast<float>(sum);
    }
  });
  return sums;
}

}  // namespace

EvenRegions::EvenRegions(const Scout& scout, const Voxels& smooth, Materials materials)
    : threads_(&scout.threads()) {
  constexpr double kLeastVoxels = 100;
  if (materials.light == 0) return;
  const Voxels& inside = scout.well_seen();
  const Voxels least = scout.least(smooth, 2);
  const Voxels greatest = scout.greatest(smooth, 2);
  const float step = materials.dense > 0 ? materials.dense - materials.light : HUGE_VALF;
  std::array<double, 3> counts{};
  for (const Index n : spread_indices(scout.grid().voxels(), 50'021)) {
    if (inside[n] > 0 && smooth[n] > materials.light / 2)
      materials_[smooth[n] > materials.light + step / 2 ? 1 : 0].push_back(n);
    const bool is_dense = least[n] > materials.light + step / 2;
    const bool is_light =
        least[n] > materials.light / 2 && greatest[n] < materials.light + std::min(step / 2, materials.light);
    const bool is_air = greatest[n] < 0.3F * materials.light;
    if (inside[n] == 0 || !(is_dense || is_light || is_air)) continue;
    const Kind material = is_dense ? dense : light;
    voxels_.push_back(n);
    ++counts[kinds_.emplace_back(is_air ? air : material)];
  }
  if (counts[light] < kLeastVoxels) voxels_.clear();
  levels_ = levels_of(sample(smooth));
  weights_ = {0.5 * std::min(counts[light] / (counts[air] + 1), 1.0), 1,
              counts[dense] > 0 ? levels_[light] / levels_[dense] : 0};
}

EvenRegions::Term EvenRegions::sample(const Voxels& volume) const {
  Term values(voxels_.size());
  std::ranges::transform(voxels_, values.begin(), [&](Index n) { return volume[n]; });
  for (const std::vector<Index>& material : materials_) {
    double sum = 0;
    for (const Index n : material) sum += volume[n];
    values.push_back(static_cast<float>(sum / std::max(static_cast<double>(material.size()), 1.0)));
  }
  return values;
}

std::array<double, 3> EvenRegions::levels_of(const Term& values) const {
  std::array<double, 3> sums{};
  std::array<double, 3> counts{};
  for (std::size_t n = 0; n < voxels_.size(); ++n) {
    sums[kinds_[n]] += values[n];
    ++counts[kinds_[n]];
  }
  return {0, sums[light] / std::max(counts[light], 1.0), sums[dense] / std::max(counts[dense], 1.0)};
}

double EvenRegions::unevenness(const Term& values) const {
  const std::array<double, 3> levels = levels_of(values);
  double errors = 0;
  double weights = 0;
  for (std::size_t n = 0; n < voxels_.size(); ++n) {
    errors += weights_[kinds_[n]] * std::abs(values[n] - levels[kinds_[n]]);
    weights += weights_[kinds_[n]];
  }
  return empty() ? 0 : errors / weights / std::abs(levels[light]);
}

double EvenRegions::evenest_sum(const Term& first, const Term& second) const {
  const double unit = levels_of(first)[light] / levels_of(second)[light];
  double best = 0;
  double least = HUGE_VAL;
  Term sum(first.size());
  for (int step = 0; step <= 20; ++step) {
    const double share = unit * step * step / 200;
    for (std::size_t n = 0; n < sum.size(); ++n) sum[n] = first[n] + static_cast<float>(share) * second[n];
    if (const double own = unevenness(sum); own < least) std::tie(best, least) = std::pair(share, own);
  }
  return best;
}

EvenRegions::Fit EvenRegions::fit(std::span<const Term> terms, const Term& kept,
                                  std::span<const Index> positive) const {
  std::vector<bool> dropped(terms.size());
  for (;;) {
    Fit fit = fit_without(terms, kept, dropped);
    const auto negative = std::ranges::find_if(positive, [&](Index n) { return fit.weights[n] < 0; });
    if (negative == positive.end()) return fit;
    dropped[*negative] = true;
  }
}

/// The unknowns are the terms' weights, and then the two materials' levels.
EvenRegions::Fit EvenRegions::fit_without(std::span<const Term> terms, const Term& kept,
                                          const std::vector<bool>& dropped) const {
  constexpr int kRounds = 4;
  const Index count = std::ssize(terms);
  const Index voxels = std::ssize(voxels_);
  Fit fit;
  Term combined = kept;
  const auto row_of = [&](Index n, Eigen::VectorXd& row) {
    row.setZero();
    for (Index a = 0; a < count; ++a) row[a] = dropped[a] ? 0 : terms[a][n];
  };
  for (int round = 0; round < kRounds; ++round) {
    const double scale = 2 * unevenness(combined) * levels_[light] + 1e-12;
    const std::array<double, 3> levels = levels_of(combined);
    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(count + 2, count + 2);
    std::vector parts(ceil_div(voxels, kFitPiece), normal);
    threads_->for_each(std::ssize(parts), [&](Index piece) {
      const Range own = Range{0, voxels}.piece(piece * kFitPiece, kFitPiece);
      Eigen::VectorXd row(count + 2);
      for (Index n = own.begin; n < own.end; ++n) {
        row_of(n, row);
        if (kinds_[n] != air) row[count + kinds_[n] - light] = -1;
        const double error = round > 0 ? (combined[n] - levels[kinds_[n]]) / scale : 0;
        add_square(row, weights_[kinds_[n]] / math::hypot(1, error), parts[piece]);
      }
    });
    for (const Eigen::MatrixXd& part : parts) normal += part;
    Eigen::VectorXd wanted = Eigen::VectorXd::Zero(count + 2);
    Eigen::VectorXd means(count + 2);
    for (const Index n : {voxels, voxels + 1}) {
      const double weight = 100 * static_cast<double>(voxels);
      row_of(n, means);
      wanted += weight * kept[n] * means;
      add_square(means, weight, normal);
    }
    normal.diagonal() = normal.diagonal().array() * (1 + 1e-10) + 1e-20;
    const Eigen::VectorXd solved = normal.ldlt().solve(wanted);
    fit.weights.assign(solved.begin(), solved.begin() + count);
    combined = weighted_sum(terms, fit.weights, *threads_);
  }
  fit.unevenness = unevenness(combined);
  return fit;
}

}  // namespace recon
