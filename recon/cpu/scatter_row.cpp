#include "recon/cpu/scatter_row.hpp"

#include "recon/core/simd_level.hpp"
#include "recon/projections/halo.hpp"

// Highway includes this file once for each instruction set, and the compiler vectorises the loop for each.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/scatter_row.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void descatter(std::span<float> integrals, float offset, std::span<const float> scatter) {
  for (std::size_t n = 0; n < integrals.size(); ++n)
    integrals[n] = without_scatter(integrals[n] + offset, scatter[n]);
}

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

void remove_scatter_from_row(std::span<float> integrals, float offset, std::span<const float> scatter) {
  RECON_AT_LEVEL(fastest_simd_level(), descatter)(integrals, offset, scatter);
}

}  // namespace recon::cpu
#endif
