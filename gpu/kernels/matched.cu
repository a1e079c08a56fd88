// A warp takes consecutive rays of a fan, or consecutive voxels of some lines. Each lane has `Depth` of them,
// 32 apart, which share the work of finding where the fan crosses a plane.

#include "gpu/kernels/iterative/cells.cuh"
#include "gpu/kernels/matched.hpp"

namespace recon::gpu {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = 32 * kWarps;
constexpr int kBlocks = 4;  ///< This many share a multiprocessor's registers.
/// More lines would repeat fewer fans at their edges, but take registers from other warps.
constexpr int kWarpLines = 8;
constexpr int kBlockViews = 2;
constexpr int kBlockColumns = kWarps / kBlockViews;
/// A warp of a plain stage writes runs of this many values, and reads shorter ones where it transposes.
constexpr int kTileWidth = 8;
constexpr int kTileHeight = kThreads / kTileWidth;

__device__ int lane_number() { return static_cast<int>(threadIdx.x) % 32; }
__device__ int warp_number() { return static_cast<int>(threadIdx.x) / 32; }

template <class Stage>
__global__ void __launch_bounds__(kThreads) plain_stage(const Stage stage) {
  const int i = static_cast<int>(blockIdx.x * kTileWidth + threadIdx.x % kTileWidth);
  const int j = static_cast<int>(blockIdx.y * kTileHeight + threadIdx.x / kTileWidth);
  const auto [width, height, layers] = stage.extent();
  if (i >= width || j >= height) return;
  for (auto layer = static_cast<int>(blockIdx.z); layer < layers; layer += static_cast<int>(gridDim.z))
    stage(i, j, layer);
}

/// Blocks are numbered by views, then columns, then rows, so that those which run together share the L2
/// cache.
template <int Depth>
__global__ void __launch_bounds__(kThreads, kBlocks) project_fans(const FanBatch batch) {
  const FanLayout& layout = batch.layout;
  const int view = static_cast<int>(blockIdx.x) * kBlockViews + warp_number() / kBlockColumns;
  const int column = static_cast<int>(blockIdx.y) * kBlockColumns + warp_number() % kBlockColumns;
  if (view >= batch.count || column >= layout.columns) return;
  const int lowest = static_cast<int>(blockIdx.z) * 32 * Depth;
  const auto row = [&](int n) { return lowest + lane_number() + 32 * n; };
  const RayFan fan = batch.fans[batch.fan_at(view, column)];
  const Range planes = layout.planes_met(fan, lowest, min(lowest + 32 * Depth, layout.rows) - 1);
  const int ahead = layout.stride(fan.main_axis());
  const auto aside = static_cast<unsigned>(layout.stride(1 - fan.main_axis()));
  std::array<float, Depth> rows{};
  std::array<float, Depth> sums{};
#pragma unroll
  for (int n = 0; n < Depth; ++n) rows[n] = static_cast<float>(row(n));

  // The bits that a Cell has besides its floor are taken off here, once for all samples.
  const float* plane =
      batch.voxels + (planes.begin + 1) * ahead - Index{kWholeMagicBits} * (aside + Index{1});
  const auto end = static_cast<float>(planes.end);
  // A float counts whole numbers exactly, and spares a conversion in each plane.
#pragma unroll 8 / Depth
  // NOLINTNEXTLINE(bugprone-float-loop-counter)
  for (auto m = static_cast<float>(planes.begin); m < end; m += 1, plane += ahead) {
    const Crossing crossing = fan.at(m);
    const Cell line = Cell::at(crossing.across);
    const float* near = plane + std::uint64_t{line.whole} * aside;
    const float* far = displaced(near, aside);
#pragma unroll
    for (int n = 0; n < Depth; ++n) {
      const Cell up = Cell::at_share(crossing.share(rows[n]), layout.volume.length);
      sums[n] +=
          bilinear(corners(displaced(near, up.whole), displaced(far, up.whole), 1), line.part, up.part);
    }
  }
#pragma unroll
  for (int n = 0; n < Depth; ++n) {
    if (row(n) < layout.rows)
      batch.rays[batch.ray_at(view, column) + row(n)] = sums[n] * layout.sample_mm(fan, row(n));
  }
}

/// This is all that a warp needs of a fan that meets its lines.
struct alignas(16) MetFan {
  Crossing crossing;  ///< Here `across` counts from the line before the fan.
  int line;           ///< This is that line, among the warp's own. It may be -1.
  RowWindow window;
  unsigned rays;
};

/// Returns the columns outside which no fan crosses a plane between these two places.
__device__ std::array<int, 2> columns_between(const FanView& view, int axis, int plane, float from, float to,
                                              int columns) {
  constexpr float kNearSource = 0.01F;
  std::array<float, 2> at{};
  int in_front = 0;
  int behind = 0;
  for (int n = 0; n < 2; ++n) {
    const float across = n == 0 ? from : to;
    const auto along = static_cast<float>(plane + 1);
    const Triple point{axis == 0 ? along : across, axis == 0 ? across : along, 1};
    const float depth = DetectorMap::product(view.depth, point);
    const float doubt =
        kNearSource *
        DetectorMap::product({fabsf(view.depth[0]), fabsf(view.depth[1]), fabsf(view.depth[2])}, point);
    in_front += depth > doubt ? 1 : 0;
    behind += depth < -doubt ? 1 : 0;
    at[n] = DetectorMap::product(view.column, point) / depth;
  }
  if (in_front < 2) return {0, behind == 2 ? 0 : columns};
  return stages::indices_within(fminf(at[0], at[1]) - 1, fmaxf(at[0], at[1]) + 1, columns);
}

/// These are a lane's sums in some neighbouring lines.
template <int Depth>
struct LineSums {
  std::array<std::array<float, Depth>, kWarpLines> sums{};
  std::array<float, Depth> voxels{};

