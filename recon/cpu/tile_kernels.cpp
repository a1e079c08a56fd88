#include "recon/cpu/tile_kernels.hpp"

#include <numeric>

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

HWY_INLINE Floats all(float value) { return hn::Set(kF, value); }
HWY_INLINE Ints whole(Floats value) { return hn::ConvertInRangeTo(kI, value); }
HWY_INLINE void add_to(float* sums, Floats values) {
  hn::StoreU(hn::Add(hn::LoadU(kF, sums), values), kF, sums);
}

HWY_INLINE float centered(const VolumeGrid& grid, int axis, Index index) {
  return static_cast<float>(static_cast<double>(index) - grid.middle(axis));
}

/// Whether a vector whose positions span this many pairs finds its samples in `tables` vectors of each
/// parity.
constexpr bool fits(float span, int tables) { return span < static_cast<float>(tables * kLanes) - 1.51F; }

/// Interpolates at `position`, in pairs. `even` and `odd` take indices, counted from the pair `base`, to
/// samples.
template <class Even, class Odd>
HWY_INLINE Floats interpolate(Floats position, Floats base, const Even& even, const Odd& odd) {
  // Rounded before the base is taken off: ties go to even numbers, and the base depends on the slab.
  const Floats nearest = hn::Round(position);
  const Floats distance = hn::AbsDiff(position, nearest);
  const Floats from = even(whole(hn::Sub(nearest, base)));
  return hn::MulAdd(hn::Add(distance, distance), hn::Sub(odd(whole(hn::Sub(position, base))), from), from);
}

/// The entries of one or two vectors that `load` gives for an offset. Permutes are far quicker than a gather.
template <int Tables, class Load>
HWY_INLINE Floats look_up(const Load& load, Ints index) {
  if constexpr (Tables == 1) {
    return hn::TableLookupLanes(load(0), hn::IndicesFromVec(kF, index));
  } else {
    return hn::TwoTablesLookupLanes(kF, load(0), load(kLanes), hn::IndicesFromVec(kF, index));
  }
}

/// Where neighbouring voxels along x meet a view, in the store's terms. Neither coordinate is negative once
/// clamped, so truncation is their floor.
struct Hits {
  Floats weight;
  Floats line;       // the line's index, plus 1
  Floats pair;       // the position in the line, in pairs
  Floats pair_step;  // tall: to the next voxel along z
};

/// One view of the store.
struct ViewContext {
  ViewMatrix m;
  const float* cells;
  int odd_offset;
  int line_stride;
  int first_line;  // of the border, as in Hits
  int last_line;
  int first_pair;
  float lowest_pair;
  float highest_pair;
  float middle_u;
  float middle_v;

  ViewContext(const FdkSetup& setup, const FilteredStore& store, Index view)
      : m(setup.upright.matrices()[view]),
        cells(store.line(view, store.lines().begin - 1)),
        odd_offset(static_cast<int>(store.pairs())),
        line_stride(2 * odd_offset),
        first_line(static_cast<int>(store.lines().begin)),
        last_line(static_cast<int>(store.lines().end + 1)),
        first_pair(static_cast<int>(store.first_pair())),
        lowest_pair(static_cast<float>(store.samples().begin + 1) / 2),
        highest_pair(static_cast<float>(store.samples().end + 2) / 2),
        middle_u(static_cast<float>(setup.upright.size().columns - 1) / 2),
        middle_v(static_cast<float>(setup.upright.size().rows - 1) / 2) {}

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

