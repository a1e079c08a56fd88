// This is the back-projector for detectors whose columns run along z. A thread keeps a line of sums that
// share their column and their weight, and reads from a copy of the tile's footprint in shared memory.

#include "gpu/kernels/iterative/cells.cuh"
#include "gpu/kernels/iterative/launches.hpp"
#include "gpu/kernels/shared_copy.cuh"

namespace recon::gpu {
namespace {

constexpr int kSide = kSlabGranule;
constexpr int kTall = kLayerSlices;
constexpr int kThreads = kSide * kSide;
constexpr int kPatchColumns = 46;
constexpr int kPatchRows =
    131;  // This puts a warp's columns, and the three or so rows of each, in different banks.
constexpr int kGroup = 32;
constexpr float kSlackPx = 0.05F;

struct UprightJob {
  ProjectorJob work;
  const PixelMatrix* matrices = nullptr;
};

struct alignas(16) Footprint {
  unsigned corner;  ///< This leads from the job's pixels to the first one that the tile meets.
  unsigned shift;   ///< This leads from a Cell's column and row to their byte in the patch, and wraps round.
  int columns;
  int rows;
};

__device__ Footprint footprint_of(const VoxelTile& tile, const PixelMatrix& m, const PaddedLayout& views,
                                  int view) {
  std::array low{1.0F, 1.0F};
  std::array high{0.0F, 0.0F};
  for (int corner = 0; corner < 8; ++corner) {
    Triple at = tile.middle;
    for (int n = 0; n < 3; ++n) at[n] += (corner >> n) % 2 == 0 ? -tile.half[n] : tile.half[n];
    const PixelHit<float> hit = pixel_hit<false>(m, at[0], at[1], at[2]);
    for (int n = 0; n < 2; ++n) {
      const float share = __saturatef(n == 0 ? hit.u : hit.v);
      low[n] = fminf(low[n], share);
      high[n] = fmaxf(high[n], share);
    }
  }
  const auto cell = [](float share, int count, float slack) {
    return static_cast<int>(fmaf(share, static_cast<float>(count + 1), slack));
  };
  const int column = cell(low[0], views.lines, -kSlackPx);
  const int row = cell(low[1], views.length, -kSlackPx);
  return {static_cast<unsigned>(views.start(column - 1, view) + row - 1),
          0U - ((kWholeMagicBits + column) * kPatchRows + kWholeMagicBits + row) * kCellBytes,
          cell(high[0], views.lines, kSlackPx) + 2 - column, cell(high[1], views.length, kSlackPx) + 2 - row};
}

/// Each warp copies some of the columns. `patch` is a shared_address().
__device__ void begin_copy(unsigned patch, const float* pixels, unsigned pitch, Footprint part) {
  constexpr int kWarps = kThreads / 32;
  constexpr int kUsualRows = 96;
  const unsigned lane = threadIdx.x % 32;
  const unsigned warp = threadIdx.x / 32;
  const int rows = part.rows - static_cast<int>(lane);
  const auto copy_rows = [&]<int First, int End>() {
    unsigned to = patch + (warp * kPatchRows + lane) * kCellBytes;
    unsigned place = part.corner + warp * pitch + lane;
#pragma unroll 1
    for (auto column = static_cast<int>(warp); column < part.columns; column += kWarps) {
      const float* from = displaced(pixels, place);
#pragma unroll
      for (int row = First; row < End; row += 32) copy_cell(to + row * kCellBytes, from + row, row < rows);
      to += kWarps * kPatchRows * kCellBytes;
      place += kWarps * pitch;
    }
  };
  copy_rows.operator()<0, kUsualRows>();
  if (part.rows > kUsualRows) copy_rows.operator()<kUsualRows, kPatchRows>();
}

/// `patch` is a shared_address() plus the footprint's shift.
__device__ void add_view(const PixelMatrix m, unsigned patch, const PaddedLayout& views, const Triple& at,
                         std::array<float, kTall>& sums) {
  constexpr unsigned kColumnBytes = kPatchRows * kCellBytes;
  const PixelHit<float> hit = pixel_hit<false>(m, at[0], at[1], at[2]);
  const Cell column = Cell::at_share(hit.u, views.lines);
  unsigned line = patch + column.whole * kColumnBytes;
  asm("" : "+r"(line));  // Without this, the compiler adds its parts again for each voxel.
#pragma unroll
  for (int n = 0; n < kTall; ++n) {
    const Cell row = Cell::at_share(v_in_layer(m, hit, static_cast<float>(n)), views.length);
    const unsigned near = line + row.whole * kCellBytes;
    const unsigned far = near + kColumnBytes;
    sums[n] = add_upright_pixel(
        sums[n], hit,
        {load_shared(near), load_shared(near + kCellBytes), load_shared(far), load_shared(far + kCellBytes)},
        column.part, row.part);
  }
}

__global__ void __launch_bounds__(kThreads, 2) upright_back(const UprightJob job) {
  __shared__ std::array<std::array<float, std::size_t{kPatchColumns} * kPatchRows>, 2> patches;
  __shared__ std::array<Footprint, kGroup> footprints;
  __shared__ unsigned seen;
  const ProjectorJob& work = job.work;
  const int thread = static_cast<int>(threadIdx.x);
  const std::array corner{static_cast<int>(blockIdx.x) * kSide,
                          static_cast<int>(work.planes.begin) + static_cast<int>(blockIdx.y) * kSide,
                          static_cast<int>(blockIdx.z) * kTall};
  // A warp covers 8 x 4 lines.
  const int i = corner[0] + thread / 32 % 2 * 8 + thread % 8;
  const int j = corner[1] + thread / 64 * 4 + thread % 32 / 8;
  const int count = i < work.volume.lines && j < work.volume.planes ? work.volume.length - corner[2] : 0;
  float* voxels = work.voxels + work.volume.start(i, j - work.planes.begin) + corner[2];
  std::array<float, kTall> sums{};
#pragma unroll
  for (int n = 0; n < kTall; ++n) {
    if (work.adds && n < count) sums[n] = voxels[n];
  }

  const Triple at = from_middle(work.volume, {i, j, corner[2]});
  unsigned patch = shared_address(patches[0].data());
  const unsigned both_patches = patch + shared_address(patches[1].data());
  for (int group = 0; group < work.batch.size(); group += kGroup) {
    const PixelMatrix* matrices = job.matrices + work.batch.begin + group;
    __syncthreads();
    if (thread < kGroup) {
      const VoxelTile tile(work.volume, corner, {kSide, kSide, kTall});
      const bool sees = group + thread < work.batch.size() && tile.is_seen_by(matrices[thread]);
      if (sees) footprints[thread] = footprint_of(tile, matrices[thread], work.views, group + thread);
      const unsigned votes = __ballot_sync(kAllLanes, static_cast<int>(sees));
      if (thread == 0) seen = votes;
    }
    __syncthreads();
    // The views' bits are reversed, so that one instruction finds the next.
    unsigned left = __brev(seen);
    int next = __clz(static_cast<int>(left));
    const auto fetch_next = [&] {
      if (left != 0)
        begin_copy(patch, work.pixels, static_cast<unsigned>(work.views.pitch()), footprints[next]);
    };
    fetch_next();
    while (left != 0) {
      const PixelMatrix matrix = matrices[next];
      const unsigned filled = patch + footprints[next].shift;
      patch = both_patches - patch;
      left &= ~0U >> 1 >> next;
      next = __clz(static_cast<int>(left));
      wait_for_copies();
      __syncthreads();
      fetch_next();
      add_view(matrix, filled, work.views, at, sums);
    }
  }
#pragma unroll
  for (int n = 0; n < kTall; ++n) {
    if (n < count) voxels[n] = stored_sum(sums[n]);
  }
}

/// Returns the most pixels that any tile covers along one axis of the detector, with those for interpolation.
float widest_reach(const std::array<float, 4>& row, const std::array<float, 4>& w, int pixels,
                   float least_w) {
  float widest = 0;
  for (const float share : {0.0F, 1.0F}) {
    const auto change = [&](int axis) { return std::abs(row[axis] - share * w[axis]); };
    widest = std::max(widest, (kSide - 1) * (change(0) + change(1)) + (kTall - 1) * change(2));
  }
  return widest * static_cast<float>(pixels + 1) / least_w + 3 + 4 * kSlackPx;
}

}  // namespace

bool suits_upright_back(const ProjectorGeometry& projection) {
  const PaddedLayout& volume = projection.volume;
  if (!projection.upright || projection.near_source || volume.length < kTall / 2) return false;
  const auto whole = [](int count, int side) { return static_cast<int>(round_up(count, side)); };
  const VoxelTile all(volume, {},
                      {whole(volume.lines, kSide), whole(volume.planes, kSide), whole(volume.length, kTall)});
  return std::ranges::all_of(projection.matrices, [&](const PixelMatrix& m) {
    const float least_w = -all.most(m, 0, 0, -1);
    return least_w > 0 && widest_reach(m.u, m.w, projection.views.lines, least_w) <= kPatchColumns &&
           widest_reach(m.v, m.w, projection.views.length, least_w) <= kPatchRows;
  });
}

void launch_upright_back(const Launcher& launcher, const ProjectorJob& job, const PixelMatrix* matrices) {
  launcher.run("back-projection", upright_back,
               {ceil_div(job.volume.lines, kSide), ceil_div(job.planes.size(), kSide),
                ceil_div(job.volume.length, kTall)},
               kThreads, UprightJob{job, matrices});
}

}  // namespace recon::gpu
