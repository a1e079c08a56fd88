#include "gpu/batch_filter.hpp"

namespace recon::gpu {
namespace {

/// So many long rows are filtered at once.
constexpr Index kLongRows = 256;

Index long_row_floats(const FbpSpec& spec) {
  return spec.fft_length() > kLongestSharedRow ? kLongRows * spec.fft_length() : 0;
}

template <class Value>
DeviceBuffer<Value> helix_table(const FbpSpec& spec, std::vector<Value> KappaWindow::* table,
                                const Stream& stream) {
  if (!spec.helix) return DeviceBuffer<Value>(0);
  const std::vector<Value>& values = *spec.helix.*table;
  return copy_of(values.data(), std::ssize(values), stream);
}

/// Describes a buffer that has these rows of each view, with no gaps.
FilteredViews packed(const DeviceBuffer<float>& buffer, Range rows, Index columns) {
  return {buffer.get(), rows.size() * columns, static_cast<int>(columns), static_cast<int>(rows.begin),
          static_cast<int>(rows.size())};
}

/// The whole images have `rows` rows, and the first `skipped` of them are left out.
BatchImages images_in(const FilteredViews& views, Index rows, Index skipped = 0) {
  return {{views.cells + skipped * views.view_stride, views.pitch, views.first_row, static_cast<int>(rows)},
          views.view_stride};
}

}  // namespace

Index BatchFilter::device_bytes(const FbpSpec& spec, const BufferShape& shape) {
  const Index floats =
      CommonSizes(spec, shape).filtering_floats() + long_row_floats(spec) + std::ssize(spec.spectrum);
  const Index helix = spec.helix ? spec.helix->table_bytes() + spec.views() * kFloatBytes : 0;
  const Index retrieval =
      shape.retrieval ? BatchRetrieval::device_bytes(*shape.retrieval, shape.batch_views, spec.views()) : 0;
  return retrieval + helix + shape.map_bytes + floats * kFloatBytes + spec.fft.bytes() +
         spec.views() * Index{sizeof(ViewTally)} + spec.checksum_count() * Index{sizeof(RowChecksum)};
}

BatchFilter::BatchFilter(const BackprojectorJob& work, const Stream& stream)
    : spec_(work.spec),
      stream_(&stream),
      launcher_(stream),
      retrieval_(work.retrieval != nullptr
                     ? std::make_unique<BatchRetrieval>(*work.retrieval, work.shape, stream)
                     : nullptr),
      corrector_(*work.calibration, retrieval_ ? PixelType::float32 : work.shape.pixel_type, stream),
      spectrum_(copy_of(spec_->spectrum.data(), std::ssize(spec_->spectrum), stream)),
      corrected_(CommonSizes(*spec_, work.shape).batch_corrected),
      upright_(CommonSizes(*spec_, work.shape).batch_upright),
      lines_(CommonSizes(*spec_, work.shape).batch_lines),
      kappa_lines_(helix_table(*spec_, &KappaWindow::lines, stream)),
      window_(helix_table(*spec_, &KappaWindow::pixels, stream)),
      per_radian_(helix_table(*spec_, &KappaWindow::per_radian, stream)),
      long_rows_(long_row_floats(*spec_)),
      checksums_(work.poison ? spec_->checksum_count() : 0),
      fft_(spec_->fft, stream) {
  preload_filter_kernels();
  checksums_.fill(0, stream);
  stream.synchronize();
}

void BatchFilter::run(const Slab& slab, Range views, const DeviceBatch& batch,
                      const FilteredViews& store) const {
  const RowBand& band = slab.band;
  const Range read = spec_->with_neighbours(views);
  const Range counted = intersection(views, slab.new_views);
  const void* raw = batch.pixels.get();
  if (retrieval_) raw = retrieval_->run(read, raw, band.raw);
  corrector_.run(read, raw, band.raw, corrected_.get(), band.corrected, slab.new_rows, counted);

  const Index columns = spec_->upright.size().columns;
  const Index before = views.begin - read.begin;
  const FilteredViews corrected = packed(corrected_, band.corrected, spec_->detector.columns);
  const FilteredViews lines = spec_->stores_lines() ? store : packed(lines_, band.lines, columns);
  FilterJob job{.images = images_in(corrected, spec_->detector.rows),
                .column_weights = batch.column_weights.get() + before * columns,
                .spectrum = spectrum_.get(),
                .fft = fft_.tables(),
                .store = lines,
                .columns = static_cast<int>(columns),
                .rows = static_cast<int>(views.size() * band.lines.size()),
                .long_rows = long_rows_.get(),
                .views = {},
                .with_neighbours = {-before, read.end - views.begin}};
  if (spec_->helix) {
    ResampleJob upright{job.images, packed(upright_, band.upright, columns), {}};
    std::copy_n(spec_->upright.views().begin() + read.begin, read.size(), upright.views.begin());
    launch_resample(launcher_, upright, read.size());
    job.images = images_in(upright.upright, spec_->upright.size().rows, before);
    job.kappa_lines = kappa_lines_.get();
    job.per_radian = per_radian_.get() + views.begin;
  }
  std::copy_n(spec_->upright.views().begin() + views.begin, views.size(), job.views.begin());
  launch_filter(launcher_, job, job.long_rows != nullptr ? kLongRows : job.rows);
  if (!spec_->stores_lines()) store_mapped(views, lines, store);
  if (checksums_.get() != nullptr && !counted.empty()) add_checksums(band, views, counted, raw, lines);
}

void BatchFilter::store_mapped(Range views, const FilteredViews& lines, const FilteredViews& store) const {
  StoreJob job{images_in(lines, spec_->line_count()),
               spec_->line_map(window_.get()),
               store,
               spec_->stored.frame().columns,
               {}};
  if (job.map.warps)
    std::copy_n(spec_->stored.warps().begin() + views.begin, views.size(), job.warps.begin());
  launch_store(launcher_, job, views.size());
}

void BatchFilter::add_checksums(const RowBand& band, Range views, Range counted, const void* raw,
                                const FilteredViews& lines) const {
  const Index columns = spec_->detector.columns;
  const Index first = counted.begin - spec_->with_neighbours(views).begin;
  const Index skipped = (first * band.raw.size() + band.corrected.begin - band.raw.begin) * columns *
                        pixel_bytes(corrector_.type());
  launch_checksums(launcher_, {static_cast<const std::byte*>(raw) + skipped,
                               corrector_.type() == PixelType::float32, band.raw.size() * columns, columns,
                               columns, band.corrected, counted, RowStage::read, checksums_.get()});
  const Index image = band.corrected.size() * columns;
  launch_checksums(launcher_, {corrected_.get() + first * image, true, image, columns, columns,
                               band.corrected, counted, RowStage::corrected, checksums_.get()});
  launch_checksums(launcher_, {lines.cells + (counted.begin - views.begin) * lines.view_stride, true,
                               lines.view_stride, lines.pitch, spec_->upright.size().columns, band.lines,
                               counted, RowStage::filtered, checksums_.get()});
}

void BatchFilter::poison(std::uint8_t byte) const {
  for (const DeviceBuffer<float>* buffer : {&corrected_, &upright_, &lines_}) buffer->fill(byte, *stream_);
  long_rows_.fill(byte, *stream_);
  if (retrieval_) retrieval_->poison(byte, *stream_);
}

}  // namespace recon::gpu
