#include "recon/calibration/excerpt.hpp"

#include "recon/core/threads.hpp"
#include "recon/corrections/full_survey.hpp"
#include "recon/cpu/cpu_backend.hpp"
#include "recon/pipeline/pipeline.hpp"
#include "recon/projections/line_integrals.hpp"

namespace recon {
namespace {

/// What making a slice takes at least, and what each thread after the first adds.
constexpr Index kSliceBytes = 5 * kMiB;
constexpr Index kSliceThreadBytes = kMiB / 2;

class HeldIntegrals final : public ProjectionSource {
 public:
  HeldIntegrals(ImageSize size, Index views) : info_{.size = size, .views = views}, images_(views) {}

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override {
    const auto values = bytes_as<float>(out);
    std::copy_n(&images_[view][rows.begin * info_.size.columns], values.size(), values.begin());
  }
  void hold(Index view, std::vector<float> image) { images_[view] = std::move(image); }

 private:
  SourceInfo info_;
  std::vector<std::vector<float>> images_;
};

ImageSize block_for(ImageSize size, ImageSize most) {
  return {ceil_div(size.columns, most.columns), ceil_div(size.rows, most.rows)};
}

Acquisition reduced(Acquisition scan, ExcerptLimits limits) {
  // A whole stride keeps even steps even.
  const Index count = scan.geometry.view_count();
  scan.keep_views(spread_indices(count, ceil_div(count, ceil_div(count, limits.views))));
  if (const ImageSize block = block_for(scan.geometry.size, limits.size); block.pixels() > 1) scan.bin(block);
  Corrections kept;
  kept.drift = scan.corrections.drift;
  kept.scatter = scan.corrections.scatter;
  scan.corrections = kept;
  return scan;
}

Index held_bytes(const Acquisition& small) {
  return small.geometry.view_count() * small.geometry.size.pixels() * kFloatBytes +
         survey_bytes(small, 1).kept + small.projections->info().resident_bytes;
}

Index own_bytes(const Acquisition& small) { return small.geometry.size.pixels() * kFloatBytes; }

}  // namespace

Excerpt read_excerpt(Acquisition scan, ExcerptLimits limits, const Means& means) {
  Excerpt excerpt{{}, {}, block_for(scan.geometry.size, limits.size)};
  scan = reduced(std::move(scan), limits);
  const SourceInfo& info = scan.projections->info();
  const Means spare{means.threads, means.bytes - held_bytes(scan), means.stop};
  const Survey surveyed = survey(scan, spare);
  const auto held = std::make_shared<HeldIntegrals>(info.size, info.views);
  Threads(spare.readers(info, own_bytes(scan))).for_each(info.views, [&](Index view) {
    throw_if_stopped(means.stop);
    held->hold(view, read_line_integrals(*scan.projections, surveyed, view, {0, info.size.rows}));
  });
  excerpt.scan.geometry = std::move(scan.geometry);
  excerpt.scan.orbit = scan.orbit;
  excerpt.scan.projections = held;
  excerpt.scan.values = Values::line_integral;
  excerpt.survey = survey_detector(excerpt.scan);
  return excerpt;
}

Index excerpt_bytes(const Acquisition& scan, ExcerptLimits limits) {
  const Acquisition small = reduced(scan, limits);
  return held_bytes(small) +
         std::max({survey_bytes(small, 1).least, small.projections->info().scratch_bytes + own_bytes(small),
                   kSliceBytes});
}

std::vector<float> excerpt_slice(const Excerpt& excerpt, double height_px, Index side, const Means& means) {
  const Acquisition& scan = excerpt.scan;
  const ScanDistances distances = mean_distances(scan.geometry, scan.orbit);
  const double row_mm = distances.pixel_mm[1] * distances.source_to_axis_mm / distances.source_to_detector_mm;
  const Vec3 center = scan.orbit.center + height_px * row_mm * scan.orbit.axis;
  const VolumeRequest slice{{{side, side, 1}}, {}, {{center.x, center.y, center.z}}, false};
  const FdkSetup setup = set_up_fdk(scan.geometry, scan.orbit, slice, {Filter::hann, true});
  const auto threads = static_cast<int>(
      std::clamp<Index>(1 + (means.bytes - kSliceBytes) / kSliceThreadBytes, 1, means.threads));
  return reconstruct_in_memory(scan, excerpt.survey, setup, *make_cpu_backend(),
                               {.host = {means.bytes, true}, .device = {}, .threads = threads}, means.stop);
}

std::array<double, 2> row_heights_px(const Acquisition& scan) {
  const ScanGeometry& geometry = scan.geometry;
  const double level = geometry.locate(geometry.views.front(), scan.orbit.center)[1];
  return {level, level - static_cast<double>(geometry.size.rows - 1)};
}

std::array<double, 2> column_reach_px(const Acquisition& scan) {
  const ScanGeometry& geometry = scan.geometry;
  const double left = geometry.locate(geometry.views.front(), scan.orbit.center)[0] + 0.5;
  const double right = static_cast<double>(geometry.size.columns) - left;
  return {std::min(left, right), std::max(left, right)};
}

}  // namespace recon
