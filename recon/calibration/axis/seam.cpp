#include "recon/calibration/axis/seam.hpp"

#include "recon/analytic/coverage.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/calibration/axis/offset.hpp"
#include "recon/calibration/axis/sinogram.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/smoothing.hpp"
#include "recon/core/math.hpp"
#include "recon/geometry/axis_change.hpp"

namespace recon {
namespace {

constexpr ImageSize kSeamSize{2048, 96};
constexpr Index kSeamBands = 21;
constexpr double kLeastSeamMatch = 0.6;

struct Seam {
  std::vector<Index> views;     // The first half are from the scan's beginning, and the others from its end.
  std::vector<double> weights;  // These carry each half on, in a straight line, to the middle of the seam.
  double step = 0;
};

std::optional<Seam> find_seam(const Scan& scan) {
  const std::vector<double> angles = source_angles(scan.geometry(), scan.orbit());
  const Coverage coverage = find_coverage(angles, kPi / 2);
  if (coverage.openings.size() != 1 || angles.size() < 24) return std::nullopt;
  const ScanDistances distances = mean_distances(scan.geometry(), scan.orbit());
  const auto columns = static_cast<double>(scan.geometry().size.columns);
  const Arc opening = coverage.openings.front();
  const double half_fan = columns * distances.pixel_mm[0] / (2 * distances.source_to_detector_mm);
  const double overlap = (kPi - opening.length) / coverage.step;
  if (half_fan > coverage.step || overlap < -2.5 || overlap > 10) return std::nullopt;

  // More views have less noise, as long as the sample's rim moves by only a few columns over them.
  const Index count = std::clamp<Index>(std::lround(5 / (coverage.step * columns / 2)), 2, 4);
  Seam seam{{}, {}, coverage.step};
  for (const double side : {kPi / 2, -kPi / 2}) {
    const double middle = opening.start + opening.length / 2 + side;
    const auto from_middle = [&](Index view) {
      return std::remainder(angles[view] - middle, 2 * kPi) / seam.step;
    };
    std::vector<Index> views = spread_indices(std::ssize(angles), std::ssize(angles));
    std::ranges::stable_sort(views, {}, [&](Index view) { return std::abs(from_middle(view)); });
    views.resize(count);
    double mean = 0;
    for (const Index view : views) mean += from_middle(view) / static_cast<double>(count);
    double spread = 0;
    for (const Index view : views) spread += math::pow(from_middle(view) - mean, 2);
    for (const Index view : views) {
      seam.views.push_back(view);
      seam.weights.push_back(1 / static_cast<double>(count) -
                             (spread > 0.1 ? mean * (from_middle(view) - mean) / spread : 0));
    }
  }
  return seam;
}

/// Holds one band's slopes at both ends of the scan, which shading and drift do not affect.
class SeamBand {
 public:
  SeamBand(const Acquisition& ends, const Seam& seam, Band band, const Context& context) {
    const Sinogram sinogram = read_sinogram(Scan(ends), band, context);
    sigma_ = std::max(1.3, seam.step * static_cast<double>(sinogram.columns) / 2);
    const std::vector<float> values = smoothed_rows(sinogram.values, sinogram.columns, sigma_);
    first_ = std::lround(sinogram.left + 2 * sigma_ + 1);
    const Index last = std::lround(sinogram.right - 2 * sigma_ - 1);
    for (auto& slopes : slopes_) slopes.resize(std::max<Index>(last - first_ + 1, 0));
    for (Index view = 0; view < std::ssize(seam.views); ++view) {
      const double whole = std::floor(sinogram.axis[view]);
      std::vector<double>& slopes = slopes_[2 * view / std::ssize(seam.views)];
      for (Index n = 0; n < std::ssize(slopes); ++n) {
        const float* at = &values[view * sinogram.columns + std::lround(whole) + first_ + n];
        slopes[n] +=
            seam.weights[view] * std::lerp(at[1] - at[-1], at[2] - at[0], sinogram.axis[view] - whole);
      }
    }
  }

