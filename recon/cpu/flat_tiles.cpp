// In a flat tile, a vector of voxels along x meets a short stretch of a few detector rows.

#include "recon/cpu/tile_kernels.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/flat_tiles.cpp"
#include <hwy/foreach_target.h>

#include "recon/cpu/line_hits.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

constexpr int kLength = kFlatTile.size[0];
/// Beyond this many rows, gathering is quicker.
constexpr int kMostRows = 5;

/// This says where the voxels of a line along x meet a view. Columns and rows are clamped to the border.
struct FlatHits {
  std::array<float, kLength> weight;
  std::array<float, kLength> right_ratio;
  std::array<float, kLength> offset;
  std::array<int, kLength> left;
  std::array<int, kLength> lower;
};

/// A flat volume has no runs. Its few steps from the middle slice fit an int, split at the point.
HWY_INLINE void note_hits(const LineHits& found, const BackprojectionFrame& frame, Range band, int slice,
                          int n, FlatHits& hits) {
  const auto split = [](Floats rows) HWY_ATTR {
    return std::array{truncated(rows), truncated((rows - floats(truncated(rows))) * float{kOneRow})};
  };
  auto [row, fraction] = split(found.hit.v);
  if (const int steps = slice - frame.middle_slice(); steps != 0) {
    const auto [step, step_fraction] = split(found.hit.v_step);
    row = row + step * ints(steps);
    fraction = fraction + step_fraction * ints(steps);
  }
  row = row + hn::ShiftRight<kRowBits>(fraction) + ints(frame.middle_row());
  store(only_where(found.meets, found.columns.weight), &hits.weight[n]);
  store(only_where(found.meets, found.columns.right_ratio), &hits.right_ratio[n]);
  store(floats(hn::Or(fraction, ints(-kOneRow))) * kRowsPerUnit, &hits.offset[n]);
  store(hn::Clamp(found.left, ints(-1), ints(frame.columns - 1)), &hits.left[n]);
  store(hn::Clamp(row, ints(static_cast<int>(band.begin - FilteredStore::kBorderRows)),
                  ints(static_cast<int>(band.end))),
        &hits.lower[n]);
}

/// Returns the blended columns in the lower and the upper row. `row` points to the least of both.
template <int Tables>
HWY_INLINE std::array<Floats, 2> pick_rows(const float* row, Index pitch, int rows, Ints left, Ints lower,
                                           Floats right_ratio) {
  const auto blend = [&](const float* cells) HWY_ATTR {
    return blend_columns(look_up<Tables>([&](int at) HWY_ATTR { return load(cells + at); }, left),
                         look_up<Tables>([&](int at) HWY_ATTR { return load(cells + at + 1); }, left),
                         right_ratio);
  };
  std::array both{blend(row), blend(row + pitch)};
  for (int n = 1; n < rows; ++n) {
    const FloatMask further = hn::RebindMask(kF, lower > ints(n - 1));
    both = {hn::IfThenElse(further, both[1].lanes, both[0].lanes),
            hn::IfThenElse(further, blend(row + (n + 1) * pitch).lanes, both[1].lanes)};
  }
  return both;
}

/// `cells` points to column 0 of the band's first row.
HWY_INLINE std::array<Floats, 2> read_rows(const float* cells, Index pitch, int first_row,
                                           const FlatHits& hits, int n) {
  const Floats right_ratio = load(&hits.right_ratio[n]);
  // The vector's two ends nearly always bound the rest.
  const int column = std::min(hits.left[n], hits.left[n + kLanes - 1]);
  const int row = std::min(hits.lower[n], hits.lower[n + kLanes - 1]);
  const int rows = std::abs(hits.lower[n] - hits.lower[n + kLanes - 1]) + 1;
  const Ints left = load(&hits.left[n]) - ints(column);
  const Ints lower = load(&hits.lower[n]) - ints(row);
  cells += (row - first_row) * pitch + column;
  const FloatMask in_rows = is_below(lower, std::min(rows, kMostRows));
  if (hn::AllTrue(kF, hn::And(in_rows, is_below(left, kLanes))))
    return pick_rows<1>(cells, pitch, rows, left, lower, right_ratio);
  if (hn::AllTrue(kF, hn::And(in_rows, is_below(left, 2 * kLanes))))
    return pick_rows<2>(cells, pitch, rows, left, lower, right_ratio);

  // Highway takes no negative index.
  const Ints from_ends = lower * ints(static_cast<int>(pitch)) + left;
  const int least = hn::ReduceMin(kI, from_ends);
  const Ints at = from_ends - ints(least);
  cells += least;
  const auto gather = [&](const float* from) HWY_ATTR {
    return blend_columns<Floats>(hn::GatherIndex(kF, from, at), hn::GatherIndex(kF, from + 1, at),
                                 right_ratio);
  };
  return {gather(cells), gather(cells + pitch)};
}

HWY_FLATTEN Index add_to_flat_tile(const FbpSpec& spec, const FilteredStore& filtered, Range views,
                                   const Tile& tile, float* sums) {
  const BackprojectionFrame frame = spec.stored.frame();
  const Range band = filtered.rows;
  FlatHits hits{};
  for (Index index = views.begin; index < views.end; ++index) {
    const ViewMatrix m = matrix_for_slice(frame, spec.stored.matrices()[index],
                                          spec.stored.slice_steps()[index], static_cast<int>(tile.z.begin));
    const float* cells = filtered.row(index, band.begin);
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      // Two short loops keep more voxels in flight than one long chain from the division to the sum.
      for (int n = 0; n < tile.x.size(); n += kLanes)
        note_hits({spec, m, tile.x.begin + n, j}, frame, band, static_cast<int>(tile.z.begin), n, hits);
      float* line = sums + (j - tile.y.begin) * kFlatTile.stride[1];
      for (int n = 0; n < tile.x.size(); n += kLanes) {
        const auto [lower, upper] =
            read_rows(cells, filtered.row_pitch(), static_cast<int>(band.begin), hits, n);
        store(add_between_rows(load(line + n), load(&hits.weight[n]), load(&hits.offset[n]), lower, upper),
              line + n);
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

TileKernel flat_tile_kernel(SimdLevel level) { return RECON_AT_LEVEL(level, add_to_flat_tile); }

}  // namespace recon::cpu
#endif
