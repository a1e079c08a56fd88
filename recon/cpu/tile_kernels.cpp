#include "recon/cpu/tile_kernels.hpp"

// Highway includes this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/tile_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kMostLanes>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
constexpr FloatTag kF;
constexpr IntTag kI;
constexpr int kLanes = hn::MaxLanes(kF);

/// Detector coordinates in this file are one higher than elsewhere: they are never negative after clamping, and
/// truncation is their floor.
struct Cell {
  Ints index;
  Floats fraction;
};

HWY_INLINE Cell split(Floats position, Floats lowest, Floats highest) {
  const Floats clamped = hn::Min(hn::Max(position, lowest), highest);
  const Ints index = hn::ConvertInRangeTo(kI, clamped);
  return {index, hn::Sub(clamped, hn::ConvertTo(kF, index))};
}

HWY_INLINE Floats lerp(Floats from, Floats to, Floats share) { return hn::MulAdd(share, hn::Sub(to, from), from); }

/// table[index], for indices below Tables * kLanes. Permutes are several times faster than a gather.
template <int Tables>
HWY_INLINE Floats look_up(const float* table, Ints index) {
  if constexpr (Tables == 1) {
    return hn::TableLookupLanes(hn::LoadU(kF, table), hn::IndicesFromVec(kF, index));
  } else {
    return hn::TwoTablesLookupLanes(kF, hn::LoadU(kF, table), hn::LoadU(kF, table + kLanes),
                                    hn::IndicesFromVec(kF, index));
  }
}

/// Where neighbouring voxels along x meet a view.
struct Hits {
  Cell column;
  Floats left_weight;
  Floats right_weight;
  Floats row;  // at the grid's middle height
  Floats row_step;
};

/// One view, and what all voxels share of it.
struct ViewContext {
  ViewMatrix m;
  const float* cells;  // the corner of the border
  int column_stride;
  int row_stride;
  int lowest_row;
  int highest_row;
  float columns;
  float middle_u;
  float middle_v;

  ViewContext(const FdkSetup& setup, const FilteredStore& store, Index view)
      : m(setup.upright.matrices()[view]),
        cells(store.at(view, -1, store.rows.begin - 1)),
        column_stride(static_cast<int>(store.column_stride())),
        row_stride(static_cast<int>(store.row_stride())),
        lowest_row(static_cast<int>(store.rows.begin)),
        highest_row(static_cast<int>(store.rows.end + 1)),
        columns(static_cast<float>(store.columns)),
        middle_u((columns + 1) / 2),
        middle_v(static_cast<float>(setup.upright.size().rows + 1) / 2) {}

  [[nodiscard]] HWY_INLINE Hits hits(Floats x, float y) const {
    const auto along = [&](float per_x, float per_y, float base) HWY_ATTR {
      return hn::MulAdd(x, hn::Set(kF, per_x), hn::Set(kF, per_y * y + base));
    };
    const Floats w = along(m.wx, m.wy, m.w0);
    const Floats least = hn::Set(kF, kLeastDepth);
    const Floats inverse = hn::Div(hn::Set(kF, 1), hn::Max(w, least));
    const Floats weight = hn::IfThenElseZero(hn::Ge(w, least), hn::Mul(inverse, inverse));
    const Cell column = split(hn::MulAdd(along(m.ux, m.uy, m.u0), inverse, hn::Set(kF, middle_u)), hn::Zero(kF),
                              hn::Set(kF, columns + 1));
    const Floats right = hn::Mul(weight, column.fraction);
    return {column, hn::Sub(weight, right), right, hn::MulAdd(along(m.vx, m.vy, m.v0), inverse, hn::Set(kF, middle_v)),
            hn::Mul(hn::Set(kF, m.vz), inverse)};
  }

  [[nodiscard]] HWY_INLINE Cell split_row(Floats row) const {
    return split(row, hn::Set(kF, static_cast<float>(lowest_row)), hn::Set(kF, static_cast<float>(highest_row)));
  }

  /// The general way, for voxels that lie far apart on the detector. The faster ways give the same bits.
  [[nodiscard]] HWY_INLINE Floats gather(Ints column, Floats left_weight, Floats right_weight, Cell row) const {
    const Ints at = hn::MulAdd(column, hn::Set(kI, column_stride),
                               hn::Mul(hn::Sub(row.index, hn::Set(kI, lowest_row)), hn::Set(kI, row_stride)));
    const auto blend = [&](const float* from) HWY_ATTR {
      return hn::MulAdd(right_weight, hn::GatherIndex(kF, from + column_stride, at),
                        hn::Mul(left_weight, hn::GatherIndex(kF, from, at)));
    };
    return lerp(blend(cells), blend(cells + row_stride), row.fraction);
  }
};