  /// If `Rows` is not 0, it is the window's count.
  template <int Rows>
  __device__ __forceinline__ std::array<float, Depth> gathered(const MetFan& fan,
                                                               const FanBatch& batch) const {
    const int count = Rows > 0 ? Rows : fan.window.count;
    const auto last = static_cast<float>(batch.layout.rows - count);
    const float* rays = batch.rays - Index{kWholeMagicBits} + fan.rays;
    std::array<const float*, Depth> first{};
    std::array<float, Depth> rows{};
#pragma unroll
    for (int n = 0; n < Depth; ++n) {
      const float magic = __fmaf_rd(__saturatef(fan.window.first_row(voxels[n])), last, kWholeMagic);
      first[n] = displaced(rays, __float_as_uint(magic));
      rows[n] = magic - kWholeMagic;
    }
    std::array<float, Depth> values{};
#pragma unroll Rows> 0 ? Rows : 1
    for (int taken = 0; taken < count; ++taken) {
#pragma unroll
      for (int n = 0; n < Depth; rows[n++] += 1) {
        const float distance = fabsf(rise_above(fan.crossing, batch.layout.height(), rows[n], voxels[n]));
        values[n] = fused(__saturatef(1 - distance), __ldg(first[n] + taken), values[n]);
      }
    }
    return values;
  }

  /// Registers have no index, so the line is found by halving the range from `First` to `End`.
  template <int First = -1, int End = kWarpLines>
  __device__ __forceinline__ void add(int line, float to_far, const std::array<float, Depth>& values) {
    constexpr int kMiddle = First + (End - First) / 2;
    if constexpr (End - First > 1) {
      line < kMiddle ? add<First, kMiddle>(line, to_far, values) : add<kMiddle, End>(line, to_far, values);
    } else {
#pragma unroll
      for (int n = 0; n < Depth; ++n) {
        if constexpr (First >= 0) sums[First][n] = fused(1 - to_far, values[n], sums[First][n]);
        if constexpr (End < kWarpLines) sums[End][n] = fused(to_far, values[n], sums[End][n]);
      }
    }
  }

