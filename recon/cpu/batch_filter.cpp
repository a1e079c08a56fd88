#include "recon/cpu/batch_filter.hpp"

#include <atomic>

#include "recon/projections/row_correction.hpp"

namespace recon::cpu {

BatchFilter::BatchFilter(const BackprojectorJob& work, SimdLevel level, const Threads& threads)
    : work_(&work),
      level_(level),
      threads_(&threads),
      corrected_(CommonSizes(*work.spec, work.shape).batch_corrected),
      upright_(CommonSizes(*work.spec, work.shape).batch_upright),
      lines_(CommonSizes(*work.spec, work.shape).batch_lines),
      tallies_(work.spec->views()) {
  for (int worker = 0; worker < work.threads; ++worker) filters_.emplace_back(*work.spec, level);
  if (work.poison) checksums_.rows.resize(work.spec->checksum_count());
}

void BatchFilter::poison() const {
  for (const Buffer<float>* buffer : {&corrected_, &upright_, &lines_}) buffer->poison(work_->poison);
}

void BatchFilter::for_each_piece(Range views, Range rows,
                                 const std::function<void(Index, Range)>& task) const {
  const Index pieces = ceil_div(rows.size(), RowFilter::kRows);
  threads_->for_each(views.size() * pieces, [&](Index item) {
    throw_if_stopped(work_->stop);
    task(views.begin + item / pieces,
         rows.piece(rows.begin + item % pieces * RowFilter::kRows, RowFilter::kRows));
  });
}

template <class Value>
void BatchFilter::add_checksum(RowStage stage, Index view, Index row, std::span<Value> values) {
  if (checksums_.rows.empty()) return;
  unsigned long long sum = 0;
  for (unsigned column = 0; column < values.size(); ++column)
    sum += checksum_term(values[column], column, static_cast<unsigned>(view));
  RowChecksum& checksum = checksums_.rows[checksum_index(row, stage)];
  std::atomic_ref(checksum.sum) += sum;
  ++std::atomic_ref(checksum.visits);
}

void BatchFilter::correct(const Slab& slab, Range counted_views, const Staging& staged,
                          const Images& corrected) {
  const PixelCalibration& calibration = *work_->calibration;
  const DetectorResponse detector = calibration.host_response();
  const auto columns = static_cast<std::size_t>(detector.columns);
  const Range raw_rows = slab.band.raw;
  for_each_piece(corrected.views, corrected.rows, [&](Index view, Range rows) {
    with_pixel_type(work_->shape.pixel_type, [&]<class Pixel>(Pixel) {
      const Pixel* pixels =
          &bytes_as<Pixel>(staged.pixels)[(view - corrected.views.begin) * raw_rows.size() * columns];
      const RawRows<Pixel> raw{pixels, static_cast<int>(raw_rows.begin), calibration.factors[view]};
      ViewTally found;
      for (Index row = rows.begin; row < rows.end; ++row) {
        float* out = corrected.row(view, row);
        const ViewTally in_row = correct_row(detector, raw, static_cast<int>(row), out, level_);
        if (!counted_views.contains(view)) continue;
        if (slab.new_rows.contains(row)) found = found + in_row;
        add_checksum(RowStage::read, view, row,
                     std::span(pixels + (row - raw_rows.begin) * columns, columns));
        add_checksum(RowStage::corrected, view, row, std::span(out, columns));
      }
      const std::scoped_lock lock(tally_mutex_);
      tallies_[view] = tallies_[view] + found;
    });
  });
}

void BatchFilter::resample(const Images& corrected, const Images& upright) const {
  const auto columns = static_cast<int>(upright.size.columns);
  for_each_piece(upright.views, upright.rows, [&](Index view, Range rows) {
    const UprightView geometry = work_->spec->upright.views()[view];
    const CorrectedRows image = corrected[view];
    for (Index row = rows.begin; row < rows.end; ++row) {
      float* out = upright.row(view, row);
      for (int u = 0; u < columns; ++u)
        out[u] = padded_value(geometry, image, u, static_cast<int>(row), columns);
    }
  });
}

void BatchFilter::run(const Slab& slab, Range views, const Staging& staged, const FilteredStore& store) {
  const FbpSpec& spec = *work_->spec;
  const RowBand& band = slab.band;
  const Range read = spec.with_neighbours(views);
  const Range counted_views = intersection(views, slab.new_views);
  const Index columns = spec.upright.size().columns;
  const Images corrected{corrected_.all().data(), read, band.corrected, spec.detector};
  const Images upright{upright_.all().data(), read, band.upright, spec.upright.size()};
  const Images lines{lines_.all().data(), views, band.lines, {columns, spec.line_count()}};

  correct(slab, counted_views, staged, corrected);
  if (spec.helix) resample(corrected, upright);
  for_each_piece(views, band.lines, [&](Index view, Range rows) {
    const float* weights = &staged.column_weights[(view - read.begin) * columns];
    RowFilter& filter = filters_[Threads::worker()];
    if (spec.helix) {
      const Range three = spec.with_neighbours({view, view + 1});
      filter.filter_kappa_lines(
          view, rows,
          {upright[three.begin], upright[view], upright[three.end - 1], spec.helix->per_radian[view]},
          weights);
    } else {
      filter.filter_rows(view, rows, corrected[view], weights);
    }
    if (spec.stores_lines()) filter.save(view, rows, store);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const std::span<const float> line = filter.line(row - rows.begin);
      if (!spec.stores_lines()) std::ranges::copy(line, lines.row(view, row));
      if (counted_views.contains(view)) add_checksum(RowStage::filtered, view, row, line);
    }
  });
  if (spec.stores_lines()) return;
  for_each_piece(views, band.stored, [&](Index view, Range rows) {
    filters_[Threads::worker()].save_mapped(view, rows, lines[view], store);
  });
}

}  // namespace recon::cpu
