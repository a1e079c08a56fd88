// This is the forward projector. A thread sums one ray, and a warp takes neighbours down a detector's column,
// so that it reads runs along z. A block's columns and views share those runs in the L1 cache.

#include <climits>

#include "gpu/kernels/iterative/cells.cuh"
#include "gpu/kernels/iterative/launches.hpp"

namespace recon::gpu {
namespace {

constexpr int kBlockColumns = 4;
constexpr int kBlockViews = 2;
constexpr int kThreads = 32 * kBlockColumns * kBlockViews;
constexpr int kBlocks = 4;  ///< This many share a multiprocessor's registers.

struct ForwardJob {
  ProjectorJob work;
  const RayView* rays = nullptr;
  int row_bits = 0;
};

/// A ray's place along the axis b (see GridRay) is all that sets it apart in its fan.
struct Rise {
  float start;
  float slope;
};

/// A fan is some rays that differ only along the axis b, and share the work for the other two.
template <std::size_t Count>
struct Fan {
  GridRay path;
  std::array<Rise, Count> rises;
  std::array<float, Count> sums;

  /// If `Clipped`, a ray may lie beyond the volume along b. It adds nothing unless it lies from 0 to
  /// `height`.
  template <bool Steep, bool Clipped>
  __device__ __forceinline__ void add_samples(const float* voxels, int first, int end, float height = 0) {
    const unsigned across = Steep ? path.stride[1] : 1;
    const float* next = displaced(voxels, path.stride[0]);
    unsigned offset =
        path.offset + static_cast<unsigned>(first) * path.step - kWholeMagicBits * (path.stride[0] + across);
    auto m = static_cast<float>(first);
#pragma unroll 8 / Count
    for (int sample = first; sample < end; ++sample, m += 1, offset += path.step) {
      const Cell a = Cell::at(fmaf(m, path.slope[0], path.start[0]));
      const unsigned line = a.whole * path.stride[0] + offset;
#pragma unroll
      for (std::size_t n = 0; n < Count; ++n) {
        const float position = fmaf(m, rises[n].slope, rises[n].start);
        // As bits, a negative number is greater than any positive one.
        const bool inside = !Clipped || __float_as_uint(position) < __float_as_uint(height);
        const Cell b = Cell::at(inside ? position : 0);
        const unsigned at = line + b.whole * across;
        const float value =
            bilinear(corners(displaced(voxels, at), displaced(next, at), across), a.part, b.part);
        if (inside) sums[n] += value;
      }
    }
  }
};

/// The lanes must be in one plane at a time, though their rays begin and end in different ones. These are the
/// planes that any ray of the warp crosses, and those that all do.
class SharedPlanes {
 public:
  /// A ray that misses the volume does not count.
  __device__ void include(const GridRay& ray) {
    if (ray.first >= ray.end) return;
    const std::array bounds{ray.first, -ray.first, ray.end, -ray.end};
    for (std::size_t n = 0; n < bounds.size(); ++n) least_[n] = min(least_[n], bounds[n]);
  }
  /// The whole warp must call this.
  __device__ void join_lanes() {
    for (int distance = 16; distance > 0; distance /= 2) {
      for (int& bound : least_) bound = min(bound, __shfl_xor_sync(kAllLanes, bound, distance));
    }
  }

  [[nodiscard]] __device__ int one_in() const { return least_[0]; }
  [[nodiscard]] __device__ int all_in() const { return -least_[1]; }
  [[nodiscard]] __device__ int one_out() const { return max(least_[2], all_in()); }
  [[nodiscard]] __device__ int all_out() const { return -least_[3]; }

 private:
  std::array<int, 4> least_{INT_MAX, 0, INT_MAX, 0};
};

template <bool Steep>
__device__ float sum_along(const float* voxels, const GridRay& ray, float sum) {
  SharedPlanes planes;
  planes.include(ray);
  planes.join_lanes();
  if (ray.first >= ray.end) return sum;
  Fan<1> fan{ray, {{{ray.start[1], ray.slope[1]}}}, {sum}};
  const auto add_own = [&](int first, int end) {
#pragma unroll 1
    for (int m = first; m < end; ++m) {
      if (m >= ray.first && m < ray.end) fan.add_samples<Steep, false>(voxels, m, m + 1);
    }
  };
  add_own(planes.one_in(), planes.all_in());
  fan.add_samples<Steep, false>(voxels, planes.all_in(), planes.one_out());
  add_own(planes.one_out(), planes.all_out());
  return fan.sums[0];
}

/// This is a thread's first pixel. Any others lie 32 rows apart.
struct OwnPixels {
  int view;
  int column;
  int first_row;

