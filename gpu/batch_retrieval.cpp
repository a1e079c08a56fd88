#include "gpu/batch_retrieval.hpp"

#include "gpu/kernels/phase.hpp"
#include "recon/projections/scan.hpp"

namespace recon::gpu {
namespace {

DeviceBuffer<float> pivots_on_device(const PhaseTables& tables, const Stream& stream) {
  std::vector<float> all;
  for (const auto& row : tables.inverse_pivots) all.insert(all.end(), row->begin(), row->end());
  DeviceBuffer<float> copy = copy_of(all.data(), std::ssize(all), stream);
  stream.synchronize();
  return copy;
}

}  // namespace

BatchRetrieval::BatchRetrieval(const PhaseRetrieval& retrieval, const BufferShape& shape,
                               const Stream& stream)
    : tables_(&retrieval.tables),
      launcher_(stream),
      corrector_(retrieval.before.calibration(), shape.pixel_type, stream),
      fft_(tables_->fft, stream),
      mirrored_columns_(
          copy_of(tables_->mirrored_columns.data(), std::ssize(tables_->mirrored_columns), stream)),
      inverse_pivots_(pivots_on_device(*tables_, stream)),
      integrals_(shape.batch_views * tables_->shape.size.pixels()),
      spectra_(shape.batch_views * tables_->shape.size.rows * tables_->shape.part_pitch) {
  preload_phase_kernels();
}

Index BatchRetrieval::device_bytes(const PhaseShape& phase, Index batch_views, Index views) {
  return phase.table_bytes() + views * Index{sizeof(ViewTally)} +
         batch_views * phase.size.rows * (phase.size.columns + 2 * phase.part_pitch) * kFloatBytes;
}

const float* BatchRetrieval::run(Range views, const void* raw, Range rows) const {
  const PhaseShape& shape = tables_->shape;
  const Range all{0, shape.size.rows};
  corrector_.run(views, raw, all, integrals_.get(), all, all, views);
  launch_phase(launcher_,
               {integrals_.get(), spectra_.get(), static_cast<int>(shape.size.columns),
                static_cast<int>(shape.size.rows), rows, fft_.tables(), mirrored_columns_.get(),
                inverse_pivots_.get(), static_cast<int>(shape.part_pitch), tables_->row_coupling},
               views.size());
  return integrals_.get();
}

void BatchRetrieval::poison(std::uint8_t byte, const Stream& stream) const {
  integrals_.fill(byte, stream);
  spectra_.fill(byte, stream);
}

}  // namespace recon::gpu
