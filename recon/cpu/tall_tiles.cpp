// In a tall tile, the voxels of a line along z all lie between the same two detector columns.

#include "recon/cpu/tile_kernels.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/tall_tiles.cpp"
#include <hwy/foreach_target.h>

#include "recon/cpu/line_hits.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

constexpr int kWidth = kTallTile.size[0];
constexpr int kDepth = kTallTile.size[2];
constexpr int kPairBits = kRowBits + 1;
constexpr int kPairFraction = (1 << kPairBits) - 1;

/// This says where kWidth lines of voxels meet a view.
struct TallHits {
  std::array<float, kWidth> weight;
  std::array<float, kWidth> right_ratio;
  std::array<float, kWidth> v;
  std::array<float, kWidth> v_step;
  std::array<int, kWidth> offset;  // It leads from column -1 to the left one, and is negative for a miss.
};

/// This is one view of the store, and the tile's slices.
struct TallView {
  const float* cells;
  Index pairs;
  int first_row;
  int rows;
  int vectors;
};

/// Returns whether a vector finds its samples in `tables` vectors of each parity.
constexpr bool fits(std::int64_t step, int tables) {
  return step <= std::int64_t{2 * tables * kLanes - 3} * kOneRow / (kLanes - 1);
}

/// `slices` are those of the first vector.
template <int Tables>
HWY_INLINE void add_line(const TallView& view, const TallHits& hits, int n, const LineRows& rows, Ints slices,
                         float* HWY_RESTRICT sums) {
  const Floats weight = hits.weight[n];
  const Floats right_ratio = hits.right_ratio[n];
  const Index pairs = view.pairs;
  const float* left = view.cells + hits.offset[n];
  const auto sample = [&](const float* samples, Ints index) HWY_ATTR {
    const auto table = [&](int at) HWY_ATTR {
      return blend_columns(load(samples + at), load(samples + 2 * pairs + at), right_ratio);
    };
    return look_up<Tables>(table, index);
  };
  const Ints step = ints(static_cast<int>(rows.step));
  const Ints lane_steps = hn::Iota(kI, 0) * step;
  // A voxel's offset is the fraction at the start of its run, plus this.
  const Ints into_run = hn::And(hn::And(slices, ints(rows.run_mask)) * step, ints(kRowFraction));
  const Floats run_offset = floats(into_run - ints(kOneRow)) * kRowsPerUnit;

  std::int64_t first = rows.first - std::int64_t{view.first_row} * kOneRow;
  // A vector that starts within this span of the band's first row needs no row beyond the band.
  const std::uint64_t inner_span =
      std::max<std::int64_t>(std::int64_t{view.rows - 1} * kOneRow - (kLanes - 1) * rows.step, 0);
  // This is where each vector starts within its first pair of rows. The sums may wrap round.
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  alignas(64) std::array<int, std::max(kDepth / kLanes, kLanes)> starts;
  Ints start = ints(static_cast<int>(first)) + lane_steps * ints(kLanes);
  for (int k = 0; k < kDepth / kLanes; k += kLanes, start = start + step * ints(kLanes * kLanes))
    store(hn::And(start, ints(kPairFraction)), &starts[k]);

  // The sign bit says that a voxel starts from its odd row, and the rest is the fraction at the start of its
  // run.
  Ints origin =
      hn::ShiftLeft<32 - kPairBits>(ints(static_cast<int>(first + kOneRow)) + lane_steps - into_run);
  const Ints origin_step = hn::ShiftLeft<32 - kPairBits>(step * ints(kLanes));

  for (int k = 0; k < view.vectors;
       ++k, sums += kLanes, first += kLanes * rows.step, origin = origin + origin_step) {
    const bool inside = static_cast<std::uint64_t>(first) < inner_span;
    if (!inside && ((first + (kLanes - 1) * rows.step) >> kRowBits < -1 || first >> kRowBits >= view.rows))
      continue;
    const Index pair = first >> kPairBits;
    const Ints at = ints(starts[k]) + lane_steps;
    const Ints even_index = hn::ShiftRight<kPairBits>(at + ints(kOneRow));
    const Ints odd_index = hn::ShiftRight<kPairBits>(at);
    Floats even = sample(left + pair, even_index);
    Floats odd = sample(left + pair + pairs, odd_index);
    if (HWY_UNLIKELY(!inside)) {
      even = only_where(is_below(even_index + ints(static_cast<int>(pair)), (view.rows + 1) / 2), even);
      odd = only_where(is_below(odd_index + ints(static_cast<int>(pair)), view.rows / 2), odd);
    }
    // This is exact, and so need not be fused().
    const auto offset =
        hn::MulAdd(floats(hn::And(origin, ints(INT32_MAX))).lanes, hn::Set(kF, 0x1p-31F), run_offset.lanes);
    // Going from the even row to the odd one, whichever is the lower, changes signs but no bit.
    store(add_between_rows<Floats>(load(sums), weight, hn::CopySign(offset, hn::BitCast(kF, origin)), even,
                                   odd),
          sums);
  }
}

/// Reads a line's two columns for voxels that lie too far apart for any table.
struct ColumnReader {
  const TallView* view;
  const float* column;