HWY_INLINE float centered(const VolumeGrid& grid, int axis, Index index) {
  return static_cast<float>(static_cast<double>(index) - grid.middle(axis));
}

HWY_INLINE void add_to(float* sums, Floats values) { hn::StoreU(hn::Add(hn::LoadU(kF, sums), values), kF, sums); }

// Tall tiles. A line of voxels along z meets one pair of detector columns. The pair is blended once, and the
// voxels interpolate in the blend.

constexpr int kLine = kTallTile.size[0];
/// Up to these steps between rows, a vector of voxels stays within one table, or within two.
constexpr float kOneTableStep = 0.99F;
constexpr float kTwoTableStep = 1.99F;
constexpr int kBlendRows = 2 * kTallTile.size[2] + 4 * kMostLanes;

/// The hits of kLine voxel lines, as scalars.
struct LineHits {
  std::array<int, kLine> column;
  std::array<float, kLine> left_weight;
  std::array<float, kLine> right_weight;
  std::array<float, kLine> row;
  std::array<float, kLine> row_step;
  std::array<int, kLine> first_row;
  std::array<int, kLine> last_row;
};

HWY_INLINE void find_hits(const ViewContext& view, float x, float y, float z_first, float z_last, LineHits& out) {
  for (int n = 0; n < kLine; n += kLanes) {
    const Hits hits = view.hits(hn::Iota(kF, x + static_cast<float>(n)), y);
    const auto row_at = [&](float z) HWY_ATTR {
      return view.split_row(hn::MulAdd(hn::Set(kF, z), hits.row_step, hits.row)).index;
    };
    hn::StoreU(hits.column.index, kI, &out.column[n]);
    hn::StoreU(hits.left_weight, kF, &out.left_weight[n]);
    hn::StoreU(hits.right_weight, kF, &out.right_weight[n]);
    hn::StoreU(hits.row, kF, &out.row[n]);
    hn::StoreU(hits.row_step, kF, &out.row_step[n]);
    hn::StoreU(row_at(z_first), kI, &out.first_row[n]);
    hn::StoreU(row_at(z_last), kI, &out.last_row[n]);
  }
}

HWY_INLINE void blend_columns(const ViewContext& view, const LineHits& hits, int n, float* HWY_RESTRICT blend) {
  const float* left = view.cells + Index{hits.column[n]} * view.column_stride + (hits.first_row[n] - view.lowest_row);
  const float* right = left + view.column_stride;
  const Floats left_weight = hn::Set(kF, hits.left_weight[n]);
  const Floats right_weight = hn::Set(kF, hits.right_weight[n]);
  const int rows = hits.last_row[n] - hits.first_row[n] + 2;
  for (int row = 0; row < rows; row += kLanes) {
    const Floats part = hn::Mul(left_weight, hn::LoadU(kF, left + row));
    hn::StoreU(hn::MulAdd(right_weight, hn::LoadU(kF, right + row), part), kF, blend + row);
  }
}

/// `Tables` is 0 for the general way.
template <int Tables>
HWY_INLINE void add_line(const ViewContext& view, const LineHits& hits, int n, const float* blend, float z_first,
                         int depth, float* HWY_RESTRICT sums) {
  const Floats row_step = hn::Set(kF, hits.row_step[n]);
  const Floats middle = hn::Set(kF, hits.row[n]);
  const int first_row = hits.first_row[n];
  Floats z = hn::Iota(kF, z_first);
  for (int k = 0; k < depth; k += kLanes, z = hn::Add(z, hn::Set(kF, kLanes))) {
    const Cell row = view.split_row(hn::MulAdd(z, row_step, middle));
    if constexpr (Tables == 0) {
      add_to(sums + k, view.gather(hn::Set(kI, hits.column[n]), hn::Set(kF, hits.left_weight[n]),
                                   hn::Set(kF, hits.right_weight[n]), row));
    } else {
      const float* table = blend + (hn::GetLane(row.index) - first_row);
      const Ints index = hn::Sub(row.index, hn::BroadcastLane<0>(row.index));
      add_to(sums + k, lerp(look_up<Tables>(table, index), look_up<Tables>(table + 1, index), row.fraction));
    }
  }
}