  __device__ OwnPixels(int row_bits, int count) {
    const int lane = static_cast<int>(threadIdx.x) % 32;
    const int warp = static_cast<int>(threadIdx.x) / 32;
    view = static_cast<int>(blockIdx.x) * kBlockViews + warp / kBlockColumns;
    column = ((static_cast<int>(blockIdx.y) * kBlockColumns + warp % kBlockColumns) << (5 - row_bits)) +
             (lane >> row_bits);
    first_row = (static_cast<int>(blockIdx.z) * count << row_bits) + (lane & ((1 << row_bits) - 1));
  }

  [[nodiscard]] __device__ GridRay ray(const ForwardJob& job, int row) const {
    const ProjectorJob& work = job.work;
    return trace(job.rays[work.batch.begin + view], work.views, column, row, work.volume, work.sampled());
  }
  [[nodiscard]] __device__ float& pixel(const ProjectorJob& work, int row) const {
    return work.pixels[work.views.start(column, view) + row];
  }
  [[nodiscard]] __device__ float earlier_sum(const ProjectorJob& work, int row) const {
    return work.planes.begin > 0 ? pixel(work, row) : 0;
  }
  __device__ void store(const ProjectorJob& work, int row, float sum, const GridRay& ray) const {
    pixel(work, row) = work.is_last() ? sum * ray.sample_mm : sum;
  }

  /// This works for any ray. The whole warp must call it.
  __device__ void project_alone(const ForwardJob& job, int row) const {
    const ProjectorJob& work = job.work;
    const bool is_real = row < work.views.length && column < work.views.lines;
    GridRay own = ray(job, row);
    if (!is_real) own.end = own.first;
    float sum = is_real ? earlier_sum(work, row) : 0;
    sum = in_any_lane(own.stride[1] != 1) ? sum_along<true>(work.voxels, own, sum)
                                          : sum_along<false>(work.voxels, own, sum);
    if (is_real) store(work, row, sum, own);
  }
};

/// Blocks are numbered by views, then columns, then rows, so that those which run together share the L2
/// cache.
__global__ void __launch_bounds__(kThreads, kBlocks) forward(const ForwardJob job) {
  const OwnPixels own(job.row_bits, 1);
  if (own.view < job.work.batch.size()) own.project_alone(job, own.first_row);
}

/// On an upright detector a warp takes one column, whose rays all have the same path along x and y unless
/// they are steep.
template <int Count>
__global__ void __launch_bounds__(kThreads, kBlocks) upright_forward(const ForwardJob job) {
  const ProjectorJob& work = job.work;
  const OwnPixels own(5, Count);
  if (own.view >= work.batch.size() || own.column >= work.views.lines) return;
  const auto row = [&](int n) { return own.first_row + 32 * n; };
  Fan<Count> fan{};
  SharedPlanes planes;
  bool steep = false;
  bool misses = false;
#pragma unroll
  for (int n = 0; n < Count; ++n) {
    const int real_row = min(row(n), work.views.length - 1);
    fan.path = own.ray(job, real_row);
    fan.rises[n] = {fan.path.start[1], fan.path.slope[1]};
    fan.sums[n] = row(n) == real_row ? own.earlier_sum(work, real_row) : 0;
    planes.include(fan.path);
    steep = steep || fan.path.stride[1] != 1;
    misses = misses || fan.path.first >= fan.path.end;
  }
  if (in_any_lane(steep)) {
#pragma unroll 1
    for (int n = 0; n < Count; ++n) own.project_alone(job, row(n));
    return;
  }
  planes.join_lanes();
  const int one_out = in_any_lane(misses) ? planes.all_in() : planes.one_out();
  const auto height = static_cast<float>(work.volume.length + 1);
  fan.template add_samples<false, true>(work.voxels, planes.one_in(), planes.all_in(), height);
  fan.template add_samples<false, false>(work.voxels, planes.all_in(), one_out);
  fan.template add_samples<false, true>(work.voxels, one_out, planes.all_out(), height);
#pragma unroll
  for (int n = 0; n < Count; ++n) {
    if (row(n) < work.views.length) own.store(work, row(n), fan.sums[n], fan.path);
  }
}

}  // namespace

void launch_forward(const Launcher& launcher, const ProjectorJob& job, const RayView* rays) {
  const int rows = job.views.length;
  const int bits = lane_bits_for(rows);
  const auto run = [&](auto kernel, int count) {
    launcher.run("projection", kernel,
                 {ceil_div(job.batch.size(), kBlockViews),
                  ceil_div(job.views.lines, kBlockColumns << (5 - bits)), ceil_div(rows, count << bits)},
                 kThreads, ForwardJob{job, rays, bits});
  };
  if (!job.upright || rows <= 32) {
    run(forward, 1);
  } else if (10 * round_up(rows, 128) > 11 * round_up(rows, 64)) {
    run(upright_forward<2>, 2);  // The wider fan would have too many rays beyond the last row.
  } else {
    run(upright_forward<4>, 4);
  }
}

}  // namespace recon::gpu
