#include "recon/iterative/section.hpp"

#include <utility>

#include "recon/core/vec3.hpp"

namespace recon {
namespace {

const std::array<std::array<double, 2>, Section::kCorners>& corner_directions() {
  static const auto directions = [] {
    std::array<std::array<double, 2>, Section::kCorners> all{};
    for (Index n = 0; n < Section::kCorners; ++n) {
      const double angle = 2 * kPi * static_cast<double>(n) / Section::kCorners;
      all[n] = {math::cos(angle), math::sin(angle)};
    }
    return all;
  }();
  return directions;
}

/// A blob's shadow is a cubic B-spline over four steps of the lattice, whatever the direction.
template <class Visit>
void for_blobs_on(const LevelLine& line, const Visit& visit) {
  const double offset = line.offset / Section::kBlobStep;
  if (std::abs(offset) >= Section::kBlobReach + 2) return;
  const auto& places = blob_places();
  for (Index n = 0; n < std::ssize(places); ++n) {
    const double away = std::abs(static_cast<double>(places[n][0]) * line.normal[0] +
                                 static_cast<double>(places[n][1]) * line.normal[1] - offset);
    if (away >= 2) continue;
    const double outer = 2 - away;
    const double inner = std::max(1 - away, 0.0);
    visit(n, Section::kBlobStep / 6 * (outer * outer * outer - 4 * inner * inner * inner));
  }
  for (Index n = 0; n < Section::kDiscs; ++n) {
    if (const double chord = disc_chord(Section::disc_radius(n), line); chord > 0)
      visit(std::ssize(places) + n, chord);
  }
}

}  // namespace

double Section::chord(const LevelLine& line, std::vector<SectionTerm>* terms) const {
  const auto& directions = corner_directions();
  const auto across = [&](Index n) {
    return radii[n] * (directions[n][0] * line.normal[0] + directions[n][1] * line.normal[1]);
  };
  const auto along = [&](Index n) {
    return radii[n] * (directions[n][1] * line.normal[0] - directions[n][0] * line.normal[1]);
  };
  // Each side that crosses the line either begins or ends a part of the chord.
  double length = 0;
  double to = across(kCorners - 1);
  for (Index next = 0, corner = kCorners - 1; next < kCorners; corner = next++) {
    const double from = std::exchange(to, across(next));
    if ((from > line.offset) == (to > line.offset)) continue;
    const double sign = from > line.offset ? 1 : -1;
    const double share = (from - line.offset) / (from - to);
    length += sign * (along(corner) + share * (along(next) - along(corner)));
    if (terms == nullptr) continue;
    const double slant = (along(next) - along(corner)) / (from - to);
    terms->push_back({corner, sign * (1 - share) * (along(corner) + slant * from)});
    terms->push_back({next, sign * share * (along(next) + slant * to)});
  }
  return length;
}

double Section::integral(const LevelLine& line) const {
  double sum = attenuation * chord(line);
  for_blobs_on(line, [&](Index blob, double rate) { sum += rate * blobs[blob]; });
  return sum;
}

double disc_chord(double radius, const LevelLine& line) {
  return 2 * std::sqrt(std::max(radius * radius - line.offset * line.offset, 0.0));
}

const std::vector<std::array<Index, 2>>& blob_places() {
  static const auto places = [] {
    constexpr Index kReach = Section::kBlobReach;
    std::vector<std::array<Index, 2>> all;
    for (Index y = -kReach; y <= kReach; ++y) {
      for (Index x = -kReach; x <= kReach; ++x) {
        if (x * x + y * y <= kReach * kReach) all.push_back({x, y});
      }
    }
    return all;
  }();
  return places;
}

void add_blob_terms(const LevelLine& line, std::vector<SectionTerm>& terms) {
  for_blobs_on(line, [&](Index blob, double rate) { terms.push_back({blob, rate}); });
}

}  // namespace recon