  /// The general way, for voxels that lie far apart on the detector. `pair` is clamped.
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

// Tall tiles. The voxels of a line along z all lie between the same two detector columns.

constexpr int kWidth = kTallTile.size[0];
constexpr int kVectorsAlongZ = kTallTile.size[2] / kLanes;

/// kWidth lines of voxels. The first pair of each vector is worked out ahead, which keeps the wait for a
/// vector's result from holding up its loads.
struct TallHits {
  std::array<float, kWidth> weight;
  std::array<float, kWidth> line;
  std::array<float, kWidth> own_weight;
  std::array<float, kWidth> next_ratio;  // of the two columns' weights, so that one multiply-add blends them
  std::array<float, kWidth> pair;
  std::array<float, kWidth> pair_step;
  std::array<std::array<float, kWidth>, kVectorsAlongZ> base;
  std::array<std::array<int, kWidth>, kVectorsAlongZ> offset;
};

HWY_INLINE void find_tall_hits(const ViewContext& view, float x, float y, float z, int vectors,
                               TallHits& out) {
  for (int n = 0; n < kWidth; n += kLanes) {
    const Hits hits = view.hits<false>(hn::Iota(kF, x + static_cast<float>(n)), y, 0);
    const Ints line = whole(hits.line);
    const Floats next_share = hn::Sub(hits.line, hn::ConvertTo(kF, line));
    const Floats own_share = hn::Sub(all(1), next_share);
    hn::StoreU(hits.weight, kF, &out.weight[n]);
    hn::StoreU(hits.line, kF, &out.line[n]);
    hn::StoreU(hn::Mul(hits.weight, own_share), kF, &out.own_weight[n]);
    hn::StoreU(hn::Div(next_share, own_share), kF, &out.next_ratio[n]);
    hn::StoreU(hits.pair, kF, &out.pair[n]);
    hn::StoreU(hits.pair_step, kF, &out.pair_step[n]);
    const Ints line_offset = view.offset(line, hn::Zero(kI));
    for (int k = 0; k < vectors; ++k) {
      const Ints base =
          whole(view.clamped(hn::MulAdd(all(z + static_cast<float>(k * kLanes)), hits.pair_step, hits.pair)));
      hn::StoreU(hn::ConvertTo(kF, base), kF, &out.base[k][n]);
      hn::StoreU(hn::Add(line_offset, base), kI, &out.offset[k][n]);
    }
  }
}

/// `Tables` is 0 for the general way. Clamping changes no bit of a voxel that meets the band.
template <int Tables, bool Clamps>
HWY_INLINE void add_line(const ViewContext& view, const TallHits& hits, int n, const float* zs, int vectors,
                         float* HWY_RESTRICT sums) {
  const Floats weight = all(hits.own_weight[n]);
  const Floats twice = hn::Add(weight, weight);
  const Floats next_ratio = all(hits.next_ratio[n]);
  const Floats step = all(hits.pair_step[n]);
  const Floats middle = all(hits.pair[n]);
  const Index line_stride = view.line_stride;
  const Index odd_offset = view.odd_offset;
  const auto sample = [&](const float* samples, Floats index) HWY_ATTR {
    const auto blend = [=](int at) HWY_ATTR {
      return hn::MulAdd(next_ratio, hn::LoadU(kF, samples + line_stride + at), hn::LoadU(kF, samples + at));
    };
    return look_up<Tables>(blend, whole(index));
  };
  HWY_UNROLL(2)
  for (int k = 0; k < vectors; ++k, sums += kLanes, zs += kLanes) {
    Floats pair = hn::MulAdd(hn::LoadU(kF, zs), step, middle);
    if constexpr (Clamps) pair = view.clamped(pair);
    if constexpr (Tables == 0) {
      add_to(sums, view.gather(all(hits.weight[n]), all(hits.line[n]), pair));
    } else {
      // Half-way between two even samples the base decides which is taken, but its weight is then zero.
      const float* even = view.cells + hits.offset[k][n];
      const Floats position = hn::Sub(pair, all(hits.base[k][n]));
      const Floats nearest = hn::Round(position);
      const Floats distance = hn::AbsDiff(position, nearest);
      const Floats sum =
          hn::MulAdd(hn::Mul(distance, twice), sample(even + odd_offset, position), hn::LoadU(kF, sums));
      hn::StoreU(hn::MulAdd(hn::NegMulAdd(distance, twice, weight), sample(even, nearest), sum), kF, sums);
    }
  }
}

/// The part of a view that a tile meets. Its lines lie too far apart for the hardware to fetch them ahead.
class Lookahead {
 public:
  Lookahead(const FdkSetup& setup, const FilteredStore& store, Index index, const Tile& tile) {
    const ViewContext view(setup, store, index);
    const VolumeGrid& grid = setup.grid;
    const Floats x =
        hn::OddEven(all(centered(grid, 0, tile.x.begin)), all(centered(grid, 0, tile.x.end - 1)));
    const Hits a = view.hits<false>(x, centered(grid, 1, tile.y.begin), centered(grid, 2, tile.z.begin));
    const Hits b = view.hits<false>(x, centered(grid, 1, tile.y.end - 1), centered(grid, 2, tile.z.begin));
    const auto least = [](Floats values) HWY_ATTR { return static_cast<Index>(hn::ReduceMin(kF, values)); };
    const auto most = [](Floats values) HWY_ATTR { return static_cast<Index>(hn::ReduceMax(kF, values)); };
    const Floats top = hn::MulAdd(all(static_cast<float>(tile.z.size())), a.pair_step, a.pair);
    const Index line = least(hn::Min(a.line, b.line));
    const Index pair = least(view.clamped(a.pair));
    next_ = view.cells + (line - view.first_line) * view.line_stride + pair - view.first_pair;
    stride_ = view.odd_offset;
    halves_ = 2 * (most(hn::Max(a.line, b.line)) + 2 - line);
    pairs_ = most(view.clamped(top)) - pair + kLanes;
  }

