#include "recon/inspection/lying_axis.hpp"

#include <numeric>

#include "recon/core/math.hpp"
#include "recon/core/quantile.hpp"
#include "recon/core/vec3.hpp"
#include "recon/inspection/round_shadow.hpp"

namespace recon {
namespace {

using Profile = std::vector<double>;

Raster integrals_of(Raster view) {
  const float floor = 1e-3F * quantile(view.values, 0.98);
  for (float& value : view.values) value = std::isfinite(value) ? -math::log(std::max(value, floor)) : 0;
  return view;
}

Profile less_its_mean(Profile profile) {
  const double mean =
      std::accumulate(profile.begin(), profile.end(), 0.0) / static_cast<double>(profile.size());
  for (double& value : profile) value -= mean;
  return profile;
}

double product_of(const Profile& a, const Profile& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Takes from a profile as much of another as fits best, and returns that factor.
double take_out(Profile& profile, const Profile& part) {
  const double squares = product_of(part, part);
  const double factor = squares > 0 ? product_of(profile, part) / squares : 0;
  for (std::size_t n = 0; n < profile.size(); ++n) profile[n] -= factor * part[n];
  return factor;
}

/// Gives the mean line integral of each column or row, less the mean of all, which a drifting source changes.
Profile profile_of(const Raster& view, bool of_columns) {
  const auto [lines, length] = Orientation{!of_columns}.applied_to(view.size);
  Profile profile(lines);
  for (Index line = 0; line < lines; ++line) {
    for (Index n = 0; n < length; ++n)
      profile[line] += (of_columns ? view(line, n) : view(n, line)) / static_cast<double>(length);
  }
  return less_its_mean(std::move(profile));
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
  return less_its_mean(std::move(shifted));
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

/// Returns the share of the values' variance that no sine of the angles explains.
double share_beside_a_sine(Profile values, const Profile& angles_rad) {
  const auto wave = [&](double phase) {
    Profile samples;
    for (const double angle : angles_rad) samples.push_back(math::sin(angle + phase));
    return less_its_mean(std::move(samples));
  };
  const Profile sine = wave(0);
  Profile cosine = wave(kPi / 2);
  take_out(cosine, sine);
  values = less_its_mean(std::move(values));
  const double all = product_of(values, values);
  take_out(values, sine);
  take_out(values, cosine);
  return all > 0 ? product_of(values, values) / all : 1;
}

/// These are the profiles of all views, shifted to fit the middle one.
struct Aligned {
  std::vector<Profile> profiles;
  Profile shifts;

  explicit Aligned(const std::vector<Profile>& views) {
    const Profile middle = shifted_profile(views[views.size() / 2], 0);
    for (const Profile& view : views)
      profiles.push_back(shifted_profile(view, shifts.emplace_back(best_shift(view, middle))));
  }

  /// The shorter the arc, the more a steady creep looks like a part of a sine.
  [[nodiscard]] bool swings(const Profile& angles_rad) const {
    return share_beside_a_sine(shifts, angles_rad) <
           std::min(0.1, share_beside_a_sine(angles_rad, angles_rad) / 4);
  }
};

double smoothed_variation(std::vector<Profile> profiles) {
  for (Profile& profile : profiles) profile = shifted_profile(profile, 0);
  return variation_of(profiles);
}

/// These are sums of squares, in a unit in which noise adds as much to the rows as to the columns.
struct ChangeOfShape {
  double at_most = 0;   ///< This is left of the change from view to view by the best shift and scale.
  double at_least = 0;  ///< This is left if the shift may also explain whatever changes near an edge.
};

/// Each value of a profile is the mean of `cells`.
ChangeOfShape change_of_shape(const std::vector<Profile>& views, Index cells) {
  const Index length = std::ssize(views.front());
  const auto weight = static_cast<double>(cells * cells);
  ChangeOfShape found;
  for (std::size_t view = 1; view < views.size(); ++view) {
    Profile both(length);
    Profile change(length);
    std::ranges::transform(views[view], views[view - 1], both.begin(),
                           [](double a, double b) { return (a + b) / 2; });
    std::ranges::transform(views[view], views[view - 1], change.begin(), std::minus{});
    change = shifted_profile(change, 0);
    Profile slope = shifted_profile(both, 0.5);
    std::ranges::transform(slope, shifted_profile(both, -0.5), slope.begin(), std::minus{});
    const double shift = take_out(change, slope);
    take_out(change, shifted_profile(both, 0));
    found.at_most += weight * product_of(change, change);
    for (Index n = 0; n < length; ++n) {
      double excuse = 0;
      for (const Range near = Range{n - 2, n + 3}.clamped(length);
           const double each : std::span(slope).subspan(near.begin, near.size()))
        excuse = std::max(excuse, std::abs(shift * each));
      found.at_least += weight * math::pow(std::max(std::abs(change[n]) - excuse, 0.0), 2);
    }
  }
  return found;
}

}  // namespace

LyingSign find_lying_sign(const Thumbnails& small, std::span<const double> angles_rad) {
  constexpr Index kLeastCells = 6;
  constexpr double kLeastVariation = 1e-9;
  const ImageSize size = small.views.front().size;
  if (std::min(size.columns, size.rows) < kLeastCells) return LyingSign::none;
  std::vector<Raster> views;
  std::vector<Profile> columns;
  std::vector<Profile> rows;
  Profile angles;
  for (std::size_t n = 0; n < small.views.size(); ++n) {
    const Raster& view = views.emplace_back(integrals_of(small.transmission(n)));
    columns.push_back(profile_of(view, true));
    rows.push_back(profile_of(view, false));
    angles.push_back(angles_rad[small.indices[n]]);
  }
  const ChangeOfShape down = change_of_shape(rows, size.columns);
  const ChangeOfShape across = change_of_shape(columns, size.rows);
  const double least = kLeastVariation * static_cast<double>(size.pixels() * size.pixels());
  // A few views lessen the noise, and more would let a creep blur the shadow.
  const std::size_t count = std::min<std::size_t>(views.size(), 3);
  const auto few = std::span(views).subspan((views.size() - count) / 2, count);
  // Over a short arc, no sample changes much.
  const bool has_turned = std::abs(angles.back() - angles.front()) > radians(150);
  if (has_turned && across.at_least < 2 * down.at_most + least && is_round_about_a_lying_axis(few))
    return LyingSign::shadow;
  bool changes_shape = down.at_least > 2 * across.at_most + least;
  bool swings = false;
  if (variation_of(rows) > 1.5 * variation_of(columns) + kLeastVariation) {
    // A round sample that creeps along its axis gets here too. But it only shifts, and does not swing with
    // the angle.
    const Aligned aligned(rows);
    const double before = smoothed_variation(rows);
    swings = aligned.swings(angles);
    changes_shape =
        changes_shape || variation_of(aligned.profiles) >
                             std::clamp(3 * smoothed_variation(columns), 0.15 * before, 0.5 * before);
  }
  if (!changes_shape && !swings) return LyingSign::none;
  if (changes_as_a_round_body(views)) return swings ? LyingSign::slide : LyingSign::none;
  return changes_shape ? LyingSign::shape : LyingSign::swing;
}

}  // namespace recon
