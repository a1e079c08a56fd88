// The compiler vectorises these loops. Each voxel's terms are added in one order, whatever the vectors'
// width.

#include "recon/cpu/bilateral.hpp"

#include "recon/core/arithmetic.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/bilateral.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

constexpr Index kPiece = 256;
constexpr std::array kStepsAway{2, 1, 2, 1, 0, 1, 2, 1, 2};

HWY_FLATTEN void blur(const NineLines& values, float share, Index count, float* out) {
  for (Index first = 0; first < count; first += kPiece) {
    const Index length = std::min(kPiece, count - first);
    std::array<float, kPiece + 2> sums{};
    for (int line = 0; line < 9; ++line) {
      const auto weight = static_cast<float>(4 >> kStepsAway[line]) / 64;
      const float* near = values[line] + first - 1;
      for (Index n = 0; n < length + 2; ++n) sums[n] += weight * near[n];
    }
    const float* own = values[4] + first;
    for (Index n = 0; n < length; ++n)
      out[first + n] = own[n] + share * (sums[n] + 2 * sums[n + 1] + sums[n + 2] - own[n]);
  }
}

HWY_FLATTEN void bilateral(const NineLines& values, const NineLines& guides, Index step, float limit,
                           Index count, float* out) {
  constexpr std::array kNearness{1.0F, 1.0F, 0.7F, 0.4F};
  const float scale = 1 / limit;
  for (Index first = 0; first < count; first += kPiece) {
    const Index length = std::min(kPiece, count - first);
    const float* own = guides[4] + first;
    std::array<float, kPiece> sums{};
    std::array<float, kPiece> weights{};
    for (int line = 0; line < 9; ++line) {
      const float* value = values[line] + first;
      const float* guide = guides[line] + first;
      const float ahead = kNearness[kStepsAway[line]];
      const float aside = kNearness[kStepsAway[line] + 1];
      for (Index n = 0; n < length; ++n) {
        const auto likeness = [&](Index at) HWY_ATTR {
          const float difference = (guide[at] - own[n]) * scale;
          const float rest = larger(1 - difference * difference, 0);
          return rest * rest;
        };
        const float left = aside * likeness(n - step);
        const float middle = ahead * likeness(n);
        const float right = aside * likeness(n + step);
        sums[n] += left * value[n - step] + middle * value[n] + right * value[n + step];
        weights[n] += left + middle + right;
      }
    }
    for (Index n = 0; n < length; ++n) out[first + n] = sums[n] / weights[n];
  }
}

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

void blur_line(const NineLines& values, float share, Index count, float* out, SimdLevel level) {
  RECON_AT_LEVEL(level, blur)(values, share, count, out);
}

void bilateral_line(const NineLines& values, const NineLines& guides, Index step, float limit, Index count,
                    float* out, SimdLevel level) {
  RECON_AT_LEVEL(level, bilateral)(values, guides, step, limit, count, out);
}

}  // namespace recon::cpu
#endif