  /// Asks for the even or the odd samples of the next line.
  HWY_INLINE void advance() {
    if (halves_-- <= 0) return;
    for (Index pair = 0; pair < pairs_; pair += kCacheLineFloats) __builtin_prefetch(next_ + pair, 0, 2);
    next_ += stride_;
  }

 private:
  static constexpr Index kCacheLineFloats = 16;

  const float* next_;
  Index stride_;
  Index halves_;
  Index pairs_;
};

Index add_to_tall_tile(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums) {
  const float x = centered(setup.grid, 0, tile.x.begin);
  const float z = centered(setup.grid, 2, tile.z.begin);
  const auto vectors = static_cast<int>(ceil_div(tile.z.size(), kLanes));
  const float z_end = z + static_cast<float>(vectors * kLanes);
  std::array<float, kTallTile.size[2]> zs{};
  std::iota(zs.begin(), zs.end(), z);
  TallHits hits{};
  Index lines = 0;
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewContext view(setup, store, index);
    Lookahead ahead(setup, store, std::min(index + 1, views.end - 1), tile);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      find_tall_hits(view, x, centered(setup.grid, 1, j), z, vectors, hits);
      for (int n = 0; n < tile.x.size(); ++n) {
        float* line = sums + (j - tile.y.begin) * kTallTile.stride[1] + n * kTallTile.stride[0];
        if (n % 4 == 0) ahead.advance();
        if (view.beside_detector(hits.line[n])) continue;
        ++lines;
        const float step = hits.pair_step[n];
        const bool inside = z * step + hits.pair[n] > view.lowest_pair + 1 &&
                            z_end * step + hits.pair[n] < view.highest_pair - 1;
        if (fits(step * (kLanes - 1), 1)) {
          if (inside) add_line<1, false>(view, hits, n, zs.data(), vectors, line);
          if (!inside) add_line<1, true>(view, hits, n, zs.data(), vectors, line);
        } else if (fits(step * (kLanes - 1), 2)) {
          add_line<2, true>(view, hits, n, zs.data(), vectors, line);
        } else {
          add_line<0, true>(view, hits, n, zs.data(), vectors, line);
        }
      }
    }
  }
  return lines * tile.z.size();
}

// Flat tiles. A vector of voxels along x meets a short stretch of a few detector rows.

constexpr int kVectorsAlongX = kFlatTile.size[0] / kLanes;
/// Beyond this many rows, gathering is quicker.
constexpr int kMostFlatRows = 5;

/// What each vector of a line meets, worked out ahead from its two ends.
struct FlatReach {
  static constexpr int kRoom = std::max(kVectorsAlongX, kLanes);
  std::array<float, kRoom> base;
  std::array<float, kRoom> span;
  std::array<float, kRoom> first_line;
  std::array<int, kRoom> lines;
  std::array<int, kRoom> offset;
};

HWY_INLINE void find_flat_reach(const ViewContext& view, float x, Floats x_last, float y, float z,
                                FlatReach& out) {
  for (int n = 0; n < kVectorsAlongX; n += kLanes) {
    const Floats starts = hn::MulAdd(hn::Iota(kF, n), all(kLanes), all(x));
    const Hits a = view.hits<true>(hn::Min(starts, x_last), y, z);
    const Hits b = view.hits<true>(hn::Min(hn::Add(starts, all(kLanes - 1)), x_last), y, z);
    const Floats low = view.clamped(hn::Min(a.pair, b.pair));
    const Ints line = whole(hn::Min(a.line, b.line));
    // The ends bound the rest only if both lie ahead of the source.
    const auto ahead = hn::Gt(hn::Min(a.weight, b.weight), hn::Zero(kF));
    hn::StoreU(hn::ConvertTo(kF, whole(low)), kF, &out.base[n]);
    hn::StoreU(hn::IfThenElse(ahead, hn::Sub(view.clamped(hn::Max(a.pair, b.pair)), low), all(HUGE_VALF)), kF,
               &out.span[n]);
    hn::StoreU(hn::ConvertTo(kF, line), kF, &out.first_line[n]);
    hn::StoreU(hn::Add(hn::Sub(whole(hn::Ceil(hn::Max(a.line, b.line))), line), hn::Set(kI, 1)), kI,
               &out.lines[n]);
    hn::StoreU(view.offset(line, whole(low)), kI, &out.offset[n]);
  }
}

