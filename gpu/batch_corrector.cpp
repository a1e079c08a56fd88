#include "gpu/batch_corrector.hpp"

#include "gpu/device_tables.hpp"

namespace recon::gpu {

BatchCorrector::BatchCorrector(const PixelCalibration& calibration, PixelType type, const Stream& stream)
    : calibration_(&calibration),
      type_(type),
      stream_(&stream),
      launcher_(stream),
      maps_(calibration.maps.transformed([&](const SharedMap& shared) {
        return shared ? copy_of(shared->data(), std::ssize(*shared), stream) : DeviceBuffer<float>(0);
      })),
      tallies_(std::ssize(calibration.factors)) {
  tallies_.fill(0, stream);
}

void BatchCorrector::run(Range views, const void* raw, Range raw_rows, float* out, Range rows,
                         Range counted_rows, Range counted_views) const {
  CorrectJob job{.detector = calibration_->response,
                 .raw = raw,
                 .raw_is_float = type_ == PixelType::float32,
                 .raw_rows = raw_rows,
                 .corrected = out,
                 .rows = rows,
                 .counted_rows = counted_rows,
                 .counted_views = {counted_views.begin - views.begin, counted_views.end - views.begin},
                 .tallies = tallies_.get() + views.begin,
                 .factors = {}};
  job.detector.maps =
      maps_.transformed([](const DeviceBuffer<float>& map) -> const float* { return map.get(); });
  std::copy_n(calibration_->factors.begin() + views.begin, views.size(), job.factors.begin());
  launch_correct(launcher_, job, views.size());
}

}  // namespace recon::gpu
