#pragma once

// The trace is the part of a view that lies behind metal. What its rays would be without the metal is found
// by normalised inpainting, after Meyer, Raupach, Lell, Schmidt and Kachelriess: they are bridged from their
// neighbours, guided by the projection of a prior, which is the sample without its metal and its streaks.

#include <span>

#include "recon/projections/raster.hpp"

namespace recon {

/// A ray meets metal if that adds more than this to its line integral.
inline constexpr float kLeastMetal = 0.004F;

/// Gives the runs of pixels in the trace, with one to spare on each side. `metal` is the metal's projection.
std::vector<Range> trace_of(const Raster& metal);

/// Replaces the trace in each row. The ratio to the prior is interpolated, or without a prior the value
/// itself.
Raster bridged(Raster image, const Raster& metal, const Raster& prior);

}  // namespace recon
