// In a tall tile, the voxels of a line along z all lie between the same two detector columns.

#include <numeric>

#include "recon/cpu/tile_kernels.hpp"

// Highway includes this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/tall_tiles.cpp"
#include <hwy/foreach_target.h>

#include "recon/cpu/view_sampling.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

constexpr int kWidth = kTallTile.size[0];
constexpr int kVectorsAlongZ = kTallTile.size[2] / kLanes;

/// This says where kWidth lines of voxels meet a view. The first pair of each vector is worked out ahead,
/// which keeps the wait for a vector's result from holding up its loads.
struct TallHits {
  std::array<float, kWidth> weight;
  std::array<float, kWidth> line;
  std::array<float, kWidth> own_weight;
  std::array<float, kWidth> next_ratio;  // This weight ratio lets one multiply-add blend the two columns.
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

/// If `Tables` is 0, the samples are gathered. Clamping changes no bit of a voxel that meets the band.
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

HWY_INLINE void add_any_line(const ViewContext& view, const TallHits& hits, int n, const float* zs,
                             int vectors, float* sums) {
  const float step = hits.pair_step[n];
  const float z_end = zs[0] + static_cast<float>(vectors * kLanes);
  const bool inside = zs[0] * step + hits.pair[n] > view.lowest_pair + 1 &&
                      z_end * step + hits.pair[n] < view.highest_pair - 1;
  if (fits(step * (kLanes - 1), 1)) {
    if (inside) add_line<1, false>(view, hits, n, zs, vectors, sums);
    if (!inside) add_line<1, true>(view, hits, n, zs, vectors, sums);
  } else if (fits(step * (kLanes - 1), 2)) {
    add_line<2, true>(view, hits, n, zs, vectors, sums);
  } else {
    add_line<0, true>(view, hits, n, zs, vectors, sums);
  }
}

/// Prefetches the part of a view that a tile meets. Its lines lie too far apart for the hardware to do that.
class Lookahead {
 public:
  Lookahead(const FbpSpec& spec, const FilteredStore& store, Index index, const Tile& tile) {
    const ViewContext view(spec, store, index);
    const VolumeGrid& grid = spec.grid;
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

Index add_to_tall_tile(const FbpSpec& spec, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums) {
  const float x = centered(spec.grid, 0, tile.x.begin);
  const float z = centered(spec.grid, 2, tile.z.begin);
  const auto vectors = static_cast<int>(ceil_div(tile.z.size(), kLanes));
  std::array<float, kTallTile.size[2]> zs{};
  std::iota(zs.begin(), zs.end(), z);
  TallHits hits{};
  Index lines = 0;
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewContext view(spec, store, index);
    Lookahead ahead(spec, store, std::min(index + 1, views.end - 1), tile);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      find_tall_hits(view, x, centered(spec.grid, 1, j), z, vectors, hits);
      for (int n = 0; n < tile.x.size(); ++n) {
        float* line = sums + (j - tile.y.begin) * kTallTile.stride[1] + n * kTallTile.stride[0];
        if (n % 4 == 0) ahead.advance();
        if (view.beside_detector(hits.line[n])) continue;
        ++lines;
        add_any_line(view, hits, n, zs.data(), vectors, line);
      }
    }
  }
  return lines * tile.z.size();
}

std::int64_t target() { return HWY_TARGET; }

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

HWY_EXPORT(add_to_tall_tile);

Index add_to_tall_tile(const FbpSpec& spec, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums) {
  return HWY_DYNAMIC_DISPATCH(add_to_tall_tile)(spec, store, views, tile, sums);
}

HWY_EXPORT(target);

std::string simd_level() {
  const std::int64_t chosen = HWY_DYNAMIC_DISPATCH(target)();
  return chosen == HWY_AVX3 ? "AVX-512" : hwy::TargetName(chosen);
}

}  // namespace recon::cpu
#endif
