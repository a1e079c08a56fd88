#include "recon/projections/flaws.hpp"

#include <fmt/ranges.h>

#include "recon/core/quantile.hpp"

namespace recon {
namespace {

/// At this line integral, one photon in 10^13 would get through.
constexpr float kThickestSample = 30;

/// A sample takes about the same total from the beam in every view. A blank or dark frame does not.
Warnings describe_odd_views(const ProjectionSource& source, std::span<const ViewTally> tallies) {
  std::vector<Index> read;
  std::vector<float> means;
  for (Index view = 0; view < std::ssize(tallies); ++view) {
    if (tallies[view].pixels == 0) continue;
    read.push_back(view);
    means.push_back(tallies[view].mean());
  }
  if (read.empty()) return {};
  const float usual = quantile(means, 0.5);
  if (usual > kThickestSample) {
    return {
        fmt::format("the line integrals average {:.3g}, which no sample gives. If the images hold "
                    "intensities, set projections.values = \"intensity\"",
                    usual)};
  }
  std::vector<float> deviations(means.size());
  std::ranges::transform(means, deviations.begin(), [&](float mean) { return std::abs(mean - usual); });
  const float limit = std::max({10 * quantile(deviations, 0.5), std::abs(usual) / 2, 0.1F});
  std::vector<std::string> odd;
  for (Index view = 0; view < std::ssize(means); ++view) {
    if (deviations[view] > limit) odd.push_back(source.name(read[view]));
  }
  if (odd.empty()) return {};
  const auto named = std::span(odd).first(std::min<std::size_t>(odd.size(), 5));
  return {fmt::format(
      "far darker or brighter than the other views: {}{}. Leave out blank frames with projections.skip_views",
      fmt::join(named, ", "),
      odd.size() > named.size() ? fmt::format(" and {} more", odd.size() - named.size()) : "")};
}

}  // namespace

Index count_flaw(std::span<const ViewTally> tallies, unsigned int ViewTally::* kind) {
  Index total = 0;
  for (const ViewTally& count : tallies) total += count.*kind;
  return total;
}

Warnings describe_flaw(const ProjectionSource& source, std::span<const ViewTally> tallies,
                       unsigned int ViewTally::* kind, std::string_view what) {
  const Index total = count_flaw(tallies, kind);
  if (total == 0) return {};
  const auto worst = std::ranges::max_element(tallies, {}, kind);
  return {fmt::format("{} pixels {}; most ({}) are in {}", total, what, (*worst).*kind,
                      source.name(worst - tallies.begin()))};
}

Warnings describe_flaws(const ProjectionSource& source, std::span<const ViewTally> tallies) {
  Warnings warnings = describe_odd_views(source, tallies);
  for (const auto& [kind, what] :
       {std::pair{&ViewTally::zero,
                  "had no signal. Lone ones were replaced; behind a part that stops the whole beam, the "
                  "values are too low, and a higher voltage or a longer exposure helps"},
        std::pair{&ViewTally::not_finite, "were NaN or infinite, and were replaced"}})
    std::ranges::move(describe_flaw(source, tallies, kind, what), back_inserter(warnings));
  return warnings;
}

}  // namespace recon
