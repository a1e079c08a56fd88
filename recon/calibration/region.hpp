#pragma once

#include "recon/pipeline/method.hpp"

namespace recon {

/// Gives the mean value in a ball, or nothing if most of the ball lies outside the field of view. It is
/// reconstructed on the CPU: by FDK where that can do the scan, and otherwise by `method`.
std::optional<double> mean_in_ball(const Scan& scan, const Method& method, const VolumeGrid& volume,
                                   Vec3 center, double radius_mm, const Context& context);

/// Gives the least memory that FDK needs for it, with one thread.
Index mean_in_ball_bytes(const Scan& scan);

}  // namespace recon
