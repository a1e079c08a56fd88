#pragma once

// These functions warn of the flaws that a run has found in the rows that it read.

#include "recon/core/error.hpp"
#include "recon/projections/source.hpp"

namespace recon {

/// Warns of the pixels that were repaired, and of views that are unlike the others.
Warnings describe_flaws(const ProjectionSource& source, std::span<const ViewTally> tallies);

/// Says how many pixels have one kind of flaw and which view has most, unless none has.
Warnings describe_flaw(const ProjectionSource& source, std::span<const ViewTally> tallies,
                       unsigned int ViewTally::* kind, std::string_view what);

Index count_flaw(std::span<const ViewTally> tallies, unsigned int ViewTally::* kind);

}  // namespace recon
