#pragma once

// These formulas define, to the bit, what a filtered view adds to a voxel. The fast kernels load and share
// values in their own ways, but must give what VoxelLine gives.

#include <bit>
#include <cstdint>

#include "recon/core/arithmetic.hpp"

namespace recon {

/// Takes a voxel to the stored detector. With x and y counted from the middle of the grid, and z from its
/// middle slice:
///
///   w = wx x + wy y + w0                   its depth, in units of the source's distance from the axis
///   u = (ux x + uy y + u0) / w             its column, counted from half-way after the middle column
///   v = (vx x + vy y + vz z + v0) / w      its row, counted from the middle row
///
/// The voxel receives the filtered value there, times its falloff. Along z only v changes, and it rises.
struct ViewMatrix {
  float ux, uy, u0;
  float vx, vy, vz, v0;
  float wx, wy, w0;
};

/// FDK weights a view by 1 / w^2, and Katsevich's method by 1 / w.
enum class Falloff : std::uint8_t { inverse_square, inverse };

/// On an oblique grid, the two other numerators change along z too.
struct SliceStep {
  float uz = 0;
  float wz = 0;
};

/// A voxel nearer to the plane of the source than this, or behind it, receives nothing from the view.
inline constexpr float kLeastDepth = 1e-3F;

/// Back-projection may touch this many rows to each side of a position: one to interpolate, one for rounding.
inline constexpr int kBackprojectRows = 2;

/// Rows are fixed-point numbers with so many bits after the point, so that a step along z is an exact sum.
inline constexpr int kRowBits = 24;
inline constexpr int kOneRow = 1 << kRowBits;
inline constexpr int kRowFraction = kOneRow - 1;
inline constexpr float kRowsPerUnit = 0x1p-24F;

/// So many neighbours along z make a run, if a step from one to the next is short enough. A GPU loads their
/// rows once, and that decides from which of its two rows each voxel is interpolated.
inline constexpr int kRunVoxels = 4;
inline constexpr int kLongestRunStep = (kRunVoxels * kOneRow - 1) / (kRunVoxels - 1);

/// This is what the formulas need of the whole grid and the whole stored detector, whatever the slab.
struct BackprojectionFrame {
  int columns = 0;
  int rows = 0;
  int slices = 0;
  bool has_runs = false;  ///< It is false if the voxels are too large, or too few, to share rows.
  bool oblique = false;   ///< The grid's z does not run along the columns.
  Falloff falloff = Falloff::inverse_square;

  /// Such a volume is back-projected slice by slice, and any other in lines along z.
  [[nodiscard]] RECON_FORMULA bool is_flat() const { return slices < 8 || oblique; }
  [[nodiscard]] RECON_FORMULA int middle_column() const { return columns / 2; }
  [[nodiscard]] RECON_FORMULA int middle_row() const { return rows / 2; }
  [[nodiscard]] RECON_FORMULA int middle_slice() const { return slices / 2; }
};

/// Returns the matrix for one slice of a flat volume. If that is oblique, the result holds for no other
/// slice.
RECON_FORMULA ViewMatrix matrix_for_slice(const BackprojectionFrame& frame, ViewMatrix m, SliceStep step,
                                          int slice) {
  if (!frame.oblique) return m;
  const auto z = static_cast<float>(slice - frame.middle_slice());
  return {m.ux, m.uy, fused(step.uz, z, m.u0), m.vx, m.vy, 0, fused(m.vz, z, m.v0),
          m.wx, m.wy, fused(step.wz, z, m.w0)};
}

/// Returns a voxel's x or y, as a ViewMatrix takes it.
RECON_FORMULA float from_middle(int index, int count) {
  return 0.5F * static_cast<float>(2 * index + 1 - count);
}

/// This says where a line of voxels along z meets a view in the middle slice.
template <class Real>
struct LineHit {
  Real depth;
  Real inverse_depth;
  Real u;
  Real v;
  Real v_step;
};

template <class Real>
RECON_FORMULA LineHit<Real> line_hit(const ViewMatrix& m, Real x, Real y) {
  const Real depth = fused(m.wx, x, fused(m.wy, y, m.w0));
  const Real inverse = reciprocal(depth);
  return {depth, inverse, fused(m.ux, x, fused(m.uy, y, m.u0)) * inverse,
          fused(m.vx, x, fused(m.vy, y, m.v0)) * inverse, m.vz * inverse};
}

/// A line receives nothing beyond these bounds, which keep its columns and rows within an int.
inline constexpr float kFurthestColumn = 0x1p21F;
inline constexpr float kFurthestRow = 0x1p29F;
inline constexpr float kLongestStep = 0x1p12F;

/// Adding this to a number rounds it to a whole one, which the sum's low bits then hold.
inline constexpr float kRounder = 0x1.8p23F;
inline constexpr int kRounderBits = std::bit_cast<int>(kRounder);

/// A line lies between two columns. The left one's share is in the weight, so one operation blends the two.
template <class Real>
struct ColumnPair {
  Real rounded;  ///< This is the left column, counted from the middle one, plus kRounder.
  Real weight;
  Real right_ratio;
};

template <class Real>
RECON_FORMULA ColumnPair<Real> column_pair(const LineHit<Real>& hit, Falloff falloff) {
  const Real rounded = hit.u + kRounder;
  const Real off_centre = hit.u - (rounded - kRounder);
  const Real left_share = larger(0.5F - off_centre, 0x1p-25F);
  const Real further = falloff == Falloff::inverse ? Real(1) : hit.inverse_depth;
  return {rounded, hit.inverse_depth * further * left_share, (0.5F + off_centre) * reciprocal(left_share)};
}

template <class Real>
RECON_FORMULA Real blend_columns(Real left, Real right, Real right_ratio) {
  return fused(right_ratio, right, left);
}

/// Adds a voxel's value to its sum. It lies `offset` beyond the lower row or, if that is negative, before the
/// upper one.
template <class Real>
RECON_FORMULA Real add_between_rows(Real sum, Real weight, Real offset, Real lower, Real upper) {
  return fused(weight, fused(offset, upper - lower, if_negative(offset, upper, lower)), sum);
}

RECON_FORMULA std::int64_t fixed_point(float rows) { return static_cast<std::int64_t>(rows * kOneRow); }

/// These are the rows of a line's voxels, from some slice on, in fixed point.
struct LineRows {
  std::int64_t step;
  std::int64_t first;
  int run_mask;  ///< A slice's place in its run is these bits of its index.

