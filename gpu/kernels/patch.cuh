#pragma once

// A patch is the part of a view that a tile meets, copied to shared memory.

#include "gpu/kernels/shared_copy.cuh"
#include "gpu/kernels/tile.cuh"

namespace recon::gpu {

// Both pitches put 12 banks between rows, so the few rows and dozen columns that a warp reads at once fall
// into different banks.

/// This suits voxels of about a pixel or less. Two blocks fit a desktop card's 100 KiB per multiprocessor.
struct NarrowPatch {
  static constexpr int kDepth = kTileDepth;  ///< This is the tile's depth.
  static constexpr int kPitch = 44;
  static constexpr int kRows = 118;
  static constexpr int kPlainRows = 96;   ///< A footprint of no more rows may be copied the quick way.
  static constexpr int kQuadsAtOnce = 8;  ///< A quad is four columns, which one thread copies.
  static constexpr bool kSharesRows = true;
  static constexpr int kBlocks = 2;  ///< This many share a multiprocessor's registers.
};

/// This is for voxels up to about 2.5 pixels. One block fits Turing's 64 KiB.
struct WidePatch {
  static constexpr int kDepth = kTileDepth / 2;
  static constexpr int kPitch = 76;
  static constexpr int kRows = 94;
  static constexpr int kPlainRows = 0;  ///< The registers for a quicker copy are better spent on loads.
  static constexpr int kQuadsAtOnce = 16;
  static constexpr bool kSharesRows = false;
  static constexpr int kBlocks = 2;  ///< With a third, too few loads from global memory are under way.
};

/// Nearer to the source than this, a view is read from global memory.
inline constexpr float kLeastPatchDepth = 1.0F / 16;

/// A tile's reach in a view has the bit of each of its halves that meets the patch. It has only this one if
/// the view must be read from global memory.
inline constexpr unsigned kTooLarge = 4;

/// A footprint says where a tile meets one view. Rows and quads are counted from the patch's corner.
struct alignas(16) Footprint {
  /// This part lies in the band.
  struct Part {
    std::uint8_t first_quad;
    std::uint8_t quads;
    std::uint8_t first_row;
    std::uint8_t rows;
  };

  const float* corner;  ///< It points among the filtered views, and may lie outside the band.
  Part in_band;
  std::uint16_t quads;
  /// This is negated unless the footprint is plain, and so can be copied with no regard to the band.
  std::int16_t rows;
};

/// This is all that a block needs to know while it adds one view.
struct alignas(16) PatchView {
  ViewMatrix matrix;  ///< It gives the rows in fixed point.
  /// The left column's address is this, plus as many cells as the bits of ColumnPair::rounded count.
  unsigned address;
  unsigned row_shift;  ///< This leads to the patch's rows. It is in fixed point, and may wrap round.
  Footprint next;      ///< The next view is copied meanwhile.
};

/// This is a block's shared memory. One patch is filled while the other is read.
template <class Shape>
struct Patches {
  alignas(16) std::array<std::array<float, Index{Shape::kRows} * Shape::kPitch>, 2> cells;
  Footprint first;
  std::array<PatchView, kMostViewsAtOnce> views;
  std::array<std::uint8_t, kMostViewsAtOnce> reaches;

  /// Works out, once for the whole block, all that follows from the tile and one view. Returns the reach.
  __device__ unsigned survey(const BackprojectJob& job, const Tile<Shape::kDepth>& tile, int view) {
    constexpr float kRounding = 1.0F / 16;
    Footprint& footprint = view == 0 ? first : views[view - 1].next;
    footprint = {};
    if (view + 1 == job.views) views[view].next = {};
    const ViewMatrix& m = job.matrices[view];
    const BackprojectionFrame& frame = job.frame;
    PatchView& found = views[view];
    found.matrix = m;
    for (float* term : {&found.matrix.vx, &found.matrix.vy, &found.matrix.vz, &found.matrix.v0})
      *term *= kOneRow;
    float2 middle{INFINITY, -INFINITY};  // These bound the rows where the two halves meet.
    float2 low{INFINITY, INFINITY};
    float2 high{-INFINITY, -INFINITY};
    for (int n = 0; n < 4; ++n) {
      const LineHit<float> hit =
          hit_of(job, m, tile.corner.x + n % 2 * (kTileEdge - 1), tile.corner.y + n / 2 * (kTileEdge - 1));
      if (hit.depth < kLeastPatchDepth) return reaches[view] = kTooLarge;
      const float u = hit.u + (static_cast<float>(frame.middle_column()) + 0.5F);
      const float v = fused(static_cast<float>(tile.corner.z - frame.middle_slice()), hit.v_step, hit.v) +
                      static_cast<float>(frame.middle_row());
      low = {fminf(low.x, u - kRounding), fminf(low.y, v - kRounding)};
      high = {fmaxf(high.x, u + kRounding),
              fmaxf(high.y, fused(Shape::kDepth - 1, hit.v_step, v) + kRounding)};
      const float upper_half = fused(0.5F * Shape::kDepth, hit.v_step, v);
      middle = {fminf(middle.x, upper_half - kRounding), fmaxf(middle.y, upper_half + kRounding)};
    }
    const float2 size{static_cast<float>(frame.columns), static_cast<float>(frame.rows)};
    if (high.x < -1 || high.y < -1 || low.x > size.x || low.y > size.y) return reaches[view] = 0;

    const float2 corner{4 * floorf(low.x / 4), floorf(low.y)};
    const float columns = floorf(high.x) + 2 - corner.x;
    const float rows = floorf(high.y) + 3 - corner.y;  // PatchSampler may load one spare row.
    if (!(columns <= Shape::kPitch && rows <= Shape::kRows)) return reaches[view] = kTooLarge;

    const int2 origin{static_cast<int>(corner.x), static_cast<int>(corner.y)};
    found.address = shared_address(cells[view % 2].data()) +
                    static_cast<unsigned>(frame.middle_column() - origin.x - kRounderBits) * kCellBytes;
    found.row_shift = static_cast<unsigned>(frame.middle_row() - origin.y) << kRowBits;
    footprint =
        place(job.filtered, view, origin, static_cast<int>(ceilf(columns / 4)), static_cast<int>(rows));
    return reaches[view] =
               tile.halves() & ((middle.y < -1 ? 0 : kLowerHalf) | (middle.x > size.y ? 0 : kUpperHalf));
  }

 private:
  static __device__ Footprint place(const FilteredViews& filtered, int view, int2 corner, int quads,
                                    int rows) {
    const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
    const int band_row = corner.y - filtered.first_row;
    const int first_quad = std::clamp(-corner.x / 4, 0, quads);
    const int first_row = std::clamp(-band_row, 0, rows);
    const bool is_plain = quads <= Shape::kQuadsAtOnce && rows <= Shape::kPlainRows && corner.x >= 0 &&
                          corner.x + 4 * Shape::kQuadsAtOnce <= filtered.pitch && band_row >= 0 &&
                          band_row + rows <= filtered.rows;
    return {filtered.cells + view * filtered.view_stride + Index{band_row} * filtered.pitch + corner.x,
            {byte(first_quad), byte(std::clamp((filtered.pitch - corner.x) / 4, 0, quads) - first_quad),
             byte(first_row), byte(std::clamp(filtered.rows - band_row, 0, rows) - first_row)},
            static_cast<std::uint16_t>(quads),
            static_cast<std::int16_t>(is_plain ? rows : -rows)};
  }
};

}  // namespace recon::gpu
