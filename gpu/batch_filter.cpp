#include "gpu/batch_filter.hpp"

namespace recon::gpu {
namespace {

/// cuFFT gives one and the same row different bits in plans of different row counts. So the count follows
/// from the row length alone, and the last call of a batch is padded. A buffer of 8 MiB stays in the L2 cache
/// between the steps.
Index plan_rows(const FbpSpec& spec) {
  return std::min<Index>(8 * kMiB / (spec.fft_length() * kFloatBytes), 2048);
}

Index row_buffer_floats(const FbpSpec& spec) { return plan_rows(spec) * (spec.fft_length() + 2); }

}  // namespace

Index BatchFilter::device_bytes(const FbpSpec& spec, const BufferShape& shape) {
  // cuFFT's work area is at most as large as the data, for the lengths in use.
  const Index floats =
      CommonSizes(spec, shape).batch_corrected + 2 * row_buffer_floats(spec) + std::ssize(spec.spectrum);
  return shape.map_bytes + floats * kFloatBytes + spec.views() * Index{sizeof(ViewTally)};
}

BatchFilter::BatchFilter(const BackprojectorJob& work, const Stream& stream)
    : spec_(work.spec),
      calibration_(work.calibration),
      raw_is_float_(work.shape.pixel_type == PixelType::float32),
      stream_(&stream),
      launcher_(stream),
      maps_(calibration_->maps.transformed([&](const SharedMap& shared) {
        const std::span<const float> map = shared ? *shared : std::span<const float>();
        DeviceBuffer<float> copy(std::ssize(map));
        copy.upload(map, stream);
        return copy;
      })),
      spectrum_(std::ssize(spec_->spectrum)),
      tallies_(spec_->views()),
      corrected_(CommonSizes(*spec_, work.shape).batch_corrected),
      rows_(row_buffer_floats(*spec_)),
      forward_(CUFFT_R2C, spec_->fft_length(), plan_rows(*spec_), stream),
      inverse_(CUFFT_C2R, spec_->fft_length(), plan_rows(*spec_), stream),
      fft_work_(std::max<Index>({forward_.work_bytes(), inverse_.work_bytes(), 1})) {
  RECON_CHECK(kStartup, cufftSetWorkArea(forward_.get(), fft_work_.get()));
  RECON_CHECK(kStartup, cufftSetWorkArea(inverse_.get(), fft_work_.get()));
  preload_filter_kernels();
  spectrum_.upload(spec_->spectrum, stream);
  tallies_.fill(0, stream);
  rows_.fill(0, stream);
  // This makes cuFFT load its kernels during start-up. All rows count as those of the first view.
  convolve(whole_chunk({0, plan_rows(*spec_)}), {0, 1});
  stream.synchronize();
}

void BatchFilter::run(const Slab& slab, Range views, const DeviceBatch& batch,
                      const FilteredViews& store) const {
  correct(slab, views, batch);

  const RowBand& band = slab.band;
  const ImageSize detector = spec_->detector;
  PrepareJob job{.chunk = whole_chunk(band.filtered),
                 .first_image = {corrected_.get(), static_cast<int>(detector.columns),
                                 static_cast<int>(band.corrected.begin), static_cast<int>(detector.rows)},
                 .image_stride = band.corrected.size() * detector.columns,
                 .column_weights = batch.column_weights.get(),
                 .views = {}};
  std::copy_n(spec_->upright.views().begin() + views.begin, views.size(), job.views.begin());

  const auto rows = static_cast<int>(views.size() * band.filtered.size());
  for (RowChunk& chunk = job.chunk; chunk.first < rows; chunk.first += chunk.capacity) {
    chunk.count = std::min(chunk.capacity, rows - chunk.first);
    launch_prepare(launcher_, job);
    convolve(chunk, views);
    launch_store(launcher_, chunk, store);
  }
}

void BatchFilter::correct(const Slab& slab, Range views, const DeviceBatch& batch) const {
  CorrectJob job{.detector = calibration_->response,
                 .raw = batch.pixels.get(),
                 .raw_is_float = raw_is_float_,
                 .raw_rows = slab.band.raw,
                 .corrected = corrected_.get(),
                 .rows = slab.band.corrected,
                 .counted_rows = slab.new_rows,
                 .tallies = tallies_.get() + views.begin,
                 .factors = {}};
  job.detector.maps =
      maps_.transformed([](const DeviceBuffer<float>& map) -> const float* { return map.get(); });
  std::copy_n(calibration_->factors.begin() + views.begin, views.size(), job.factors.begin());
  launch_correct(launcher_, job, views.size());
}

void BatchFilter::convolve(const RowChunk& chunk, Range views) const {
  RampJob ramp{chunk, spectrum_.get(), {}};
  for (Index n = 0; n < views.size(); ++n)
    ramp.voxel_shadows[n] = spec_->upright.views()[views.begin + n].voxel_shadow;
  auto* transformed = reinterpret_cast<cufftComplex*>(chunk.buffer);
  RECON_CHECK(kFiltering, cufftExecR2C(forward_.get(), chunk.buffer, transformed));
  launch_apply_ramp(launcher_, ramp);
  RECON_CHECK(kFiltering, cufftExecC2R(inverse_.get(), transformed, chunk.buffer));
}

RowChunk BatchFilter::whole_chunk(Range band) const {
  const auto capacity = static_cast<int>(plan_rows(*spec_));
  return {.buffer = rows_.get(),
          .length = static_cast<int>(spec_->fft_length()),
          .capacity = capacity,
          .first = 0,
          .count = capacity,
          .columns = static_cast<int>(spec_->upright.size().columns),
          .band_first_row = static_cast<int>(band.begin),
          .band_rows = static_cast<int>(band.size())};
}

void BatchFilter::poison(std::uint8_t byte) const {
  corrected_.fill(byte, *stream_);
  rows_.fill(byte, *stream_);
  fft_work_.fill(byte, *stream_);
}

std::vector<ViewTally> BatchFilter::tallies() const {
  std::vector<ViewTally> counts(spec_->views());
  tallies_.download(0, counts, *stream_);
  stream_->synchronize();
  return counts;
}

}  // namespace recon::gpu
