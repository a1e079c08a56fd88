#include "recon/calibration/axis/mean_image.hpp"

#include "recon/analytic/coverage.hpp"
#include "recon/calibration/smoothing.hpp"
#include "recon/core/math.hpp"
#include "recon/core/threads.hpp"
#include "recon/geometry/axis_change.hpp"
#include "recon/projections/raster.hpp"

namespace recon {
namespace {

constexpr Index kAveragedViews = 120;
/// The views are summed in this many parts, so that threads cannot change the order.
constexpr Index kPartialSums = 12;
constexpr Index kMeanImageSide = 160;
/// The mean keeps the detail between these two widths. Shading is wider, and most noise is finer.
constexpr double kFineSigmaPx = 1;
constexpr double kWideSigmaPx = 3;
constexpr Index kSpoiltMargin = 5;
/// Neighbouring pixels share their errors, so about this many count as one.
constexpr double kPixelsPerSample = 25;
constexpr double kMostMismatch = 0.15;
constexpr int kTiltSearchDeg = 8;

ImageSize mean_block(ImageSize size) {
  return {ceil_div(size.columns, kMeanImageSide), ceil_div(size.rows, kMeanImageSide)};
}

Raster mean_detail(const Scan& small, const Context& context) {
  const SourceInfo& info = small.images().info();
  const std::vector<double> shares = find_coverage(source_angles(small.geometry(), small.orbit()), 0).share;
  std::vector<std::vector<float>> sums(kPartialSums, std::vector<float>(info.size.pixels()));
  Threads(reading_threads(info, info.view_bytes(), context)).for_each(kPartialSums, [&](Index part) {
    for (Index view = part * info.views / kPartialSums; view < (part + 1) * info.views / kPartialSums;
         ++view) {
      throw_if_stopped(context.stop);
      const std::vector<float> image = small.line_integrals(view, {0, info.size.rows});
      for (std::size_t n = 0; n < image.size(); ++n)
        sums[part][n] += static_cast<float>(shares[view]) * image[n];
    }
  });
  for (Index part = 1; part < kPartialSums; ++part)
    std::ranges::transform(sums[0], sums[part], sums[0].begin(), std::plus{});
  Raster detail{info.size, smoothed(sums[0], info.size, kFineSigmaPx)};
  std::ranges::transform(detail.values, smoothed(sums[0], info.size, kWideSigmaPx), detail.values.begin(),
                         std::minus{});
  return detail;
}

class Mirror {
 public:
  Mirror(const Scan& small, const Context& context)
      : detail_(mean_detail(small, context)),
        geometry_{small.geometry().size, {small.geometry().views.front()}},
        orbit_(small.orbit()) {}

  /// Returns each pixel's mirror image, or NaN where either lies in the margin.
  [[nodiscard]] std::vector<float> reflected(AxisChange change) const {
    Geometry moved = geometry_;
    change_axis(moved, orbit_, change);
    const auto [columns, rows] = detail_.size;
    const auto inside = [](double place, Index count) {
      return place >= kSpoiltMargin && place < static_cast<double>(count - 1 - kSpoiltMargin);
    };
    std::vector<float> image(detail_.values.size(), NAN);
    for (Index row = kSpoiltMargin; row < rows - kSpoiltMargin; ++row) {
      for (Index column = kSpoiltMargin; column < columns - kSpoiltMargin; ++column) {
        const auto [u, v] = mirrored_in_axis(moved, orbit_, moved.views.front(), static_cast<double>(column),
                                             static_cast<double>(row));
        if (inside(u, columns) && inside(v, rows)) image[row * columns + column] = between_pixels(u, v);
      }
    }
    return image;
  }

  /// Returns 0 for a perfect mirror, and about 1 for none.
  [[nodiscard]] double mismatch(AxisChange change) const {
    const std::vector<float> image = reflected(change);
    double differences = 0;
    double squares = 1e-12;
    for (std::size_t n = 0; n < image.size(); ++n) {
      if (std::isnan(image[n])) continue;
      differences += math::pow(image[n] - detail_.values[n], 2);
      squares += math::pow(image[n], 2) + math::pow(detail_.values[n], 2);
    }
    return squares > 1e-9 ? differences / squares : 1;
  }

