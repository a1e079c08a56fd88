#pragma once

#include "recon/phantom/phantom.hpp"

namespace recon {

// Each phantom fits a ball of the given radius about the origin, and no turn or mirror maps it onto itself.
// Attenuation scales inversely with the radius, so the projections look alike at every size.

/// This is a leaning gear on a ball bearing, with a keyway, casting pores, a cracked tooth and a hollow ball.
Phantom bearing_phantom(double radius_mm);

/// This is a large ball with five small ones inside. It is quick to project at any size.
Phantom balls_phantom(double radius_mm);

/// This is a rod along z, longer than a square detector sees, with balls in it at every height.
Phantom rod_phantom(double radius_mm);

/// These two are a plastic rod with a pore, a crack and a faint ball. One holds three steel pins, and the
/// other three thicker parts of aluminium.
Phantom pins_phantom(double radius_mm);
Phantom inserts_phantom(double radius_mm);

/// This is a stack of flat discs, one of which has a pore and a crack.
Phantom discs_phantom(double radius_mm);

}  // namespace recon