  /// Gives 1 minus the correlation for the geometry's own axis, and for half a column to each side.
  [[nodiscard]] std::array<double, 3> mismatches() const {
    return {1 - at(-1).correlation(), 1 - at(0).correlation(), 1 - at(1).correlation()};
  }

  /// Gives the least mismatch of the two ends, one of them mirrored and then not, wherever that one is moved.
  [[nodiscard]] std::array<double, 2> least_mismatches() const {
    const Index width = std::ssize(slopes_[0]);
    std::array<double, 2> least{1, 1};
    for (Index shift = -width / 4; shift <= width / 4; ++shift) {
      Sums plain;
      for (Index n = std::max<Index>(shift, 0); n < width + std::min<Index>(shift, 0); ++n)
        plain.add(slopes_[0][n], slopes_[1][n - shift]);
      least = {std::min(least[0], 1 - at(2 * first_ + width + shift).correlation()),
               std::min(least[1], 1 - plain.correlation())};
    }
    return least;
  }

  /// Searches the whole detector.
  [[nodiscard]] std::optional<Offset> best_offset() const {
    const Index width = std::ssize(slopes_[0]);
    const Index margin = std::max<Index>(width / 5, 8);
    std::vector<Sums> trials;
    for (Index n = margin; n < 2 * width - margin; ++n) trials.push_back(at(2 * first_ + n));
    if (trials.size() < 3) return std::nullopt;
    // Near an edge so little is compared that it may agree by chance, so more detail counts for more.
    const auto top = std::ranges::max_element(
        trials, {}, [](const Sums& sums) { return sums.correlation() * math::pow(sums.squares, 0.2); });
    if (top == trials.begin() || top + 1 == trials.end() || top->correlation() < kLeastSeamMatch)
      return std::nullopt;
    const std::array around{top[-1].correlation(), top->correlation(), top[1].correlation()};
    const double bend = 2 * around[1] - around[0] - around[2];
    if (bend <= 0) return std::nullopt;
    const double shift = parabola_peak(around[0], around[1], around[2]);
    const double left = std::max(1 - around[1] - bend * shift * shift / 2, 0.0);
    // Neighbouring columns share their errors.
    const double samples = static_cast<double>(top->count) / (4 * sigma_);
    return Offset{(static_cast<double>(2 * first_ + margin + (top - trials.begin())) + shift) / 2,
                  math::hypot(std::sqrt(2 * left / (bend * samples)) / 2, 0.02 * sigma_)};
  }

 private:
  struct Sums {
    double products = 0;
    double squares = 1e-12;
    Index count = 0;

    void add(double a, double b) { *this = {products + a * b, squares + a * a + b * b, count + 1}; }
    [[nodiscard]] double correlation() const { return 2 * products / squares; }
  };

  /// The trial axis lies so many half columns to the right of the geometry's.
  [[nodiscard]] Sums at(Index halves) const {
    const Index sum = halves - 2 * first_;
    const Index width = std::ssize(slopes_[0]);
    Sums sums;
    for (Index n = std::max<Index>(sum - width + 1, 0); n < std::min(sum + 1, width); ++n)
      sums.add(slopes_[0][n], -slopes_[1][sum - n]);
    return sums;
  }

