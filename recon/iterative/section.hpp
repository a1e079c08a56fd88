#pragma once

// A section is a coarse model of one cut across the axis: an even body within an outline, and smooth blobs
// for whatever differs from it. All lengths are in radii of the field of view, and are taken from the axis.

#include <array>
#include <vector>

#include "recon/core/index.hpp"

namespace recon {

/// The line holds the points whose dot product with the unit vector `normal` is `offset`.
struct LevelLine {
  std::array<double, 2> normal{};
  double offset = 0;
};

/// A term says how fast a line integral grows with one corner's log radius, or with one blob.
struct SectionTerm {
  Index index = 0;
  double rate = 0;
};

struct Section {
  static constexpr Index kCorners = 48;
  /// The blobs lie on a square lattice, and fill a disc that is so many of its steps in radius.
  static constexpr Index kBlobReach = 10;
  static constexpr double kBlobStep = 0.15;
  /// After those come discs about the axis. A pipe's bore or a round core is in the same place in every view,
  /// so the lattice's error there would not even out.
  static constexpr Index kDiscs = 48;
  static constexpr double disc_radius(Index disc) { return 0.03 * static_cast<double>(disc + 1); }

  std::array<double, kCorners> radii{};  ///< The outline's corners lie at even angles round the axis.
  double attenuation = 0;                ///< This is the body's.
  std::vector<double> blobs;             ///< These add to it, inside the outline and outside.

  /// Returns the length of a line within the outline. If `terms` is given, the corners' are added to it.
  [[nodiscard]] double chord(const LevelLine& line, std::vector<SectionTerm>* terms = nullptr) const;
  [[nodiscard]] double integral(const LevelLine& line) const;
};

/// Returns the length of a line within a disc about the axis.
double disc_chord(double radius, const LevelLine& line);

/// Lists the places of the blobs, in steps of the lattice.
const std::vector<std::array<Index, 2>>& blob_places();

/// Adds the terms of the blobs that a line meets.
void add_blob_terms(const LevelLine& line, std::vector<SectionTerm>& terms);

}  // namespace recon
