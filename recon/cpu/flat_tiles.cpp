// In a flat tile, a vector of voxels along x meets a short stretch of a few detector rows.

#include "recon/cpu/tile_kernels.hpp"

// Highway includes this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/flat_tiles.cpp"
#include <hwy/foreach_target.h>

#include "recon/cpu/view_sampling.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

constexpr int kVectorsAlongX = kFlatTile.size[0] / kLanes;
/// Beyond this many rows, gathering is quicker.
constexpr int kMostFlatRows = 5;

/// This says which samples each vector of a line meets. It is worked out ahead from the vector's two ends.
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
  // Each further row is blended in according to how far the voxel lies towards it.
  Floats beyond = hn::Sub(line, all(reach.first_line[n]));
  for (int row = 1; row < reach.lines[n]; ++row, beyond = hn::Sub(beyond, all(1))) {
    even += view.line_stride;
    const Floats next = interpolate(pair, base, from(even), from(even + view.odd_offset));
    value = hn::MulAdd(hn::Clamp(beyond, hn::Zero(kF), all(1)), hn::Sub(next, value), value);
  }
  return value;
}

Index add_to_flat_tile(const FbpSpec& spec, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums) {
  const float x = centered(spec.grid, 0, tile.x.begin);
  const float z = centered(spec.grid, 2, tile.z.begin);
  const auto vectors = static_cast<int>(ceil_div(tile.x.size(), kLanes));
  // Spare lanes repeat the last voxel. Beyond it they could leave the band, whose ends depend on the slab.
  const Floats x_last = all(centered(spec.grid, 0, tile.x.end - 1));
  FlatReach reach{};
  std::array<Hits, kVectorsAlongX> line{};
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewContext view(spec, store, index);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      const float y = centered(spec.grid, 1, j);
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

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

HWY_EXPORT(add_to_flat_tile);

Index add_to_flat_tile(const FbpSpec& spec, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums) {
  return HWY_DYNAMIC_DISPATCH(add_to_flat_tile)(spec, store, views, tile, sums);
}

}  // namespace recon::cpu
#endif