  double sigma_ = 0;
  Index first_ = 0;  // The slopes begin this many columns from the axis.
  std::array<std::vector<double>, 2> slopes_;
};

ReducedScan read_ends(const Scan& scan, const Seam& seam, const Context& context) {
  return reduce_scan(scan.with(Corrections()).with_views(seam.views), {std::ssize(seam.views), kSeamSize},
                     context);
}

}  // namespace

bool ends_are_mirrored(const Scan& scan, const Context& context) {
  const std::optional<Seam> seam = find_seam(scan);
  if (!seam) return false;
  const Acquisition ends = read_ends(scan, *seam, context).scan;
  // Ends that match this well are alike for all that whole columns can tell.
  constexpr double kLeastMismatch = 0.03;
  Index votes = 0;
  const std::vector<Band> bands = spread_bands(ends, kSeamBands, 0.9);
  for (const Band& band : bands) {
    const auto [mirrored, plain] = SeamBand(ends, *seam, band, context).least_mismatches();
    if (mirrored < 0.2 && plain > 3 * std::max(mirrored, kLeastMismatch)) ++votes;
    if (plain < 0.2 && mirrored > 3 * std::max(plain, kLeastMismatch)) votes -= 3;
  }
  return 10 * votes >= std::ssize(bands);
}

AxisEstimate match_seam(const Scan& scan, bool with_tilt, const Context& context) {
  const std::optional<Seam> seam = find_seam(scan);
  if (!seam) return {};
  with_tilt = with_tilt && scan.geometry().size.rows >= kLeastRowsForTilt;
  const ReducedScan ends = read_ends(scan, *seam, context);
  const auto pitch = mean_distances(ends.scan.geometry, ends.scan.orbit).pixel_mm;
  const double row_in_columns = pitch[1] / pitch[0];
  const double height = row_in_columns * static_cast<double>(ends.scan.geometry.size.rows);
  const auto for_bands = [&](AxisChange change, const auto& visit) {
    Acquisition moved = ends.scan;
    change_axis(moved.geometry, moved.orbit, change);
    for (const Band& band : spread_bands(moved, kSeamBands, 0.9))
      visit(SeamBand(moved, *seam, band, context), band);
  };
  const auto fit = [&](AxisChange change, bool with_slope) -> std::optional<OffsetLine> {
    std::vector<Offset> offsets;
    for_bands(change, [&](const SeamBand& slopes, Band band) {
      if (const auto offset = slopes.best_offset())
        offsets.push_back({offset->columns, offset->deviation, band.height_px});
    });
    return offsets.empty() ? std::nullopt : std::optional(fit_line(offsets, with_slope, 2 + height / 500));
  };

  const std::optional<OffsetLine> rough = fit({}, with_tilt);
  if (!rough) return {};
  AxisEstimate estimate;
  // Turns the axis about the height at which it is known best.
  const double pivot = rough->middle_height_px * row_in_columns;
  const double rough_deg = degrees(math::atan(rough->slope / row_in_columns));
  const auto leaning = [&](double tilt_deg) {
    return AxisChange{
        rough->at_source + (math::tan(radians(rough_deg)) - math::tan(radians(tilt_deg))) * pivot, tilt_deg};
  };
  if (with_tilt) {
    // A round outline agrees with any tilt that is assumed, so others must be tried.
    const auto costs = [&](double more_deg) {
      std::vector<std::array<double, 3>> errors;
      for_bands(leaning(rough_deg + more_deg),
                [&](const SeamBand& slopes, Band /*band*/) { errors.push_back(slopes.mismatches()); });
      return least_log_errors(errors);
    };
    const double step_deg =
        degrees(1 / std::max(height, static_cast<double>(ends.scan.geometry.size.columns) / 4));
    if (const auto more = find_minimum(costs, step_deg, 8); more && more->deviation < 0.5)
      estimate.tilt_deg = {rough_deg + more->value, math::hypot(more->deviation, step_deg / 5)};
  }
  const Measured tilt = estimate.tilt_deg.value_or(Measured{});
  const AxisChange placed = leaning(tilt.value);
  const std::optional<OffsetLine> fine = fit(placed, false);
  if (!fine) return {};
  const auto block = static_cast<double>(ends.block.columns);
  estimate.columns = {block * (placed.columns + fine->at_source),
                      block * math::hypot(std::max(fine->deviation, 0.02), pivot * radians(tilt.deviation))};
  estimate.method = "the ends of the half turn";
  return estimate;
}

}  // namespace recon
