#pragma once

#include "recon/phantom/phantom.hpp"

namespace recon {

// Each fits a ball of the given radius about the origin, and no turn or mirror maps it onto itself.
// Attenuation scales inversely with the radius, so the projections look alike at every size.

/// A leaning gear wheel on a ball bearing, with a keyway, casting pores, a cracked tooth and a hollow ball.
Phantom bearing_phantom(double radius_mm);

/// A large ball with five small ones inside; quick to project at any size.
Phantom balls_phantom(double radius_mm);

/// A rod along z, longer than a square detector sees, with balls in it at every height.
Phantom rod_phantom(double radius_mm);

}  // namespace recon
