#pragma once

#include "tests/support/scene.hpp"

namespace recon::test {

/// Computes FDK from the textbook, in double precision and with direct convolution. It shares no code with
/// the engine. The scene must be an even full turn of line integrals, with the Ram-Lak filter and air at both
/// sides. Slices thicker than 1.4 pixels need an upright detector.
std::vector<float> reference_fdk(const Scene& scene, const VolumeGrid& grid);

}  // namespace recon::test
