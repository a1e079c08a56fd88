#include "recon/inspection/round_shadow.hpp"

#include <cmath>
#include <numeric>

#include "recon/core/math.hpp"

namespace recon {
namespace {

/// This says how well a shadow suits a body that is round about its middle.
struct RoundFit {
  double asymmetry = 1;  ///< These are shares of the whole.
  double negative_mass = 0;
  double at_the_edges = 1;
};

/// Adds up the rings that would cast some shadows.
class RingMasses {
 public:
  /// Peels the rings off line integrals that run from the axis outwards.
  void add(std::vector<double> values) {
    const auto chord = [](double radius, double ray) {
      return 2 * std::sqrt(std::max(radius * radius - ray * ray, 0.0));
    };
    for (Index ring = std::ssize(values) - 1; ring >= 0; --ring) {
      const auto radius = static_cast<double>(ring);
      const double density = values[ring] / chord(radius + 0.5, radius);
      (density < 0 ? negative_ : positive_) += std::abs(density) * (radius + 0.25);
      for (Index ray = 0; ray < ring; ++ray)
        values[ray] -= density * (chord(radius + 0.5, static_cast<double>(ray)) -
                                  chord(radius - 0.5, static_cast<double>(ray)));
    }
  }

  [[nodiscard]] double negative_share() const { return negative_ / positive_; }

 private:
  double negative_ = 0;
  double positive_ = 0;
};

/// Tries an upright axis in each column.
double least_negative_mass(const Raster& shadow) {
  const std::vector<double> sums = column_sums(shadow.values, shadow.size.columns);
  double least = 1;
  for (auto axis = sums.begin(); axis != sums.end(); ++axis) {
    RingMasses masses;
    masses.add({axis, sums.end()});
    masses.add({std::reverse_iterator(axis + 1), sums.rend()});
    least = std::min(least, masses.negative_share());
  }
  return least;
}

RoundFit fit_round_body(const Raster& shadow, bool lying) {
  const auto [length, lines] = Orientation{lying}.applied_to(shadow.size);
  const auto at = [&](Index line, Index n) -> double { return lying ? shadow(line, n) : shadow(n, line); };
  double mass = 0;
  double moment = 0;
  for (Index line = 0; line < lines; ++line) {
    for (Index n = 0; n < length; ++n) {
      mass += std::max(at(line, n), 0.0);
      moment += std::max(at(line, n), 0.0) * static_cast<double>(n);
    }
  }
  if (!(mass > 0)) return {};
  const double axis = moment / mass;
  const auto between = [&](Index line, double place) {
    const Index n = std::min(static_cast<Index>(place), length - 2);
    return std::lerp(at(line, n), at(line, n + 1), place - static_cast<double>(n));
  };
  std::vector<double> rings(static_cast<std::size_t>(std::min(axis, static_cast<double>(length - 1) - axis)) +
                            1);
  double differences = 0;
  double sums = 0;
  double edges = 0;
  RingMasses masses;
  for (Index line = 0; line < lines; ++line) {
    for (double radius = 0; double& value : rings) {
      const double one = between(line, axis - radius);
      const double other = between(line, axis + radius++);
      value = (one + other) / 2;
      differences += (one - value) * (one - value);
      sums += value * value;
    }
    edges += math::pow(std::max(at(line, 0), at(line, length - 1)), 2) * static_cast<double>(rings.size());
    masses.add(rings);
  }
  return {std::sqrt(differences / sums), masses.negative_share(), std::sqrt(edges / sums)};
}

}  // namespace

bool changes_as_a_round_body(std::span<const Raster> views) {
  // What is the same all along a row is left out, since a lying rod that creeps gives much of that.
  const auto change_between = [](const Raster& earlier, Raster later) {
    std::ranges::transform(later.values, earlier.values, later.values.begin(), std::minus{});
    for (auto row = later.values.begin(); row != later.values.end(); row += later.size.columns) {
      const std::span line(row, later.size.columns);
      const float mean = std::accumulate(line.begin(), line.end(), 0.0F) / static_cast<float>(line.size());
      for (float& value : line) value -= mean;
    }
    return later;
  };
  const Raster change = change_between(views.front(), views.back());
  const double squares = sum_of_squares(change.values);
  const auto is_nearer = [&](const Raster& view) {
    return std::max(sum_of_squares(change_between(views.front(), view).values),
                    sum_of_squares(change_between(view, views.back()).values)) < 1.25 * squares;
  };
  double usual_step = 0;
  for (std::size_t n = 1; n < views.size(); ++n)
    usual_step +=
        sum_of_squares(change_between(views[n - 1], views[n]).values) / static_cast<double>(views.size() - 1);
  if (usual_step > 0.4 * squares || !std::ranges::all_of(views, is_nearer)) return false;
  const auto [columns, rows] = change.size;
  for (Index twice_axis = 0; twice_axis < 2 * columns - 1; ++twice_axis) {
    const Range both = intersection({0, columns}, {twice_axis - columns + 1, twice_axis + 1});
    double mirrored = 0;
    for (Index row = 0; row < rows; ++row) {
      for (Index column = both.begin; column < both.end; ++column)
        mirrored += change(column, row) * change(twice_axis - column, row);
    }
    if (mirrored > 0.7 * squares) return true;
  }
  return false;
}

bool is_round_about_a_lying_axis(std::span<const Raster> views) {
  Raster mean{views.front().size, std::vector<float>(views.front().values.size())};
  const auto count = static_cast<double>(views.size());
  double squares = 0;
  for (const Raster& view : views) {
    for (std::size_t n = 0; n < mean.values.size(); ++n)
      mean.values[n] += view.values[n] / static_cast<float>(count);
    squares += sum_of_squares(view.values) / count;
  }
  if (!(squares < 1.05 * sum_of_squares(mean.values))) return false;
  const RoundFit upright = fit_round_body(mean, false);
  const RoundFit lying = fit_round_body(mean, true);
  constexpr double kSlight = 0.1;
  if (!(std::max(lying.asymmetry, lying.at_the_edges) < kSlight)) return false;
  const bool lopsided = upright.asymmetry >= kSlight;
  if (lopsided && upright.at_the_edges < kSlight) return upright.asymmetry > 4 * lying.asymmetry;
  // A shadow that is cut off at a side may be round about another axis than its middle.
  const double negative_mass = lopsided ? least_negative_mass(mean) : upright.negative_mass;
  return negative_mass > std::max(0.08, 5 * lying.negative_mass);
}

}  // namespace recon
