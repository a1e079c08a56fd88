// Each lane of a vector is another voxel of the line.

#include "recon/cpu/bilateral.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/bilateral.cpp"
#include <hwy/foreach_target.h>

#include "recon/cpu/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

constexpr std::array kStepsAway{2, 1, 2, 1, 0, 1, 2, 1, 2};

HWY_FLATTEN void blur(const NineLines values, float share, Index count, float* out) {
  for (Index n = 0; n < count; n += kLanes) {
    Floats mean = 0;
    HWY_UNROLL(9)
    for (int line = 0; line < 9; ++line) {
      const float* near = values[line] + n;
      mean = mean + (load(near - 1) + load(near + 1) + load(near) * 2) *
                        (static_cast<float>(4 >> kStepsAway[line]) / 64);
    }
    const Floats own = load(values[4] + n);
    store(own + (mean - own) * share, out + n);
  }
}

HWY_FLATTEN void bilateral(const NineLines values, const NineLines guides, Index step, float limit,
                           Index count, float* out) {
  constexpr std::array kNearness{1.0F, 1.0F, 0.7F, 0.4F};
  const Floats scale = 1 / limit;
  for (Index n = 0; n < count; n += kLanes) {
    const Floats own = load(guides[4] + n);
    // Neighbours that are equally far away are summed together.
    std::array<Floats, 4> sums{0, 0, 0, 0};
    std::array<Floats, 4> weights{0, 0, 0, 0};
    HWY_UNROLL(9)
    for (int line = 0; line < 9; ++line) {
      HWY_UNROLL(3)
      for (int side = -1; side <= 1; ++side) {
        const Floats difference = (load(guides[line] + n + side * step) - own) * scale;
        const Floats rest = larger(Floats(1) - difference * difference, 0);
        const int away = kStepsAway[line] + side * side;
        sums[away] = sums[away] + rest * rest * load(values[line] + n + side * step);
        weights[away] = weights[away] + rest * rest;
      }
    }
    const auto total = [&](const std::array<Floats, 4>& parts) HWY_ATTR {
      return parts[0] + parts[1] + parts[2] * kNearness[2] + parts[3] * kNearness[3];
    };
    store(total(sums) * reciprocal(total(weights)), out + n);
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
