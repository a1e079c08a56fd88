#pragma once

#include "recon/pipeline/plan.hpp"
#include "recon/projections/survey.hpp"

namespace recon {

/// The mean attenuation in a ball, reconstructed on the CPU; none if most of it lies outside the field of
/// view. `survey` must be adapted to the scan.
std::optional<double> mean_in_ball(const Acquisition& scan, const Survey& survey, Vec3 center,
                                   double radius_mm, const FdkOptions& options, const Budget& budget,
                                   const std::stop_token& stop);

/// The least memory that it and the survey need, with one thread.
Index mean_in_ball_bytes(const Acquisition& scan);

}  // namespace recon
