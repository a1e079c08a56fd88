#include "recon/inspection/lying_axis.hpp"

#include <numeric>

#include "recon/core/math.hpp"
#include "recon/core/quantile.hpp"
#include "recon/core/vec3.hpp"

namespace recon {
namespace {

using Profile = std::vector<double>;

/// Gives the mean line integral of each column or row, less the mean of all, which a drifting source changes.
Profile profile_of(const Raster& view, bool of_columns) {
  const auto [lines, length] = Orientation{!of_columns}.applied_to(view.size);
  const float floor = 1e-3F * quantile(view.values, 0.98);
  Profile profile(lines);
  for (Index line = 0; line < lines; ++line) {
    for (Index n = 0; n < length; ++n) {
      const float share = of_columns ? view(line, n) : view(n, line);
      if (std::isfinite(share))
        profile[line] -= math::log(std::max(share, floor)) / static_cast<double>(length);
    }
  }
  const double mean = std::accumulate(profile.begin(), profile.end(), 0.0) / static_cast<double>(lines);
  for (double& value : profile) value -= mean;
  return profile;
}

/// Returns how much the profiles vary from view to view. The product of neighbours leaves out the noise.
double variation_of(const std::vector<Profile>& views) {
  Profile mean(views.front().size());
  for (const Profile& view : views) {
    for (std::size_t n = 0; n < mean.size(); ++n) mean[n] += view[n] / static_cast<double>(views.size());
  }
  double sum = 0;
  for (const Profile& view : views) {
    for (std::size_t n = 1; n < mean.size(); ++n) sum += (view[n] - mean[n]) * (view[n - 1] - mean[n - 1]);
  }
  return std::abs(sum) / static_cast<double>(mean.size() * views.size());
}

/// Gives the profile so many cells further on, less its mean. It is smoothed, so that it can be interpolated.
Profile shifted_profile(const Profile& profile, double cells) {
  constexpr std::array kSmoothing{1.0 / 16, 4.0 / 16, 6.0 / 16, 4.0 / 16, 1.0 / 16};
  const Index last = std::ssize(profile) - 1;
  const double whole = std::floor(cells);
  Profile shifted(profile.size());
  for (Index n = 0; n <= last; ++n) {
    for (Index from = n + std::lround(whole) - 2; const double weight : kSmoothing) {
      shifted[n] += weight * std::lerp(profile[std::clamp<Index>(from, 0, last)],
                                       profile[std::clamp<Index>(from + 1, 0, last)], cells - whole);
      ++from;
    }
  }
  const double mean = std::accumulate(shifted.begin(), shifted.end(), 0.0) / static_cast<double>(last + 1);
  for (double& value : shifted) value -= mean;
  return shifted;
}

/// Returns the shift, of up to a sixth of its length, that brings a profile nearest to a smoothed one.
double best_shift(const Profile& profile, const Profile& wanted) {
  const auto misfit = [&](double cells) {
    const Profile shifted = shifted_profile(profile, cells);
    return std::inner_product(shifted.begin(), shifted.end(), wanted.begin(), 0.0, std::plus{},
                              [](double a, double b) { return (a - b) * (a - b); });
  };
  double best = 0;
  for (const auto& [step, steps] : {std::pair{1.0, std::ssize(profile) / 6}, {1.0 / 16, 16}}) {
    std::vector<double> tried;
    for (Index n = -steps; n <= steps; ++n) tried.push_back(best + static_cast<double>(n) * step);
    best = std::ranges::min(tried, {}, misfit);
  }
  return best;
}

/// Returns the share of the shifts' variance that one period of a sine explains.
double share_of_a_sine(const std::vector<double>& shifts) {
  const auto count = static_cast<double>(shifts.size());
  const double mean = std::accumulate(shifts.begin(), shifts.end(), 0.0) / count;
  double even = 0;
  double odd = 0;
  double squares = 0;
  for (double n = 0; const double shift : shifts) {
    const double phase = 2 * kPi * n++ / count;
    even += (shift - mean) * math::cos(phase);
    odd += (shift - mean) * math::sin(phase);
    squares += (shift - mean) * (shift - mean);
  }
  return squares > 0 ? 2 * (even * even + odd * odd) / (count * squares) : 0;
}

/// A round sample that creeps along its axis changes its rows more than its columns too. But it only shifts,
/// and does not swing to and fro as it would about a lying axis.
bool only_creeps(const std::vector<Profile>& rows, const std::vector<Profile>& columns) {
  const auto smoothed_variation = [](std::vector<Profile> profiles) {
    for (Profile& profile : profiles) profile = shifted_profile(profile, 0);
    return variation_of(profiles);
  };
  const Profile middle = shifted_profile(rows[rows.size() / 2], 0);
  std::vector<double> shifts;
  std::vector<Profile> aligned;
  aligned.reserve(rows.size());
  for (const Profile& view : rows)
    aligned.push_back(shifted_profile(view, shifts.emplace_back(best_shift(view, middle))));
  const double left = variation_of(aligned);
  const double before = smoothed_variation(rows);
  const bool changes_shape = left > std::clamp(3 * smoothed_variation(columns), 0.15 * before, 0.5 * before);
  return !changes_shape && share_of_a_sine(shifts) < 0.9;
}

}  // namespace

bool sample_moves_up_and_down(const Thumbnails& small) {
  constexpr Index kLeastCells = 6;
  constexpr double kLeastVariation = 1e-9;
  const ImageSize size = small.views.front().size;
  if (std::min(size.columns, size.rows) < kLeastCells) return false;
  std::vector<Profile> columns;
  std::vector<Profile> rows;
  for (std::size_t n = 0; n < small.views.size(); ++n) {
    const Raster view = small.transmission(n);
    columns.push_back(profile_of(view, true));
    rows.push_back(profile_of(view, false));
  }
  return variation_of(rows) > 1.5 * variation_of(columns) + kLeastVariation && !only_creeps(rows, columns);
}

}  // namespace recon
