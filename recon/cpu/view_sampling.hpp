// Tall and flat tiles share this file. Highway includes it once for each instruction set, hence this guard.

#if defined(RECON_CPU_VIEW_SAMPLING) == defined(HWY_TARGET_TOGGLE)
#ifdef RECON_CPU_VIEW_SAMPLING
#undef RECON_CPU_VIEW_SAMPLING
#else
#define RECON_CPU_VIEW_SAMPLING
#endif

#include <hwy/highway.h>

#include "recon/cpu/tile_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kMostLanes>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
inline constexpr FloatTag kF;
inline constexpr IntTag kI;
inline constexpr int kLanes = hn::MaxLanes(kF);

HWY_INLINE Floats all(float value) { return hn::Set(kF, value); }
HWY_INLINE Ints whole(Floats value) { return hn::ConvertInRangeTo(kI, value); }
HWY_INLINE void add_to(float* sums, Floats values) {
  hn::StoreU(hn::Add(hn::LoadU(kF, sums), values), kF, sums);
}

HWY_INLINE float centered(const VolumeGrid& grid, int axis, Index index) {
  return static_cast<float>(static_cast<double>(index) - grid.middle(axis));
}

/// Returns whether a vector whose positions span this many pairs finds its samples in `tables` vectors of
/// each parity.
constexpr bool fits(float span, int tables) { return span < static_cast<float>(tables * kLanes) - 1.51F; }

/// Interpolates at `position`, in pairs. `even` and `odd` take indices, counted from the pair `base`, to
/// samples.
template <class Even, class Odd>
HWY_INLINE Floats interpolate(Floats position, Floats base, const Even& even, const Odd& odd) {
  // Rounding precedes subtracting the base, since ties go to even numbers and the base depends on the slab.
  const Floats nearest = hn::Round(position);
  const Floats distance = hn::AbsDiff(position, nearest);
  const Floats from = even(whole(hn::Sub(nearest, base)));
  return hn::MulAdd(hn::Add(distance, distance), hn::Sub(odd(whole(hn::Sub(position, base))), from), from);
}

/// Looks up entries in the one or two vectors that `load` gives. Permutes are far quicker than a gather.
template <int Tables, class Load>
HWY_INLINE Floats look_up(const Load& load, Ints index) {
  if constexpr (Tables == 1) {
    return hn::TableLookupLanes(load(0), hn::IndicesFromVec(kF, index));
  } else {
    return hn::TwoTablesLookupLanes(kF, load(0), load(kLanes), hn::IndicesFromVec(kF, index));
  }
}

/// This says where neighbouring voxels along x meet a view, in the store's terms. Neither coordinate is
/// negative once clamped, so truncation is their floor.
struct Hits {
  Floats weight;
  Floats line;       // This is the line's index, plus 1.
  Floats pair;       // This is the position in the line, in pairs.
  Floats pair_step;  // In a tall tile, this is the step to the next voxel along z.
};

struct ViewContext {
  ViewMatrix m;
  const float* cells;
  int odd_offset;
  int line_stride;
  int first_line;  // This is the border's line, counted as in Hits.
  int last_line;
  int first_pair;
  float lowest_pair;
  float highest_pair;
  float middle_u;
  float middle_v;

  ViewContext(const FbpSpec& spec, const FilteredStore& store, Index view)
      : m(spec.upright.matrices()[view]),
        cells(store.line(view, store.lines().begin - 1)),
        odd_offset(static_cast<int>(store.pairs())),
        line_stride(2 * odd_offset),
        first_line(static_cast<int>(store.lines().begin)),
        last_line(static_cast<int>(store.lines().end + 1)),
        first_pair(static_cast<int>(store.first_pair())),
        lowest_pair(static_cast<float>(store.samples().begin + 1) / 2),
        highest_pair(static_cast<float>(store.samples().end + 2) / 2),
        middle_u(static_cast<float>(spec.upright.size().columns - 1) / 2),
        middle_v(static_cast<float>(spec.upright.size().rows - 1) / 2) {}

  template <bool Flat>
  [[nodiscard]] HWY_INLINE Hits hits(Floats x, float y, float z) const {
    const Floats w = hn::MulAdd(x, all(m.wx), all(m.wy * y + m.w0));
    const Floats u = hn::MulAdd(x, all(m.ux), all(m.uy * y + m.u0));
    const Floats v = hn::MulAdd(x, all(m.vx), all(m.vy * y + m.v0 + m.vz * z));
    const Floats inverse = hn::Div(all(1), hn::Max(w, all(kLeastDepth)));
    const Floats half = hn::Mul(inverse, all(0.5F));
    const Floats line = hn::MulAdd(Flat ? v : u, inverse, all((Flat ? middle_v : middle_u) + 1));
    return {.weight = hn::IfThenElseZero(hn::Ge(w, all(kLeastDepth)), hn::Mul(inverse, inverse)),
            .line = hn::Clamp(line, all(static_cast<float>(first_line)), all(static_cast<float>(last_line))),
            .pair = hn::MulAdd(Flat ? u : v, half, all((Flat ? middle_u : middle_v) / 2 + 1)),
            .pair_step = hn::Mul(all(m.vz), half)};
  }

  [[nodiscard]] HWY_INLINE bool beside_detector(float line) const {
    return line == static_cast<float>(first_line) || line == static_cast<float>(last_line);
  }

  [[nodiscard]] HWY_INLINE Floats clamped(Floats pair) const {
    return hn::Clamp(pair, all(lowest_pair), all(highest_pair));
  }

  [[nodiscard]] HWY_INLINE Ints offset(Ints line, Ints pair) const {
    return hn::MulAdd(hn::Sub(line, hn::Set(kI, first_line)), hn::Set(kI, line_stride),
                      hn::Sub(pair, hn::Set(kI, first_pair)));
  }

  /// Samples voxels however far apart they lie on the detector. `pair` must be clamped.
  [[nodiscard]] HWY_INLINE Floats gather(Floats weight, Floats line, Floats pair) const {
    const Floats next_weight = hn::Mul(weight, hn::Sub(line, hn::ConvertTo(kF, whole(line))));
    const auto from = [&](const float* samples) HWY_ATTR {
      return [&, samples](Ints index) HWY_ATTR {
        const Ints at = offset(whole(line), index);
        return hn::MulAdd(next_weight, hn::GatherIndex(kF, samples + line_stride, at),
                          hn::Mul(hn::Sub(weight, next_weight), hn::GatherIndex(kF, samples, at)));
      };
    };
    return interpolate(pair, hn::Zero(kF), from(cells), from(cells + odd_offset));
  }
};

}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
