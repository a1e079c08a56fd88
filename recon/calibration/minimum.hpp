#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace recon {

struct Measured {
  double value = 0;
  double deviation = 0;  ///< This is one standard deviation.
};

/// Returns where the parabola through three values peaks, in steps from the middle one and within 1 of it.
double parabola_peak(double before, double middle, double after);

/// Each of `errors` is a parabola, given by its values at -1, 0 and 1. Returns their logarithms where the sum
/// of those is least, within a few units. In that sum, a part of the data counts by how well it can fit at
/// all.
std::vector<double> least_log_errors(std::span<const std::array<double, 3>> errors);

/// Walks downhill from 0 to the least sum of `costs`, whose terms come from separate parts of the data. The
/// deviation comes from leaving out each term in turn. Returns nothing if there is no valley within `reach`,
/// or if it rests on one term.
std::optional<Measured> find_minimum(const std::function<std::vector<double>(double)>& costs, double step,
                                     double reach);

}  // namespace recon
