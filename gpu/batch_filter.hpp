#pragma once

#include "gpu/batch_retrieval.hpp"

namespace recon::gpu {

/// This is a raw batch in device memory, laid out as in a Staging.
struct DeviceBatch {
  DeviceBuffer<std::byte> pixels;
  DeviceBuffer<float> column_weights;
};

/// Corrects, weights and filters batches of views, all on one stream.
class BatchFilter {
 public:
  BatchFilter(const BackprojectorJob& work, const Stream& stream);

  static Index device_bytes(const FbpSpec& spec, const BufferShape& shape);

  /// `store` begins at the first of `views`.
  void run(const Slab& slab, Range views, const DeviceBatch& batch, const FilteredViews& store) const;
  void poison(std::uint8_t byte) const;
  /// These two wait for the stream.
  [[nodiscard]] std::vector<ViewTally> tallies() const {
    return retrieval_ ? retrieval_->tallies() : corrector_.tallies();
  }
  [[nodiscard]] Checksums checksums() const { return {checksums_.downloaded(*stream_), {}}; }

 private:
  void store_mapped(Range views, const FilteredViews& lines, const FilteredViews& store) const;
  void add_checksums(const RowBand& band, Range views, Range counted, const void* raw,
                     const FilteredViews& lines) const;

  const FbpSpec* spec_;
  const Stream* stream_;
  Launcher launcher_;
  std::unique_ptr<BatchRetrieval> retrieval_;
  BatchCorrector corrector_;
  DeviceBuffer<float> spectrum_;
  DeviceBuffer<float> corrected_;
  DeviceBuffer<float> upright_;
  DeviceBuffer<float> lines_;
  DeviceBuffer<KappaLine> kappa_lines_;
  DeviceBuffer<WindowPixel> window_;
  DeviceBuffer<float> per_radian_;
  DeviceBuffer<float> long_rows_;
  DeviceBuffer<RowChecksum> checksums_;
  DeviceFft fft_;
};

}  // namespace recon::gpu