  RECON_FORMULA LineRows(const BackprojectionFrame& frame, float v, float v_step, int slice)
      : step(fixed_point(v_step)),
        first(fixed_point(v) + std::int64_t{frame.middle_row()} * kOneRow +
              (slice - frame.middle_slice()) * step),
        run_mask(frame.has_runs && step <= kLongestRunStep ? kRunVoxels - 1 : 0) {}
};

/// Adds one view to the voxels of one line, one at a time and for any geometry.
class VoxelLine {
 public:
  /// The voxels are counted from `slice`, and there may be 128 of them.
  RECON_FORMULA VoxelLine(const BackprojectionFrame& frame, const LineHit<float>& hit, int slice)
      : in_reach_(hit.depth >= kLeastDepth && std::fabs(hit.u) < kFurthestColumn &&
                  std::fabs(hit.v) < kFurthestRow && hit.v_step < kLongestStep),
        columns_(column_pair(hit, frame.falloff)),
        left_(in_reach_ ? std::bit_cast<int>(columns_.rounded) - kRounderBits + frame.middle_column() : -2),
        rows_(frame, in_reach_ ? hit.v : 0, in_reach_ ? hit.v_step : 0, slice),
        slice_(slice) {}

  /// This is from -1 to the last column, unless the line receives nothing.
  [[nodiscard]] RECON_FORMULA int left_column() const { return left_; }
  [[nodiscard]] RECON_FORMULA bool meets(const BackprojectionFrame& frame) const {
    return left_ >= -1 && left_ < frame.columns;
  }

  [[nodiscard]] RECON_FORMULA int lower_row(int voxel) const {
    return static_cast<int>(rows_.first >> kRowBits) + voxel * static_cast<int>(rows_.step >> kRowBits) +
           (fractions(voxel) >> kRowBits);
  }

  /// `view.left(row)` and `view.right(row)` give the line's two columns, and 0 beyond the view.
  template <class View>
  [[nodiscard]] RECON_FORMULA float add_to(float sum, int voxel, const View& view) const {
    const int row = lower_row(voxel);
    // A voxel starts from its lower row only if the fraction has wrapped round since the first of its run.
    const int fraction = fractions(voxel) & kRowFraction;
    const bool wrapped = fraction < (((slice_ + voxel) & rows_.run_mask) * step_fraction() & kRowFraction);
    const float offset = static_cast<float>(wrapped ? fraction : fraction - kOneRow) * kRowsPerUnit;
    return add_between_rows(sum, columns_.weight, offset,
                            blend_columns(view.left(row), view.right(row), columns_.right_ratio),
                            blend_columns(view.left(row + 1), view.right(row + 1), columns_.right_ratio));
  }

 private:
  [[nodiscard]] RECON_FORMULA int step_fraction() const {
    return static_cast<int>(rows_.step & kRowFraction);
  }
  [[nodiscard]] RECON_FORMULA int fractions(int voxel) const {
    return static_cast<int>(rows_.first & kRowFraction) + voxel * step_fraction();
  }

  bool in_reach_;
  ColumnPair<float> columns_;
  int left_;
  LineRows rows_;
  int slice_;
};

}  // namespace recon
