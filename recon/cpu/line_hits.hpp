// Tall and flat tiles share this file. Highway includes it once for each instruction set, hence this guard.

#if defined(RECON_CPU_LINE_HITS) == defined(HWY_TARGET_TOGGLE)
#ifdef RECON_CPU_LINE_HITS
#undef RECON_CPU_LINE_HITS
#else
#define RECON_CPU_LINE_HITS
#endif

#include "recon/cpu/lanes.hpp"
#include "recon/cpu/tile_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {

/// This holds what a VoxelLine does, for a vector of lines along x.
struct LineHits {
  LineHit<Floats> hit;
  ColumnPair<Floats> columns;
  Ints left;
  FloatMask meets;

  HWY_INLINE LineHits(const FbpSpec& spec, const ViewMatrix& m, Index i, Index j)
      : hit(line_hit<Floats>(m, hn::Iota(kF, along(spec, 0, i)), along(spec, 1, j))),
        columns(column_pair(hit, spec.stored.frame().falloff)),
        left(hn::BitCast(kI, columns.rounded.lanes) +
             ints(spec.stored.frame().middle_column() - kRounderBits)),
        // A u beyond kFurthestColumn cannot leave a column of the detector in the low bits.
        meets(hn::And(hn::And(hit.depth.lanes >= hn::Set(kF, kLeastDepth),
                              is_below(left + ints(1), spec.stored.frame().columns + 1)),
                      hn::And(hn::Abs(hit.v.lanes) < hn::Set(kF, kFurthestRow),
                              hit.v_step.lanes < hn::Set(kF, kLongestStep)))) {}

  static float along(const FbpSpec& spec, int axis, Index index) {
    return from_middle(static_cast<int>(index), static_cast<int>(spec.grid.size[axis]));
  }
};

}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