void add_to_tall_tile(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile, float* sums) {
  const float x = centered(setup.grid, 0, tile.x.begin);
  const float z_first = centered(setup.grid, 2, tile.z.begin);
  const float z_last = centered(setup.grid, 2, tile.z.end - 1);
  const auto width = static_cast<int>(tile.x.size());
  const auto depth = static_cast<int>(tile.z.size());
  LineHits hits{};
  alignas(64) std::array<std::array<float, kBlendRows>, kLine> blends{};
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewContext view(setup, store, index);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      find_hits(view, x, centered(setup.grid, 1, j), z_first, z_last, hits);
      // All blends come first: a shifted load of what was only just stored would stall.
      for (int n = 0; n < width; ++n) {
        if (hits.row_step[n] <= kTwoTableStep) blend_columns(view, hits, n, blends[n].data());
      }
      for (int n = 0; n < width; ++n) {
        float* line = sums + (j - tile.y.begin) * kTallTile.stride[1] + n * kTallTile.stride[0];
        if (hits.row_step[n] <= kOneTableStep) {
          add_line<1>(view, hits, n, blends[n].data(), z_first, depth, line);
        } else if (hits.row_step[n] <= kTwoTableStep) {
          add_line<2>(view, hits, n, blends[n].data(), z_first, depth, line);
        } else {
          add_line<0>(view, hits, n, nullptr, z_first, depth, line);
        }
      }
    }
  }
}

// Flat tiles. A vector of voxels along x meets a short stretch of very few rows.

template <int Tables>
HWY_INLINE Floats sample_stretch(const ViewContext& view, const Hits& hits, Cell row, int first_column, Ints index) {
  const auto blend = [&](int v) HWY_ATTR {
    const float* table = view.cells + Index{v - view.lowest_row} * view.row_stride + first_column;
    return hn::MulAdd(hits.right_weight, look_up<Tables>(table + 1, index),
                      hn::Mul(hits.left_weight, look_up<Tables>(table, index)));
  };
  const int v = hn::GetLane(row.index);
  if (hn::AllTrue(kI, hn::Eq(row.index, hn::Set(kI, v)))) return lerp(blend(v), blend(v + 1), row.fraction);

  const int low = hn::ReduceMin(kI, row.index);
  const auto higher = hn::RebindMask(kF, hn::Gt(row.index, hn::Set(kI, low)));
  if (!hn::AllTrue(kI, hn::Lt(row.index, hn::Set(kI, low + 2)))) {
    return view.gather(hits.column.index, hits.left_weight, hits.right_weight, row);
  }
  const Floats between = blend(low + 1);
  return lerp(hn::IfThenElse(higher, between, blend(low)), hn::IfThenElse(higher, blend(low + 2), between),
              row.fraction);
}

void add_to_flat_tile(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile, float* sums) {
  constexpr int kVectors = kFlatTile.size[0] / kLanes;
  const float x = centered(setup.grid, 0, tile.x.begin);
  const Floats z = hn::Set(kF, centered(setup.grid, 2, tile.z.begin));
  const auto vectors = static_cast<int>(ceil_div(tile.x.size(), kLanes));
  std::array<Hits, kVectors> line{};
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewContext view(setup, store, index);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      // Two short loops keep more voxels in flight than one long chain from the division to the sum.
      const float y = centered(setup.grid, 1, j);
      for (int n = 0; n < vectors; ++n) line[n] = view.hits(hn::Iota(kF, x + static_cast<float>(n * kLanes)), y);
      for (int n = 0; n < vectors; ++n) {
        const Hits& hits = line[n];
        const Cell row = view.split_row(hn::MulAdd(z, hits.row_step, hits.row));
        const int first = std::min(hn::GetLane(hits.column.index), hn::ExtractLane(hits.column.index, kLanes - 1));
        const Ints offset = hn::Sub(hits.column.index, hn::Set(kI, first));
        const auto within = [&](int count) HWY_ATTR {
          return hn::AllTrue(kI, hn::Eq(hn::And(offset, hn::Set(kI, -count)), hn::Zero(kI)));
        };
        float* out = sums + (j - tile.y.begin) * kFlatTile.stride[1] + Index{n} * kLanes;
        if (within(kLanes)) {
          add_to(out, sample_stretch<1>(view, hits, row, first, offset));
        } else if (within(2 * kLanes)) {
          add_to(out, sample_stretch<2>(view, hits, row, first, offset));
        } else {
          add_to(out, view.gather(hits.column.index, hits.left_weight, hits.right_weight, row));
        }
      }
    }
  }
}

void add_to_tile(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile, float* sums) {
  (store.flat ? add_to_flat_tile : add_to_tall_tile)(setup, store, views, tile, sums);
}

std::int64_t target() { return HWY_TARGET; }

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

HWY_EXPORT(add_to_tile);
HWY_EXPORT(target);

void add_views(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_to_tile)(setup, store, views, tile, sums);
}

std::string simd_level() {
  const std::int64_t chosen = HWY_DYNAMIC_DISPATCH(target)();
  return chosen == HWY_AVX3 ? "AVX-512" : hwy::TargetName(chosen);
}

}  // namespace recon::cpu
#endif
