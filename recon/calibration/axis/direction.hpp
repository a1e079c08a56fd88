#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace recon {

/// The projections may confirm the given direction of rotation, or show it to be reversed.
enum class Direction : std::uint8_t { undecided, confirmed, reversed };

/// Picks a direction from the logarithms of the errors that each leaves in separate parts of the data. It
/// must be better by some percent, and by more than chance.
inline Direction direction_from(std::span<const double> given, std::span<const double> other) {
  constexpr double kLeastGain = 0.04;
  const auto count = static_cast<double>(given.size());
  double mean = 0;
  double squares = 0;
  for (std::size_t n = 0; n < given.size(); ++n) {
    const double gain = std::tanh(other[n] - given[n]);
    mean += gain / count;
    squares += gain * gain / count;
  }
  const double error = std::sqrt(std::fmax(squares - mean * mean, 0) / std::fmax(count - 1, 1));
  if (!(std::abs(mean) > std::fmax(3 * error, kLeastGain))) return Direction::undecided;
  return mean > 0 ? Direction::confirmed : Direction::reversed;
}

}  // namespace recon
