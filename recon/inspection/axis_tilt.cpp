#include "recon/inspection/axis_tilt.hpp"

#include "recon/calibration/axis/opposite_rays.hpp"
#include "recon/geometry/axis_change.hpp"

namespace recon {
namespace {

/// A band may lie this many columns from the line through the others, and from where a trial puts it.
constexpr double kBandTolerance = 3;
constexpr int kMostTiltTrials = 3;
/// The bands must show at least this share of a change in the tilt.
constexpr double kLeastResponse = 0.08;
constexpr double kGreatestTiltDeg = 8;

}  // namespace

TiltSearch::TiltSearch(const Scan& scan, Index band_rows, bool reversed, std::vector<Offset> offsets)
    : scan_(&scan), band_rows_(band_rows), reversed_(reversed), offsets_(std::move(offsets)) {
  const auto pitch = mean_distances(scan.geometry(), scan.orbit()).pixel_mm;
  row_in_columns_ = pitch[1] / pitch[0];
}

double TiltSearch::end_shift(double tilt_deg) const {
  return std::abs(radians(tilt_deg)) * row_in_columns_ * static_cast<double>(scan_->geometry().size.rows) / 2;
}

std::optional<Measured> TiltSearch::lean_of(const std::vector<Offset>& offsets) const {
  if (offsets.size() < 3) return std::nullopt;
  const OffsetLine line = fit_line(offsets, true, kBandTolerance);
  double lever = 0;
  for (const Offset& offset : offsets) lever += std::pow(offset.height_px - line.middle_height_px, 2);
  const double deviation = line.deviation * std::sqrt(static_cast<double>(offsets.size()) / lever);
  return Measured{degrees(std::atan(line.slope / row_in_columns_)), degrees(deviation / row_in_columns_)};
}

std::optional<Measured> TiltSearch::lean_left_by(double tilt_deg, const Context& context) const {
  Geometry geometry = scan_->geometry();
  Orbit orbit = scan_->orbit();
  change_axis(geometry, orbit, {fit_line(offsets_, true, kBandTolerance).at_source, tilt_deg});
  const Scan trial = scan_->with(std::move(geometry), orbit).with(scan_->calibration());
  std::vector<Offset> left;
  for (const Offset& band : offsets_) {
    const Sinogram sinogram = read_sinogram(trial, {band.height_px, band_rows_}, context);
    if (const auto found = match_one_way(sinogram, reversed_, kBandTolerance, context))
      left.push_back({found->columns, found->deviation, band.height_px});
  }
  return lean_of(left);
}

bool TiltSearch::moves_the_ends_by(double columns) const {
  const std::optional<Measured> lean = lean_of(offsets_);
  return lean && std::abs(lean->value) > 2.5 * lean->deviation && end_shift(lean->value) > columns;
}

std::optional<Measured> TiltSearch::measure(const Context& context) const {
  if (!moves_the_ends_by(0.1)) return std::nullopt;
  const Measured first = lean_of(offsets_).value_or(Measured{});
  Measured tilt = first;
  for (int trial = 0; trial < kMostTiltTrials; ++trial) {
    const std::optional<Measured> left = lean_left_by(tilt.value, context);
    if (!left) return std::nullopt;
    const double response = std::min(1 - left->value / first.value, 1.0) * first.value / tilt.value;
    const double step = left->value / std::max(response, 2 * kLeastResponse);
    if (trial > 0 && response < kLeastResponse) return std::nullopt;
    tilt = {tilt.value + step, left->deviation / std::max(response, kLeastResponse)};
    if (std::abs(tilt.value) > kGreatestTiltDeg) return std::nullopt;
    if (end_shift(step) < 0.2) break;
  }
  return tilt;
}

}  // namespace recon
