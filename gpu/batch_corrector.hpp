#pragma once

#include "gpu/kernels/filter.hpp"
#include "recon/projections/pixel_calibration.hpp"
#include "recon/projections/source.hpp"

namespace recon::gpu {

/// Turns batches of raw views into line integrals, and counts their flaws.
class BatchCorrector {
 public:
  /// The calibration and the stream must outlive it.
  BatchCorrector(const PixelCalibration& calibration, PixelType type, const Stream& stream);

  [[nodiscard]] PixelType type() const { return type_; }

  /// `raw` has `raw_rows` of each view, and `out` gets its `rows`. Flaws are counted in
  /// `counted_rows` of `counted_views`.
  void run(Range views, const void* raw, Range raw_rows, float* out, Range rows, Range counted_rows,
           Range counted_views) const;
  /// This waits for the stream.
  [[nodiscard]] std::vector<ViewTally> tallies() const { return tallies_.downloaded(*stream_); }

 private:
  const PixelCalibration* calibration_;
  PixelType type_;
  const Stream* stream_;
  Launcher launcher_;
  DetectorMaps<DeviceBuffer<float>> maps_;
  DeviceBuffer<ViewTally> tallies_;
};

}  // namespace recon::gpu
