#pragma once

#include <span>

#include "recon/iterative/section.hpp"

namespace recon {

/// A beamlet is a block of pixels. The lines are spread over its width.
struct Beamlet {
  std::array<LevelLine, 3> lines;
  double integral = 0;  ///< This is their mean, as measured.
};

/// One fit takes about this much memory.
inline constexpr Index kSectionFitBytes = 8 * kMiB;

/// Finds the section that explains the beamlets with the smoothest outline and the fewest edges in its blobs.
/// Rays through the field of view alone leave open what lies outside it, but they do fix the outline of a
/// body that is mostly even. The outline stays within `most_radius`.
Section fit_section(std::span<const Beamlet> beamlets, double most_radius);

}  // namespace recon
