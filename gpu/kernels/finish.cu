#include <cfloat>

#include "gpu/kernels/finish.hpp"

namespace recon::gpu {
namespace {

constexpr int kThreads = 512;
constexpr int kWarp = 32;
constexpr unsigned kSign = 0x80000000U;
/// Keeps a block's 32-bit counts from overflowing.
constexpr Index kMostVoxelsPerBlock = Index{1} << 30;

__device__ unsigned key_of(float value) {
  const unsigned bits = __float_as_uint(value);
  return (bits & kSign) != 0 ? ~bits : bits | kSign;
}

float value_of(unsigned key) { return std::bit_cast<float>((key & kSign) != 0 ? key & ~kSign : ~key); }

__device__ void raise_by_warp(unsigned* maximum, unsigned value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    value = max(value, __shfl_xor_sync(~0U, value, distance));
  if (threadIdx.x % kWarp == 0) atomicMax(maximum, value);
}

/// A warp takes a line at a time.
__global__ void __launch_bounds__(kThreads) finish(const FinishJob job) {
  __shared__ std::array<unsigned, kHistogramBins> histogram;
  const int thread = static_cast<int>(threadIdx.x);
  for (int bin = thread; bin < kHistogramBins; bin += kThreads) histogram[bin] = 0;
  __syncthreads();

  unsigned max_key = 0;
  unsigned not_min_key = 0;
  unsigned not_finite = 0;
  const Index warps = Index{gridDim.x} * (kThreads / kWarp);
  for (Index line = (Index{blockIdx.x} * kThreads + thread) / kWarp; line < job.lines; line += warps) {
    const VoxelRun kept = job.mask != nullptr ? job.mask[line] : VoxelRun{0, job.width};
    float* voxels = job.slab + line * job.width;
    for (int i = thread % kWarp; i < job.width; i += kWarp) {
      if (i < kept.begin || i >= kept.end || (job.mask == nullptr && voxels[i] == job.unseen)) {
        voxels[i] = job.scale.air;
        continue;
      }
      float value = voxels[i];
      if (job.scale.converts()) voxels[i] = value = job.scale.of(value);
      if (fabsf(value) <= FLT_MAX) {
        max_key = max(max_key, key_of(value));
        not_min_key = max(not_min_key, ~key_of(value));
        atomicAdd(&histogram[histogram_bin(value)], 1U);
      } else {
        ++not_finite;
      }
    }
  }
  raise_by_warp(&job.counts->max_key, max_key);
  raise_by_warp(&job.counts->not_min_key, not_min_key);
  if (not_finite > 0) atomicAdd(&job.counts->not_finite, not_finite);
  __syncthreads();
  for (int bin = thread; bin < kHistogramBins; bin += kThreads) {
    if (histogram[bin] > 0) atomicAdd(&job.counts->histogram[bin], histogram[bin]);
  }
}

}  // namespace

Statistics SlabCounts::statistics() const {
  Statistics result;
  std::ranges::copy(histogram, result.histogram.begin());
  result.not_finite = static_cast<Index>(not_finite);
  if (max_key != 0) {
    result.min = value_of(~not_min_key);
    result.max = value_of(max_key);
  }
  return result;
}

void preload_finish_kernel() { preload(finish); }

void launch_finish(const Launcher& launcher, const FinishJob& job) {
  const Index blocks =
      std::max(Index{4} * launcher.multiprocessors(), ceil_div(job.lines * job.width, kMostVoxelsPerBlock));
  launcher.run("masking", finish, {std::min(blocks, job.lines), 1, 1}, kThreads, job);
}

}  // namespace recon::gpu
