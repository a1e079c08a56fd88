#pragma once

// These functions find the views that do not belong with their neighbours. They look at a few rows of each.

#include "recon/inspection/air_levels.hpp"

namespace recon {

/// Returns the views that were taken without beam. Throws Contradiction if they are too many to do without.
std::vector<Index> find_views_without_beam(const ProjectionSource& images, const std::vector<Blocks>& views);

/// Returns the views that are unlike both of their neighbours, where those are alike.
std::vector<Index> find_stray_views(const std::vector<Blocks>& views);

/// Returns the views that repeat the one before them bit for bit, in a scan in which the others do not.
std::vector<Index> find_doubled_views(const ProjectionSource& images, const std::vector<Blocks>& views);

}  // namespace recon