  /// Takes one step of Gauss and Newton. The deviations come from what is left unexplained.
  [[nodiscard]] MirrorLine improved(AxisChange from, bool with_tilt) const {
    constexpr double kColumnStep = 0.25;
    constexpr double kTiltStep = 0.25;
    const std::array images{reflected(from), reflected({from.columns + kColumnStep, from.tilt_deg}),
                            reflected({from.columns - kColumnStep, from.tilt_deg}),
                            reflected({from.columns, from.tilt_deg + kTiltStep}),
                            reflected({from.columns, from.tilt_deg - kTiltStep})};
    std::array<std::array<double, 3>, 3> sums{};
    double count = 0;
    for (std::size_t n = 0; n < detail_.values.size(); ++n) {
      const std::array<double, 3> terms{(images[1][n] - images[2][n]) / (2 * kColumnStep),
                                        with_tilt ? (images[3][n] - images[4][n]) / (2 * kTiltStep) : 0,
                                        detail_.values[n] - images[0][n]};
      if (std::isnan(terms[0] + terms[1] + terms[2])) continue;
      ++count;
      for (int a = 0; a < 3; ++a) {
        for (int b = 0; b < 3; ++b) sums[a][b] += terms[a] * terms[b];
      }
    }
    if (!with_tilt) sums[1][1] = 1;
    const double determinant = sums[0][0] * sums[1][1] - sums[0][1] * sums[0][1];
    const double variance = kPixelsPerSample * sums[2][2] / count / determinant;
    return {{from.columns + (sums[1][1] * sums[0][2] - sums[0][1] * sums[1][2]) / determinant,
             std::sqrt(variance * sums[1][1])},
            {from.tilt_deg + (sums[0][0] * sums[1][2] - sums[0][1] * sums[0][2]) / determinant,
             std::sqrt(variance * sums[0][0])}};
  }

 private:
  [[nodiscard]] float between_pixels(double u, double v) const {
    const auto column = static_cast<Index>(u);
    const auto row = static_cast<Index>(v);
    const auto along_row = [&](Index r) {
      return std::lerp(detail_(column, r), detail_(column + 1, r),
                       static_cast<float>(u - static_cast<double>(column)));
    };
    return std::lerp(along_row(row), along_row(row + 1), static_cast<float>(v - static_cast<double>(row)));
  }

  Raster detail_;
  Geometry geometry_;
  Orbit orbit_;
};

}  // namespace

bool has_mirrored_mean(const Scan& scan) {
  const Geometry& geometry = scan.geometry();
  const auto first = geometry.locate(geometry.views.front(), scan.orbit().center);
  const auto stays = [&](const View& view) {
    const auto [column, row] = geometry.locate(view, scan.orbit().center);
    return math::hypot(column - first[0], row - first[1]) < 0.25;
  };
  return std::min(geometry.size.columns, geometry.size.rows) >= 4 * kSpoiltMargin &&
         std::ranges::all_of(geometry.views, stays) &&
         find_coverage(source_angles(geometry, scan.orbit()), radians(10)).openings.empty();
}

std::optional<MirrorLine> find_mirror_line(const Scan& scan, MirrorQuestion question,
                                           const Context& context) {
  const auto [rough_columns, with_tilt, tilted_mismatch] = question;
  const Index count = scan.geometry().view_count();
  const ImageSize block = mean_block(scan.geometry().size);
  const Scan fewer = scan.with_views(spread_indices(count, kAveragedViews));
  const Mirror mirror((block.pixels() > 1 ? fewer.binned(block) : fewer).flat_fielded(context.muted()),
                      context);
  const auto width = static_cast<double>(block.columns);

  AxisChange change{rough_columns.value_or(0) / width, 0};
  double least = mirror.mismatch(change);
  const Index reach = rough_columns ? 0 : scan.geometry().size.columns / block.columns / 4;
  for (Index columns = -reach; reach > 0 && columns <= reach; ++columns) {
    const AxisChange trial{static_cast<double>(columns), 0};
    if (const double mismatch = mirror.mismatch(trial); mismatch < least)
      std::tie(change, least) = std::pair(trial, mismatch);
  }
  for (int tilt_deg = -kTiltSearchDeg; with_tilt && tilt_deg <= kTiltSearchDeg; tilt_deg += 2) {
    const AxisChange trial{change.columns, static_cast<double>(tilt_deg)};
    if (const double mismatch = mirror.mismatch(trial); mismatch < 0.8 * least)
      std::tie(change, least) = std::pair(trial, mismatch);
  }
  constexpr int kMostSteps = 8;
  for (int step = 0; step < kMostSteps; ++step) {
    const auto [columns, tilt] = mirror.improved(change, with_tilt);
    if (!(std::abs(tilt.value) < kTiltSearchDeg + 1 && std::abs(columns.value - change.columns) < 3)) break;
    const AxisChange last = std::exchange(change, {columns.value, tilt.value});
    if (std::abs(change.columns - last.columns) > 0.005 + columns.deviation / 4 ||
        std::abs(change.tilt_deg - last.tilt_deg) > 0.005 + tilt.deviation / 4)
      continue;
    const double mismatch = mirror.mismatch(change);
    if (mismatch > kMostMismatch) break;
    const MirrorLine upright = mirror.improved({change.columns, 0}, false);
    const bool leans = with_tilt && mismatch < tilted_mismatch * mirror.mismatch({upright.columns.value, 0});
    const Measured place = leans ? columns : upright.columns;
    return MirrorLine{{place.value * width, math::hypot(place.deviation, 0.01) * width},
                      leans ? tilt : Measured{0, tilt.deviation}};
  }
  return std::nullopt;
}

Index mirror_line_bytes(const SourceInfo& images) {
  const Index pixels =
      std::min(images.size.columns, kMeanImageSide) * std::min(images.size.rows, kMeanImageSide);
  return (kPartialSums + 8) * pixels * kFloatBytes + images.view_bytes() + images.scratch_bytes;
}

}  // namespace recon
