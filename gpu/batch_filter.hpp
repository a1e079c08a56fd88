#pragma once

#include "gpu/kernels/filter.hpp"
#include "recon/projectors/device.hpp"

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
  /// Waits for the stream.
  [[nodiscard]] std::vector<ViewTally> tallies() const;

 private:
  void correct(const Slab& slab, Range views, const DeviceBatch& batch) const;
  void convolve(const RowChunk& chunk, Range views) const;
  [[nodiscard]] RowChunk whole_chunk(Range band) const;

  const FbpSpec* spec_;
  const PixelCalibration* calibration_;
  bool raw_is_float_;
  const Stream* stream_;
  Launcher launcher_;
  DetectorMaps<DeviceBuffer<float>> maps_;
  DeviceBuffer<float> spectrum_;
  DeviceBuffer<ViewTally> tallies_;
  DeviceBuffer<float> corrected_;
  DeviceBuffer<float> rows_;
  FftPlan forward_;
  FftPlan inverse_;
  DeviceBuffer<std::byte> fft_work_;
};

}  // namespace recon::gpu
