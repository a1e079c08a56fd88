#include "recon/calibration/axis/sinogram.hpp"

#include <numeric>

#include "recon/analytic/trajectory.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/stripes.hpp"
#include "recon/core/threads.hpp"
#include "recon/projectors/filtered/upright.hpp"

namespace recon {
namespace {

UprightDetector upright_for(const Acquisition& scan) {
  Geometry geometry = scan.geometry;
  Orbit orbit = scan.orbit;
  Warnings ignored;
  check_trajectory(geometry, orbit, ignored);
  if (geometry.size.rows == 1) flatten_fan_beam(geometry, orbit);
  return {geometry, orbit, {.axes = volume_axes(orbit, 0)}};
}

/// Fills a row of the upright detector, and repeats the measured part's ends beyond it.
void resample_row(const UprightView& view, const CorrectedRows& image, int v, std::span<float> row) {
  const auto [first, last] = measured_columns(view, v, static_cast<int>(row.size()));
  if (const int left = first + static_cast<int>(view.to_pixel[2]);
      view.aligned && left >= 0 && left + last - first < image.columns) {
    std::copy_n(image.line(static_cast<int>(view.to_pixel[5]) - v) + left, last - first + 1, &row[first]);
  } else {
    for (int u = first; u <= last; ++u) row[u] = resample(view, image, u, v);
  }
  std::ranges::fill(row.first(first), row[first]);
  std::ranges::fill(row.subspan(last + 1), row[last]);
}

}  // namespace

Sinogram Sinogram::binned(Index factor) const {
  const auto width = static_cast<double>(factor);
  Sinogram coarse{columns / factor,     {}, angles, {}, left / width + 0.5, right / width - 1,
                  inverse_focal * width};
  for (std::size_t view = 0; view < angles.size(); ++view) {
    coarse.axis.push_back((axis[view] + 0.5) / width - 0.5);
    for (Index n = 0; n < coarse.columns; ++n) {
      const float* first = &values[view * columns + n * factor];
      coarse.values.push_back(std::accumulate(first, first + factor, 0.0F) / static_cast<float>(factor));
    }
  }
  return coarse;
}

Sinogram changing_part(Sinogram sinogram, std::optional<Index> stripe_radius) {
  std::vector<float> mean(sinogram.columns);
  const auto views = static_cast<float>(sinogram.angles.size());
  for (std::size_t n = 0; n < sinogram.values.size(); ++n)
    mean[n % mean.size()] += sinogram.values[n] / views;
  if (stripe_radius) keep_narrow_peaks(mean, *stripe_radius);
  for (std::size_t n = 0; n < sinogram.values.size(); ++n) sinogram.values[n] -= mean[n % mean.size()];
  return sinogram;
}

Band level_band(const Acquisition& scan) {
  const auto [top, bottom] = row_heights_px(scan);
  const Index rows =
      std::min(std::clamp<Index>(scan.geometry.size.rows / 20, 4, 32), scan.geometry.size.rows);
  const double half = static_cast<double>(rows - 1) / 2;
  return {std::max(std::min(0.0, top - half), bottom + half), rows};
}

std::vector<Band> spread_bands(const Acquisition& scan, Index most, double covered) {
  const auto [top, bottom] = row_heights_px(scan);
  const Index count = std::clamp<Index>(scan.geometry.size.rows / 2, 1, most);
  const double each = covered * static_cast<double>(scan.geometry.size.rows) / static_cast<double>(count);
  std::vector<Band> bands;
  bands.reserve(count);
  for (Index n = 0; n < count; ++n) {
    bands.push_back({(top + bottom) / 2 + each * (static_cast<double>(2 * n + 1 - count) / 2),
                     std::max<Index>(std::lround(each), 1)});
  }
  return bands;
}

Sinogram read_sinogram(const Scan& images, Band band, const Context& context) {
  const Acquisition& scan = images.acquisition();
  const Scan flat_fielded = images.corrected(context.muted());
  const UprightDetector upright = upright_for(scan);
  const SourceInfo& info = scan.projections->info();
  const auto columns = static_cast<int>(upright.size().columns);
  Sinogram sinogram{columns,
                    std::vector<float>(info.views * columns),
                    source_angles(scan.geometry, scan.orbit),
                    {},
                    -HUGE_VAL,
                    HUGE_VAL};
  const auto rows_in = [&](const UprightView& view) {
    if (info.size.rows == 1) return Range{1, 2};
    const Index first = std::lround(view.source_v + band.height_px - static_cast<double>(band.rows - 1) / 2);
    return Range{first, first + band.rows};
  };
  Range all_rows = rows_in(upright.views().front());
  for (const UprightView& view : upright.views()) {
    const Range rows = rows_in(view);
    all_rows = {std::min(all_rows.begin, rows.begin), std::max(all_rows.end, rows.end)};
    sinogram.axis.push_back(view.axis_u);
    sinogram.inverse_focal += view.inverse_focal_u / static_cast<double>(info.views);
    for (const Index v : {rows.begin, rows.end - 1}) {
      const MeasuredColumns measured = measured_columns(view, static_cast<int>(v), columns);
      sinogram.left = std::max(sinogram.left, measured.first - sinogram.axis.back());
      sinogram.right = std::min(sinogram.right, measured.last - sinogram.axis.back());
    }
  }

  const Range real = upright.real_rows_for(all_rows);
  const Index own_bytes = 2 * real.widened(kRepairRows).size() * info.size.columns * kFloatBytes;
  Threads(reading_threads(info, own_bytes, context)).for_each(info.views, [&](Index n) {
    throw_if_stopped(context.stop);
    const std::vector<float> integrals = flat_fielded.line_integrals(n, real);
    const CorrectedRows image{integrals.data(), static_cast<int>(info.size.columns),
                              static_cast<int>(real.begin), static_cast<int>(info.size.rows)};
    const UprightView& view = upright.views()[n];
    const Range rows = rows_in(view);
    std::vector<float> row(columns);
    float* mean = &sinogram.values[n * columns];
    for (Index v = rows.begin; v < rows.end; ++v) {
      resample_row(view, image, static_cast<int>(v), row);
      for (int u = 0; u < columns; ++u) mean[u] += row[u] / static_cast<float>(rows.size());
    }
  });
  constexpr Index kStripeRadius = 2;
  return changing_part(std::move(sinogram), kStripeRadius);
}

}  // namespace recon
