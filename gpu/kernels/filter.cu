#include <cub/block/block_reduce.cuh>

#include "gpu/kernels/filter.hpp"
#include "gpu/kernels/row_team.cuh"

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
  if (!job.counted_rows.contains(row) || !job.counted_views.contains(view)) return;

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

struct Gains {
  const float* spectrum;
  std::array<float, 2> shadow;
  int length;

  __device__ float operator[](int frequency) const {
    return __ldg(spectrum + frequency) * shadow_gain(shadow, frequency, length);
  }
};

/// Each block makes one upright row of one view.
__global__ void __launch_bounds__(kThreads) resample_rows(const __grid_constant__ ResampleJob job) {
  const auto view = static_cast<int>(blockIdx.y);
  const int columns = job.upright.pitch;
  float* out = job.upright.cells + view * job.upright.view_stride + Index{blockIdx.x} * columns;
  const int v = job.upright.first_row + static_cast<int>(blockIdx.x);
  for (int u = static_cast<int>(threadIdx.x); u < columns; u += kThreads)
    out[u] = padded_value(job.views[view], job.corrected[view], u, v, columns);
}

/// Puts the measured part of a row into `values`, and fits its extensions. The whole block must call this.
template <class Sample>
__device__ __forceinline__ const OpenRow& read_row(const UprightView& view, MeasuredColumns measured,
                                                   float* values, Sample sample) {
  using Reduce = cub::BlockReduce<float, kRowThreads>;
  __shared__ Reduce::TempStorage scratch;
  __shared__ OpenRow open;

  float peak = 0;
  for (int u = measured.first + Block::member(); u <= measured.last; u += kRowThreads) {
    const float value = sample(u);
    values[u] = value;
    peak = fmaxf(peak, value);
  }
  __syncthreads();
  peak = Reduce(scratch).Reduce(peak, cuda::maximum<>{});
  if (Block::member() == 0) open = open_row(view, values, measured, peak);
  __syncthreads();
  return open;
}

/// Resamples, extends and weights a row into `values`.
__device__ __forceinline__ void fill_row(const FilterJob& job, int in_batch, int v, float* values) {
  const UprightView& view = job.views[in_batch];
  const CorrectedRows image = job.images[in_batch];
  const OpenRow& open = read_row(view, measured_columns(view, v, job.columns), values,
                                 [&](int u) { return upright_value(view, image, u, v); });
  const float* weights = job.column_weights + Index{in_batch} * job.columns;
  const int length = 2 * job.fft.values;
  for (int index = Block::member(); index < length; index += kRowThreads)
    values[index] = filter_input(view, open, values, weights, index, v, job.columns, length);
}

__device__ __forceinline__ void fill_kappa_line(const FilterJob& job, int in_batch, int number,
                                                float* values) {
  const UprightView& view = job.views[in_batch];
  const KappaLine line = job.kappa_lines[number];
  const HelixViews images{
      job.images[max(in_batch - 1, static_cast<int>(job.with_neighbours.begin))], job.images[in_batch],
      job.images[min(in_batch + 1, static_cast<int>(job.with_neighbours.end) - 1)], job.per_radian[in_batch]};
  const OpenRow& open = read_row(view, measured_on_line(view, line, job.columns), values,
                                 [&](int u) { return line_sample(images.own, line, u); });
  const int length = 2 * job.fft.values;
  for (int index = Block::member(); index < length; index += kRowThreads)
    values[index] = kappa_input(view, open, images, line, index, length);
}

