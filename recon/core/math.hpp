#pragma once

// These functions stand in for those of <cmath> whose last bit differs between systems and between CPUs. They
// use only operations that IEEE 754 fixes, and err by a few units in the last place at most.

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#include "recon/core/host_device.hpp"

namespace recon::math {
namespace detail {

/// Sums `Count` terms of a power series in x, whose coefficients are worked out when compiling.
template <double (*Coefficient)(int), int Count, int First = 0, class Real>
RECON_FORMULA Real series(Real x) {
  constexpr auto kCoefficient = static_cast<Real>(Coefficient(First));
  if constexpr (First + 1 == Count) {
    return kCoefficient;
  } else {
    return kCoefficient + x * series<Coefficient, Count, First + 1>(x);
  }
}

constexpr double factorial(int n) {
  double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}
constexpr double exp_term(int n) { return 1 / factorial(n + 2); }
constexpr double sine_term(int n) { return 1 / factorial(2 * n + 3); }
constexpr double tangent_term(int n) { return 1.0 / (2 * n + 3); }

template <class Real>
struct Format {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  static constexpr int kFractionBits = std::numeric_limits<Real>::digits - 1;
  static constexpr int kBias = std::numeric_limits<Real>::max_exponent - 1;
  static constexpr bool kIsFloat = sizeof(Real) == 4;
  /// The first part of ln 2 is so short that its product with an exponent is exact.
  static constexpr Real kLn2Head = static_cast<Real>(0x1.62ep-1);  // NOLINT(modernize-use-std-numbers)
  static constexpr Real kLn2Tail = static_cast<Real>(0x1.0bfbe8e7bcd5ep-15);

  static RECON_FORMULA Real two_to(int exponent) {
    return std::bit_cast<Real>(Bits{exponent + kBias} << kFractionBits);
  }
};

}  // namespace detail

/// Says whether a number is positive, finite and not subnormal.
template <std::floating_point Real>
RECON_FORMULA bool is_ordinary(Real x) {
  return x >= std::numeric_limits<Real>::min() && x <= std::numeric_limits<Real>::max();
}

/// Returns the logarithm of an ordinary x times 2^exponent. It has no branch, so its loops can be vectorised.
template <std::floating_point Real>
RECON_FORMULA Real ordinary_log(Real x, int exponent = 0) {
  using Format = detail::Format<Real>;
  using Bits = Format::Bits;
  // This leaves 1 + f between the square roots of 1/2 and 2, where its logarithm is 2 atanh(s).
  const Bits doublings = (std::bit_cast<Bits>(x) - std::bit_cast<Bits>(std::numbers::sqrt2_v<Real> / 2)) >>
                         Format::kFractionBits;
  const Real f = std::bit_cast<Real>(std::bit_cast<Bits>(x) - (doublings << Format::kFractionBits)) - 1;
  const Real s = f / (2 + f);
  const Real rest = 2 * (s * s) * detail::series<detail::tangent_term, Format::kIsFloat ? 4 : 10>(s * s);
  const auto n = static_cast<Real>(exponent + static_cast<int>(doublings));
  return n * Format::kLn2Head + (f - (s * (f - rest) - n * Format::kLn2Tail));
}

template <std::floating_point Real>
RECON_FORMULA Real log(Real x) {
  using Format = detail::Format<Real>;
  using Limits = std::numeric_limits<Real>;
  int exponent = 0;
  if (!is_ordinary(x)) [[unlikely]] {
    if (x == 0) return -Limits::infinity();
    if (!(x > 0)) return Limits::quiet_NaN();
    if (x > 1) return x;
    exponent = -Format::kFractionBits;
    x *= Format::two_to(Format::kFractionBits);
  }
  return ordinary_log(x, exponent);
}

/// This has no branch either.
template <std::floating_point Real>
RECON_FORMULA Real exp(Real power) {
  using Format = detail::Format<Real>;
  constexpr Real kBeyondRange = Format::kIsFloat ? 110 : 750;
  const bool in_range = std::fabs(power) < kBeyondRange;
  const Real x = in_range ? power : 0;
  const auto doublings = static_cast<int>(x * std::numbers::log2e_v<Real> + std::copysign(Real{0.5}, x));
  const auto n = static_cast<Real>(doublings);
  const Real r = (x - n * Format::kLn2Head) - n * Format::kLn2Tail;
  const Real near_one = 1 + (r + r * r * detail::series<detail::exp_term, Format::kIsFloat ? 6 : 12>(r));
  const Real result = near_one * Format::two_to(doublings / 2) * Format::two_to(doublings - doublings / 2);
  const Real beyond = power < 0 ? 0 : power * std::numeric_limits<Real>::infinity();
  return in_range ? result : beyond;
}

/// Returns sin(pi x) / (pi x), for an x from 0 to 2^31.
RECON_FORMULA float sinc(float x) {
  if (x == 0) return 1;
  const auto half_turns = static_cast<int>(std::rint(x));
  const float r = std::numbers::pi_v<float> * (x - static_cast<float>(half_turns));
  const float sine = r - r * r * r * detail::series<detail::sine_term, 6>(-r * r);
  return (half_turns % 2 == 0 ? sine : -sine) / (std::numbers::pi_v<float> * x);
}

/// Returns the arctangent of an x from -4 to 4.
RECON_FORMULA float arctangent(float x) {
  const auto halved = [](float tangent) { return tangent / (1 + std::sqrt(1 + tangent * tangent)); };
  const float t = halved(halved(x));
  return 4 * (t - t * t * t * detail::series<detail::tangent_term, 6>(-t * t));
}

/// The result is exact wherever a double can hold it.
constexpr double pow(double base, std::integral auto exponent) {
  double product = 1;
  for (auto rest = exponent; rest != 0; rest /= 2, base *= base) product *= rest % 2 != 0 ? base : 1;
  return std::signed_integral<decltype(exponent)> && static_cast<double>(exponent) < 0 ? 1 / product
                                                                                       : product;
}
double pow(double base, double exponent);
double exp2(double x);
/// These two are exact for whole powers of their base.
double log2(double x);
double log10(double x);

double sin(double x);
double cos(double x);
double tan(double x);
double asin(double x);
double acos(double x);
double atan(double x);
double atan2(double y, double x);
double tanh(double x);

inline double hypot(double x, double y, double z = 0) { return std::sqrt(x * x + y * y + z * z); }

}  // namespace recon::math