  [[nodiscard]] float left(int row) const { return at(column, row); }
  [[nodiscard]] float right(int row) const { return at(column + 2 * view->pairs, row); }
  [[nodiscard]] float at(const float* samples, int row) const {
    const auto in_band = static_cast<unsigned>(row - view->first_row);
    return in_band < static_cast<unsigned>(view->rows) ? samples[in_band / 2 + in_band % 2 * view->pairs] : 0;
  }
};

/// Returns false if the voxels lie too far apart.
HWY_INLINE bool add_by_tables(const TallView& view, const TallHits& hits, int n, const LineRows& rows,
                              Ints slices, float* sums) {
  if (fits(rows.step, 1)) {
    add_line<1>(view, hits, n, rows, slices, sums);
  } else if (fits(rows.step, 2)) {
    add_line<2>(view, hits, n, rows, slices, sums);
  } else if (fits(rows.step, 4) && rows.step < 8 * std::int64_t{kOneRow}) {
    add_line<4>(view, hits, n, rows, slices, sums);
  } else {
    return false;
  }
  return true;
}

/// Prefetches the part of a view that a tile meets. Its columns lie too far apart for the hardware to do
/// that.
class Lookahead {
 public:
  Lookahead(const FbpSpec& spec, const FilteredStore& store, Index index, const Tile& tile) {
    const BackprojectionFrame& frame = spec.stored.frame();
    const auto ends = [&](int axis, Range range) HWY_ATTR {
      return std::array{hn::Set(kF, LineHits::along(spec, axis, range.begin)),
                        hn::Set(kF, LineHits::along(spec, axis, range.end - 1))};
    };
    const auto [x, y] = std::array{ends(0, tile.x), ends(1, tile.y)};
    // The lanes take the tile's four corners in turn.
    const LineHit<Floats> hit =
        line_hit<Floats>(spec.stored.matrices()[index], hn::OddEven(x[0], x[1]),
                         hn::InterleaveLower(kF, hn::OddEven(y[0], y[1]), hn::OddEven(y[0], y[1])));
    const auto reach = [](Floats low, Floats high, Index middle, Index count) HWY_ATTR {
      const auto clamped = [&](float at) {
        return static_cast<Index>(
            std::min(recon::larger(at + static_cast<float>(middle), 0), static_cast<float>(count - 1)));
      };
      return Range{clamped(hn::ReduceMin(kF, low.lanes)), clamped(hn::ReduceMax(kF, high.lanes) + 2) + 1};
    };
    const auto v_at = [&](Index slice) HWY_ATTR {
      return hit.v + hit.v_step * static_cast<float>(slice - frame.middle_slice());
    };
    const Range columns = reach(hit.u, hit.u, frame.middle_column(), store.columns);
    const Range rows =
        reach(v_at(tile.z.begin), v_at(tile.z.end), frame.middle_row() - store.rows.begin, store.rows.size());
    next_ = store.column(index, columns.begin) + rows.begin / 2;
    stride_ = store.pairs();
    halves_ = 2 * columns.size();
    pairs_ = rows.size() / 2 + kLanes;
  }

  /// Asks for the even or the odd samples of the next column.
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

HWY_FLATTEN Index add_to_tall_tile(const FbpSpec& spec, const FilteredStore& filtered, Range views,
                                   const Tile& tile, float* sums) {
  const BackprojectionFrame frame = spec.stored.frame();
  const auto slice = static_cast<int>(tile.z.begin);
  const Ints slices = hn::Iota(kI, slice);
  TallHits hits{};
  Index lines = 0;
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewMatrix m = spec.stored.matrices()[index];
    const TallView view{filtered.column(index, -1), filtered.pairs(), static_cast<int>(filtered.rows.begin),
                        static_cast<int>(filtered.rows.size()),
                        static_cast<int>(ceil_div(tile.z.size(), kLanes))};
    Lookahead ahead(spec, filtered, std::min(index + 1, views.end - 1), tile);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      for (int n = 0; n < kWidth; n += kLanes) {
        const LineHits found(spec, m, tile.x.begin + n, j);
        store(found.columns.weight, &hits.weight[n]);
        store(found.columns.right_ratio, &hits.right_ratio[n]);
        store(found.hit.v, &hits.v[n]);
        store(found.hit.v_step, &hits.v_step[n]);
        store(hn::IfThenElse(hn::RebindMask(kI, found.meets),
                             (found.left + ints(1)) * ints(static_cast<int>(2 * view.pairs)), ints(-1)),
              &hits.offset[n]);
      }
      for (int n = 0; n < tile.x.size(); ++n) {
        float* line = sums + (j - tile.y.begin) * kTallTile.stride[1] + n * kTallTile.stride[0];
        if (n % 4 == 0) ahead.advance();
        if (hits.offset[n] < 0) continue;
        ++lines;
        if (add_by_tables(view, hits, n, {frame, hits.v[n], hits.v_step[n], slice}, slices, line)) continue;
        const VoxelLine voxels(
            frame, line_hit(m, LineHits::along(spec, 0, tile.x.begin + n), LineHits::along(spec, 1, j)),
            slice);
        const ColumnReader reader{&view, view.cells + hits.offset[n]};
        for (int k = 0; k < tile.z.size(); ++k) line[k] = voxels.add_to(line[k], k, reader);
      }
    }
  }
  return lines * tile.z.size();
}

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

TileKernel tall_tile_kernel(SimdLevel level) { return RECON_AT_LEVEL(level, add_to_tall_tile); }

}  // namespace recon::cpu
#endif