/// Each block takes a line all the way from its line integrals to the store.
template <bool Long, bool Helix>
__global__ void __launch_bounds__(kRowThreads, 8) filter(const __grid_constant__ FilterJob job) {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): shared memory of varying size has to be declared so
  extern __shared__ fft::Complex<float> shared_row[];
  const int length = 2 * job.fft.values;
  float* values = Long ? job.long_rows + Index{blockIdx.x} * length : reinterpret_cast<float*>(shared_row);
  for (int row = static_cast<int>(blockIdx.x); row < job.rows; row += static_cast<int>(gridDim.x)) {
    const int view = row / job.store.rows;
    const int band_row = row % job.store.rows;
    if constexpr (Helix) {
      fill_kappa_line(job, view, job.store.first_row + band_row, values);
    } else {
      fill_row(job, view, job.store.first_row + band_row, values);
    }
    __syncthreads();
    fft::filter(job.fft, reinterpret_cast<fft::Complex<float>*>(values),
                Gains{job.spectrum, job.views[view].voxel_shadow, length}, Block{});
    float* out = job.store.cells + view * job.store.view_stride + Index{band_row} * job.store.pitch;
    const float* weights = job.column_weights + Index{view} * job.columns;
    const auto result = [&](int u) { return Helix ? kappa_output(values, weights, u) : values[u]; };
    for (int u = Block::member(); u < job.store.pitch; u += kRowThreads)
      out[u] = u < job.columns ? result(u) : 0;
    __syncthreads();
  }
}

constexpr int kStoreTile = 16;

/// Each block makes a square of one view's stored pixels, which lies close together on any warped detector.
__global__ void __launch_bounds__(kThreads) store_rows(const __grid_constant__ StoreJob job) {
  const auto view = static_cast<int>(blockIdx.z);
  const auto u = static_cast<int>(blockIdx.x * kStoreTile + threadIdx.x % kStoreTile);
  const auto row = static_cast<int>(blockIdx.y * kStoreTile + threadIdx.x / kStoreTile);
  if (u >= job.store.pitch || row >= job.store.rows) return;
  job.store.cells[view * job.store.view_stride + Index{row} * job.store.pitch + u] =
      u < job.columns ? stored_value(job.map, job.warps[view], job.lines[view], u, job.store.first_row + row)
                      : 0;
}

/// Each block sums one row of one view.
template <class Value>
__global__ void __launch_bounds__(kThreads) add_checksums(const ChecksumJob job) {
  const Value* row =
      static_cast<const Value*>(job.values) + blockIdx.y * job.view_stride + blockIdx.x * job.pitch;
  unsigned long long sum = 0;
  for (unsigned column = threadIdx.x; column < job.columns; column += kThreads)
    sum += checksum_term(row[column], column, static_cast<unsigned>(job.views.begin) + blockIdx.y);
  using Reduce = cub::BlockReduce<unsigned long long, kThreads>;
  __shared__ Reduce::TempStorage scratch;
  sum = Reduce(scratch).Sum(sum);
  if (threadIdx.x != 0) return;
  RowChecksum& checksum = job.checksums[checksum_index(job.rows.begin + blockIdx.x, job.stage)];
  atomicAdd(&checksum.sum, sum);
  atomicAdd(&checksum.visits, 1ULL);
}

}  // namespace

void preload_filter_kernels() { preload(correct<float>, correct<std::uint16_t>, filter<false, false>); }

void launch_correct(const Launcher& launcher, const CorrectJob& job, Index views) {
  launcher.run("correction", job.raw_is_float ? correct<float> : correct<std::uint16_t>,
               {job.rows.size(), views, 1}, kThreads, job);
}

void launch_resample(const Launcher& launcher, const ResampleJob& job, Index views) {
  launcher.run(kFiltering, resample_rows, {job.upright.rows, views, 1}, kThreads, job);
}

void launch_store(const Launcher& launcher, const StoreJob& job, Index views) {
  launcher.run(kFiltering, store_rows,
               {ceil_div(job.store.pitch, kStoreTile), ceil_div(job.store.rows, kStoreTile), views}, kThreads,
               job);
}

void launch_filter(const Launcher& launcher, const FilterJob& job, Index blocks) {
  const bool is_long = job.long_rows != nullptr;
  const auto for_rows = is_long ? filter<true, false> : filter<false, false>;
  const auto for_helix = is_long ? filter<true, true> : filter<false, true>;
  launcher.run(kFiltering, job.kappa_lines != nullptr ? for_helix : for_rows, {blocks, 1, 1}, kRowThreads,
               job, is_long ? 0 : job.fft.values * int{sizeof(fft::Complex<float>)});
}

void launch_checksums(const Launcher& launcher, const ChecksumJob& job) {
  launcher.run(kFiltering, job.are_floats ? add_checksums<float> : add_checksums<std::uint16_t>,
               {job.rows.size(), job.views.size(), 1}, kThreads, job);
}

}  // namespace recon::gpu
