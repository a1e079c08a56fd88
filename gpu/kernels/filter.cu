#include <cub/block/block_reduce.cuh>

#include "gpu/kernels/filter.hpp"

namespace recon::gpu {
namespace {

constexpr int kThreads = 256;

/// Each block corrects one row of one view.
template <class Pixel>
__global__ void __launch_bounds__(kThreads) correct(const __grid_constant__ CorrectJob job) {
  const Index view = blockIdx.y;
  const int row = static_cast<int>(job.rows.begin + blockIdx.x);
  const int columns = job.detector.columns;
  const RawRows<Pixel> raw{static_cast<const Pixel*>(job.raw) + view * job.raw_rows.size() * columns,
                           static_cast<int>(job.raw_rows.begin), job.factors[view]};
  float* out = job.corrected + (view * job.rows.size() + blockIdx.x) * columns;
  ViewTally found;
  for (int column = static_cast<int>(threadIdx.x); column < columns; column += kThreads) {
    const CorrectedPixel pixel = correct_pixel(job.detector, raw, column, row);
    out[column] = pixel.value;
    found.count(pixel);
  }
  if (!job.counted_rows.contains(row)) return;

  using Reduce = cub::BlockReduce<ViewTally, kThreads>;
  __shared__ Reduce::TempStorage scratch;
  found = Reduce(scratch).Sum(found);
  if (threadIdx.x != 0) return;
  ViewTally& tally = job.tallies[view];
  atomicAdd(&tally.zero, found.zero);
  atomicAdd(&tally.not_finite, found.not_finite);
  atomicAdd(&tally.outliers, found.outliers);
  atomicAdd(&tally.below_scatter, found.below_scatter);
  atomicAdd(&tally.pixels, found.pixels);
  atomicAdd(reinterpret_cast<unsigned long long*>(&tally.integrals),
            static_cast<unsigned long long>(found.integrals));
}

/// This is the buffer's row for this block, and where it belongs.
struct OwnRow {
  float* values;
  int view;
  int band_row;

  __device__ explicit OwnRow(const RowChunk& chunk)
      : values(chunk.buffer + Index{blockIdx.x} * (chunk.length + 2)),
        view((chunk.first + static_cast<int>(blockIdx.x)) / chunk.band_rows),
        band_row((chunk.first + static_cast<int>(blockIdx.x)) % chunk.band_rows) {}
};

/// Each block prepares one row of the buffer.
__global__ void __launch_bounds__(kThreads) prepare(const __grid_constant__ PrepareJob job) {
  using Reduce = cub::BlockReduce<float, kThreads>;
  __shared__ Reduce::TempStorage scratch;
  __shared__ OpenRow open;

  const RowChunk& chunk = job.chunk;
  const OwnRow row(chunk);
  const int thread = static_cast<int>(threadIdx.x);
  if (static_cast<int>(blockIdx.x) >= chunk.count) {
    for (int index = thread; index < chunk.length; index += kThreads) row.values[index] = 0;
    return;
  }

  const UprightView& view = job.views[row.view];
  const int v = chunk.band_first_row + row.band_row;
  CorrectedRows image = job.first_image;
  image.values += row.view * job.image_stride;
  const MeasuredColumns measured = measured_columns(view, v, chunk.columns);
  float peak = 0;
  for (int u = measured.first + thread; u <= measured.last; u += kThreads) {
    const float value = view.strips > 0 ? average_rows(view, image, u, v) : resample(view, image, u, v);
    row.values[u] = value;
    peak = fmaxf(peak, value);
  }
  __syncthreads();
  peak = Reduce(scratch).Reduce(peak, cuda::maximum<>{});
  if (thread == 0) open = open_row(view, row.values, measured, peak);
  __syncthreads();

  const float* weights = job.column_weights + Index{row.view} * chunk.columns;
  for (int index = thread; index < chunk.length; index += kThreads) {
    row.values[index] = filter_input(view, open, row.values, weights, index, v, chunk.columns, chunk.length);
  }
}

__global__ void __launch_bounds__(kThreads) apply_ramp(const __grid_constant__ RampJob job) {
  const OwnRow row(job.chunk);
  auto* values = reinterpret_cast<float2*>(row.values);
  for (int n = static_cast<int>(threadIdx.x); n <= job.chunk.length / 2; n += kThreads) {
    const float gain = job.spectrum[n] * shadow_gain(job.voxel_shadows[row.view], n, job.chunk.length);
    const float2 value = values[n];
    values[n] = {value.x * gain, value.y * gain};
  }
}

struct StoreJob {
  RowChunk chunk;
  FilteredViews store;
};

__global__ void __launch_bounds__(kThreads) store_rows(const StoreJob job) {
  const OwnRow row(job.chunk);
  float* out = job.store.cells + row.view * job.store.view_stride + Index{row.band_row} * job.store.pitch;
  for (int u = static_cast<int>(threadIdx.x); u < job.store.pitch; u += kThreads) {
    out[u] = u < job.chunk.columns ? row.values[u] : 0;
  }
}

}  // namespace

void preload_filter_kernels() {
  preload(correct<float>, correct<std::uint16_t>, prepare, apply_ramp, store_rows);
}

void launch_correct(const Launcher& launcher, const CorrectJob& job, Index views) {
  launcher.run("correction", job.raw_is_float ? correct<float> : correct<std::uint16_t>,
               {job.rows.size(), views, 1}, kThreads, job);
}

void launch_prepare(const Launcher& launcher, const PrepareJob& job) {
  launcher.run("weighting", prepare, {job.chunk.capacity, 1, 1}, kThreads, job);
}

void launch_apply_ramp(const Launcher& launcher, const RampJob& job) {
  launcher.run(kFiltering, apply_ramp, {job.chunk.count, 1, 1}, kThreads, job);
}

void launch_store(const Launcher& launcher, const RowChunk& chunk, const FilteredViews& store) {
  launcher.run(kFiltering, store_rows, {chunk.count, 1, 1}, kThreads, StoreJob{chunk, store});
}

}  // namespace recon::gpu
