#include "recon/projections/retouch.hpp"

namespace recon {
namespace {

SourceInfo retouched_info(SourceInfo info) {
  constexpr Index kImages = 10;
  info.scratch_bytes += info.view_bytes() + kImages * info.size.pixels() * kFloatBytes;
  info.type = PixelType::float32;
  info.counts = false;
  info.slow = true;
  return info;
}

bool leaves_as_they_are(const PixelCalibration& calibration) {
  const DetectorResponse response = calibration.host_response();
  return !response.intensities && response.maps.offset == nullptr && response.outlier_excess == 0 &&
         response.scatter == 0 && response.hardening_terms == 0 &&
         std::ranges::all_of(calibration.factors,
                             [](ViewFactors view) { return view.inverse_exposure == 1; });
}

class RetouchedSource final : public ProjectionSource {
 public:
  RetouchedSource(const Scan& scan, std::shared_ptr<const Retouch> retouch)
      : before_(scan),
        retouch_(std::move(retouch)),
        info_(retouched_info(scan.images().info())),
        follows_directly_(dynamic_cast<const RetouchedSource*>(&scan.images()) != nullptr &&
                          leaves_as_they_are(scan.calibration())),
        tallies_(info_.views),
        counted_(info_.views * info_.size.rows) {}

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] std::string name(Index view) const override { return before_.images().name(view); }

  void read(Index view, Range rows, std::span<std::byte> out) const override {
    const Index columns = info_.size.columns;
    const Range needed = retouch_->rows_needed(rows);
    std::vector<float> wider(needed == rows ? 0 : needed.size() * columns);
    const std::span<float> values = needed == rows ? bytes_as<float>(out) : wider;
    if (follows_directly_) {
      before_.images().read(view, needed, std::as_writable_bytes(values));
    } else {
      correct(view, rows, needed, values);
    }
    retouch_->apply(view, rows, values);
    if (needed != rows)
      std::copy_n(&values[(rows.begin - needed.begin) * columns], rows.size() * columns,
                  bytes_as<float>(out).begin());
  }

  [[nodiscard]] std::vector<ViewTally> tallies() const override {
    const std::vector<ViewTally> earlier = before_.images().tallies();
    const std::scoped_lock lock(mutex_);
    return earlier.empty() ? tallies_ : earlier;
  }

 private:
  /// Gives the line integrals of the needed rows, and counts the flaws in those that were asked for.
  void correct(Index view, Range rows, Range needed, std::span<float> values) const {
    const Index columns = info_.size.columns;
    LineIntegralReader reader(before_);
    reader.load(view, needed);
    std::vector<ViewTally> found;
    for (Index row = needed.begin; row < needed.end; ++row)
      found.push_back(reader.correct({row, row + 1}, &values[(row - needed.begin) * columns], columns));
    count(view, rows, std::span(found).subspan(rows.begin - needed.begin));
  }

  /// A row counts once, however often it is read.
  void count(Index view, Range rows, std::span<const ViewTally> found) const {
    const std::scoped_lock lock(mutex_);
    for (Index row = rows.begin; row < rows.end; ++row) {
      auto counted = counted_[view * info_.size.rows + row];
      if (!counted) tallies_[view] = tallies_[view] + found[row - rows.begin];
      counted = true;
    }
  }

  Scan before_;
  std::shared_ptr<const Retouch> retouch_;
  SourceInfo info_;
  bool follows_directly_;     // If set, the images are line integrals that another retouch has made.
  mutable std::mutex mutex_;  // It guards all below.
  mutable std::vector<ViewTally> tallies_;
  mutable std::vector<bool> counted_;
};

}  // namespace

Scan retouched(const Scan& scan, std::shared_ptr<const Retouch> retouch) {
  return scan.with_line_integrals(std::make_shared<RetouchedSource>(scan, std::move(retouch)));
}

void outline_retouch(ScanOutline& outline) {
  outline.images = retouched_info(outline.images);
  outline.kept_bytes += outline.images.views * (outline.images.size.rows / 8 + Index{sizeof(ViewTally)});
}

}  // namespace recon
