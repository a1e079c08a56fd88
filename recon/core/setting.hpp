#pragma once

// These are the kinds of value that the engine's settings have in common.

#include <array>
#include <cstdint>
#include <limits>

namespace recon {

/// This value may also be left to be measured.
template <class Value>
struct OrAuto {
  Value value{};
  bool automatic = false;

  bool operator==(const OrAuto&) const = default;
};

/// If this is a key's usual amount, `true` means "auto".
inline constexpr double kTrueIsAuto = std::numeric_limits<double>::infinity();

/// A bound says what a setting's numbers must be, besides finite.
enum class Bound : std::uint8_t { any, positive, not_negative };

/// A region is a ball, given as x, y and z of its centre and then its radius.
using Region = std::array<double, 4>;

}  // namespace recon