  template <int Rows>
  __device__ __forceinline__ void add_all(const MetFan* fans, int count, const FanBatch& batch) {
#pragma unroll 1
    for (const MetFan* end = fans + count; fans != end; ++fans) {
      const MetFan fan = *fans;
      add(fan.line, fan.crossing.across, gathered<Rows>(fan, batch));
    }
  }
};

/// A warp has some lines of one plane. These are their places, with the border.
struct WarpLines {
  int axis;
  int plane;
  int first;
  int lowest;
};

/// Each lane looks at one column, and lists its fan for the whole warp if that meets the lines. The warp then
/// adds them all. Returns whether there was any.
template <int Depth>
__device__ __forceinline__ bool add_columns(LineSums<Depth>& own, const WarpLines& lines,
                                            const FanBatch& batch, int view, int first_column,
                                            int end_column) {
  __shared__ std::array<std::array<MetFan, 32>, kWarps> lists;
  MetFan* list = lists[warp_number()].data();
  const int column = min(first_column + lane_number(), end_column - 1);
  const RayFan fan = batch.fans[batch.fan_at(view, column)];
  const Crossing crossing = fan.at(static_cast<float>(lines.plane));
  const Cell cell = Cell::at(crossing.across);
  const int line = static_cast<int>(cell.whole - kWholeMagicBits) - lines.first;
  const bool meets = first_column + lane_number() < end_column && fan.crosses(lines.axis, lines.plane) &&
                     line >= -1 && line < kWarpLines &&
                     reaches(crossing, batch.layout, lines.lowest, lines.lowest + 32 * Depth - 1);
  const unsigned met = __ballot_sync(kAllLanes, static_cast<int>(meets));
  if (met == 0) return false;
  const RowWindow window = RowWindow::of(crossing, batch.layout);
  __syncwarp();
  if (meets) {
    list[__popc(met & ((1U << lane_number()) - 1))] = {{cell.part, crossing.low, crossing.pitch},
                                                       line,
                                                       window,
                                                       static_cast<unsigned>(batch.ray_at(view, column))};
  }
  __syncwarp();
  if (in_all_lanes(!meets || window.count == 2)) {
    own.template add_all<2>(list, __popc(met), batch);
  } else if (in_all_lanes(!meets || window.count == 3)) {
    own.template add_all<3>(list, __popc(met), batch);
  } else {
    own.template add_all<0>(list, __popc(met), batch);
  }
  return true;
}

template <int Depth>
__device__ __forceinline__ void add_to_voxels(const LineSums<Depth>& own, const WarpLines& lines,
                                              const FanBatch& batch) {
  const FanLayout& layout = batch.layout;
  const Index aside = layout.stride(1 - lines.axis);
  float* voxels = batch.voxels + Index{lines.plane + 1} * layout.stride(lines.axis) + lines.first * aside;
#pragma unroll
  for (int line = 0; line < kWarpLines; ++line, voxels += aside) {
#pragma unroll
    for (int n = 0; n < Depth; ++n) {
      const int along = lines.lowest + lane_number() + 32 * n;
      if (lines.first + line <= layout.count(1 - lines.axis) && along <= layout.volume.length)
        voxels[along] += own.sums[line][n];
    }
  }
}

/// Each lane finds the columns that are worth a look in another view.
template <int Depth>
__global__ void __launch_bounds__(kThreads, kBlocks) gather_fans(const stages::GatherFans stage) {
  const FanBatch& batch = stage.batch;
  const WarpLines lines{stage.axis, static_cast<int>(blockIdx.y) * kWarps + warp_number(),
                        static_cast<int>(blockIdx.x) * kWarpLines + 1,
                        static_cast<int>(blockIdx.z) * 32 * Depth + 1};
  if (lines.plane >= batch.layout.count(lines.axis)) return;
  LineSums<Depth> own;
#pragma unroll
  for (int n = 0; n < Depth; ++n) own.voxels[n] = static_cast<float>(lines.lowest + lane_number() + 32 * n);

  bool touched = false;
  for (int group = 0; group < batch.count; group += 32) {
    const std::array<int, 2> columns =
        columns_between(batch.views[min(group + lane_number(), batch.count - 1)], lines.axis, lines.plane,
                        static_cast<float>(lines.first - 1), static_cast<float>(lines.first + kWarpLines),
                        batch.layout.columns);
    for (int view = group; view < min(group + 32, batch.count); ++view) {
      const int end = __shfl_sync(kAllLanes, columns[1], view - group);
      for (int first = __shfl_sync(kAllLanes, columns[0], view - group); first < end; first += 32) {
        if (add_columns(own, lines, batch, view, first, end)) touched = true;
      }
    }
  }
  if (touched) add_to_voxels(own, lines, batch);
}

/// Calls `launch` with the greatest depth that leaves few lanes idle.
template <class Launch>
void with_depth_for(int length, const Launch& launch) {
  const auto suits = [&](Index depth) {
    return 10 * round_up(length, 32 * depth) <= 12 * round_up(length, 32);
  };
  if (suits(4)) {
    launch(std::integral_constant<int, 4>{});
  } else {
    launch(std::integral_constant<int, 1>{});
  }
}

struct StageLauncher {
  const Launcher* launcher;
  const Stream* stream;

  void operator()(const stages::Clear& clear) const {
    RECON_CHECK(stream->stage(), cudaMemsetAsync(clear.values, 0, clear.count * kFloatBytes, stream->get()));
  }

  void operator()(const stages::ProjectFans& stage) const {
    const FanLayout& layout = stage.batch.layout;
    with_depth_for(layout.rows, [&](auto depth) {
      launcher->run(stream->stage(), project_fans<depth>,
                    {ceil_div(stage.batch.count, kBlockViews), ceil_div(layout.columns, kBlockColumns),
                     ceil_div(layout.rows, 32 * depth)},
                    kThreads, stage.batch);
    });
  }

  void operator()(const stages::GatherFans& stage) const {
    const FanLayout& layout = stage.batch.layout;
    with_depth_for(layout.volume.length, [&](auto depth) {
      launcher->run(stream->stage(), gather_fans<depth>,
                    {ceil_div(layout.count(1 - stage.axis), kWarpLines),
                     ceil_div(layout.count(stage.axis), kWarps), ceil_div(layout.volume.length, 32 * depth)},
                    kThreads, stage);
    });
  }

  template <class Stage>
  void operator()(const Stage& stage) const {
    constexpr Index kMostLayers = 1024;
    const auto [width, height, layers] = stage.extent();
    launcher->run(
        stream->stage(), plain_stage<Stage>,
        {ceil_div(width, kTileWidth), ceil_div(height, kTileHeight), std::min<Index>(layers, kMostLayers)},
        kThreads, stage);
  }
};

}  // namespace

void launch_stage(const Launcher& launcher, const Stream& stream, const MatchedStage& stage) {
  std::visit(StageLauncher{&launcher, &stream}, stage);
}

}  // namespace recon::gpu
