// These functions get from positions to their values. Highway includes this file once for each instruction
// set, hence this guard.

#if defined(RECON_CPU_CELLS) == defined(HWY_TARGET_TOGGLE)
#ifdef RECON_CPU_CELLS
#undef RECON_CPU_CELLS
#else
#define RECON_CPU_CELLS
#endif

#include "recon/cpu/lanes.hpp"
#include "recon/projectors/ray_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {

/// A cell is a position that is not negative, split at its floor.
struct Cells {
  Ints whole;
  Floats part;

  static HWY_INLINE Cells at(Floats position) {
    return {truncated(position), position - floats(truncated(position))};
  }

  static HWY_INLINE Cells at_share(Floats share, int pixels) {
    const Floats within = hn::Min(larger(share, 0).lanes, hn::Set(kF, 1));
    const Floats count = static_cast<float>(pixels + 1);
    Ints whole = truncated(within * count);
    const Floats part = fused(within, count, -floats(whole));
    if (HWY_LIKELY(hn::AllFalse(kF, part.lanes < hn::Zero(kF)))) return {whole, part};
    // The product has been rounded up to a whole number.
    whole = whole + hn::VecFromMask(kI, hn::RebindMask(kI, part.lanes < hn::Zero(kF)));
    return {whole, fused(within, count, -floats(whole))};
  }
};

/// `Adjacent` says that a's stride is the same in all lanes, and that b's is 1.
template <bool Adjacent>
HWY_INLINE Corners<Floats> corners(const float* values, Ints at, Ints stride_a, Ints stride_b) {
  // Mostly all lanes meet one short stretch of a line, and picking from that is much quicker than gathering.
  const Ints first = hn::Min(hn::BroadcastLane<0>(at), hn::BroadcastLane<kLanes - 1>(at));
  const Ints place = at - first;
  if (Adjacent && hn::AllTrue(kF, is_below(place, 2 * kLanes - 1))) {
    const auto pick = [](const float* line, Ints index) HWY_ATTR {
      return look_up<2>([&](int offset) HWY_ATTR { return load(line + offset); }, index);
    };
    const float* near = values + hn::GetLane(first);
    const float* far = near + hn::GetLane(stride_a);
    return {pick(near, place), pick(near, place + ints(1)), pick(far, place), pick(far, place + ints(1))};
  }
  return {hn::GatherIndex(kF, values, at), hn::GatherIndex(kF, values, at + stride_b),
          hn::GatherIndex(kF, values, at + stride_a), hn::GatherIndex(kF, values, at + stride_a + stride_b)};
}

}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
