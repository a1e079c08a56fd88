#include "recon/artefacts/view_noise.hpp"

#include "recon/calibration/reduced_scan.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

class NoiseSource final : public ProjectionSource {
 public:
  NoiseSource(const Scan& scan, std::vector<Index> views) : scan_(scan), views_(std::move(views)) {
    const SourceInfo& images = scan.images().info();
    info_ = {.size = images.size,
             .views = std::ssize(views_),
             .slow = true,
             .sequential = images.sequential,
             .scratch_bytes = images.scratch_bytes + 4 * images.size.pixels() * kFloatBytes,
             .resident_bytes = images.resident_bytes};
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  void read(Index view, Range rows, std::span<std::byte> out) const override {
    const Index middle = std::clamp<Index>(views_[view], 1, scan_.geometry().view_count() - 2);
    const std::vector<float> before = scan_.line_integrals(middle - 1, rows);
    const std::vector<float> own = scan_.line_integrals(middle, rows);
    const std::vector<float> after = scan_.line_integrals(middle + 1, rows);
    const Index columns = info_.size.columns;
    // What is left of the sample must not add up from view to view.
    const float sign = std::popcount(static_cast<std::uint64_t>(view)) % 2 == 0 ? 1 : -1;
    std::vector<float> scales(columns);
    std::vector<float> scores(columns);
    for (Index first = 0; first < std::ssize(own); first += columns) {
      // The fewer photons a ray has, the more noise is to be expected.
      for (Index n = 0; n < columns; ++n) {
        const float around = (before[first + n] + after[first + n]) / 2;
        scales[n] = math::exp(std::clamp(around, 0.0F, 10.0F) / 2);
        scores[n] = (own[first + n] - around) / scales[n];
      }
      const float most = 3 * robust_deviation(scores);
      for (Index n = 0; n < columns; ++n)
        bytes_as<float>(out)[first + n] = sign * scales[n] * std::clamp(scores[n], -most, most);
    }
  }

 private:
  Scan scan_;
  std::vector<Index> views_;
  SourceInfo info_;
};

}  // namespace

NoiseScan noise_of(const Scan& scan) {
  // Such a difference has one and a half times a view's variance.
  constexpr double kVariance = 1.5;
  const std::vector<Index> views = sparse_views(scan, 64);
  Acquisition noise;
  noise.geometry = scan.with_views(views).geometry();
  noise.orbit = scan.orbit();
  noise.projections = std::make_shared<NoiseSource>(scan, views);
  noise.values = Values::line_integral;
  return {Scan(std::move(noise)), std::sqrt(static_cast<double>(views.size()) /
                                            static_cast<double>(scan.geometry().view_count()) / kVariance)};
}

}  // namespace recon