template <int Tables>
HWY_INLINE Floats sample_rows(const ViewContext& view, const FlatReach& reach, int n, Floats line,
                              Floats pair) {
  const auto from = [](const float* samples) HWY_ATTR {
    const auto load = [=](int at) HWY_ATTR { return hn::LoadU(kF, samples + at); };
    return [=](Ints index) HWY_ATTR { return look_up<Tables>(load, index); };
  };
  const Floats base = all(reach.base[n]);
  const float* even = view.cells + reach.offset[n];
  Floats value = interpolate(pair, base, from(even), from(even + view.odd_offset));
  // Each further row takes over by the share of the way to it that a voxel has come.
  Floats beyond = hn::Sub(line, all(reach.first_line[n]));
  for (int row = 1; row < reach.lines[n]; ++row, beyond = hn::Sub(beyond, all(1))) {
    even += view.line_stride;
    const Floats next = interpolate(pair, base, from(even), from(even + view.odd_offset));
    value = hn::MulAdd(hn::Clamp(beyond, hn::Zero(kF), all(1)), hn::Sub(next, value), value);
  }
  return value;
}

Index add_to_flat_tile(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums) {
  const float x = centered(setup.grid, 0, tile.x.begin);
  const float z = centered(setup.grid, 2, tile.z.begin);
  const auto vectors = static_cast<int>(ceil_div(tile.x.size(), kLanes));
  // Spare lanes repeat the last voxel. Beyond it they could leave the band, whose ends depend on the slab.
  const Floats x_last = all(centered(setup.grid, 0, tile.x.end - 1));
  FlatReach reach{};
  std::array<Hits, kVectorsAlongX> line{};
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewContext view(setup, store, index);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      const float y = centered(setup.grid, 1, j);
      find_flat_reach(view, x, x_last, y, z, reach);
      // Two short loops keep more voxels in flight than one long chain from the division to the sum.
      Floats xs = hn::Iota(kF, x);
      for (int n = 0; n < vectors; ++n, xs = hn::Add(xs, all(kLanes))) {
        const Hits hits = view.hits<true>(hn::Min(xs, x_last), y, z);
        line[n].weight = hits.weight;
        line[n].line = hits.line;
        line[n].pair = view.clamped(hits.pair);
      }
      float* out = sums + (j - tile.y.begin) * kFlatTile.stride[1];
      for (int n = 0; n < vectors; ++n, out += kLanes) {
        const Hits& hits = line[n];
        if (reach.lines[n] > kMostFlatRows || !fits(reach.span[n], 2)) {
          add_to(out, view.gather(hits.weight, hits.line, hits.pair));
        } else if (fits(reach.span[n], 1)) {
          add_to(out, hn::Mul(hits.weight, sample_rows<1>(view, reach, n, hits.line, hits.pair)));
        } else {
          add_to(out, hn::Mul(hits.weight, sample_rows<2>(view, reach, n, hits.line, hits.pair)));
        }
      }
    }
  }
  return tile.x.size() * tile.y.size() * views.size();
}

Index add_to_tile(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile,
                  float* sums) {
  return (store.flat ? add_to_flat_tile : add_to_tall_tile)(setup, store, views, tile, sums);
}

std::int64_t target() { return HWY_TARGET; }

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

HWY_EXPORT(add_to_tile);
HWY_EXPORT(target);

Index add_views(const FdkSetup& setup, const FilteredStore& store, Range views, const Tile& tile,
                float* sums) {
  return HWY_DYNAMIC_DISPATCH(add_to_tile)(setup, store, views, tile, sums);
}

std::string simd_level() {
  const std::int64_t chosen = HWY_DYNAMIC_DISPATCH(target)();
  return chosen == HWY_AVX3 ? "AVX-512" : hwy::TargetName(chosen);
}

}  // namespace recon::cpu
#endif
