#include "recon/calibration/stripes.hpp"

#include "recon/core/quantile.hpp"
#include "recon/core/threads.hpp"

namespace recon {
namespace {

constexpr Index kSectors = 12;
/// More views would lengthen the pass, and hardly lessen its noise.
constexpr Index kMostStripeViews = 1200;

/// Returns the medians over windows of 2 `radius` + 1 values, mirrored at the ends.
std::vector<float> running_median(const std::vector<float>& values, Index radius) {
  const Index count = std::ssize(values);
  radius = std::min(radius, count - 1);
  const auto at = [&](Index n) { return values[std::min(std::abs(n), 2 * (count - 1) - n)]; };
  std::vector<float> sorted;
  for (Index n = -radius; n <= radius; ++n) sorted.push_back(at(n));
  std::ranges::sort(sorted);
  std::vector<float> next(sorted.size());
  std::vector<float> medians(count, sorted[radius]);
  for (Index n = 1; n < count; ++n) {
    // Takes one value out and merges one in without a branch, which noise would mispredict.
    const float leaving = at(n - 1 - radius);
    const float entering = at(n + radius);
    next.front() = -FLT_MAX;
    for (Index k = 0; k < 2 * radius; ++k) {
      const float low = sorted[k];
      const float high = sorted[k + 1];
      next[k + 1] = low < leaving ? low : high;
    }
    for (Index k = 0; k < 2 * radius; ++k) sorted[k] = std::min(std::max(next[k], entering), next[k + 1]);
    sorted.back() = std::max(next.back(), entering);
    medians[n] = sorted[radius];
  }
  return medians;
}

/// Takes out and returns the peaks that are one value wide. Only they bend a row down, up and down again;
/// beside a sharp edge, a median would spread them into errors of the edge's size.
std::vector<float> take_spikes(std::vector<float>& values) {
  std::vector<float> spikes(values.size());
  const auto bend = [&](std::size_t n) { return values[n - 1] + values[n + 1] - 2 * values[n]; };
  for (std::size_t n = 2; n + 2 < values.size(); ++n) {
    const float before = bend(n - 1);
    const float own = -bend(n) / 2;
    const float after = bend(n + 1);
    spikes[n] =
        std::max(std::min({before, after, own}), 0.0F) + std::min(std::max({before, after, own}), 0.0F);
  }
  for (std::size_t n = 0; n < values.size(); ++n) values[n] -= spikes[n];
  return spikes;
}

/// Computes the line integrals of the mean of some views, or NaN where a pixel is flawed.
void average_rows(const Scan& scan, std::span<const Index> views, Range rows, std::span<float> out,
                  const std::stop_token& stop) {
  const ProjectionSource& source = scan.images();
  std::ranges::fill(out, 0.0F);
  with_pixel_type(source.info().type, [&]<class Pixel>(Pixel) {
    std::vector<Pixel> pixels(out.size());
    for (const Index view : views) {
      throw_if_stopped(stop);
      source.read(view, rows, std::as_writable_bytes(std::span(pixels)));
      for (std::size_t n = 0; n < out.size(); ++n) out[n] += static_cast<float>(pixels[n]);
    }
  });
  const DetectorResponse detector = scan.calibration().host_response();
  for (float& sum : out) sum /= static_cast<float>(views.size());
  const RawRows<float> mean{out.data(), static_cast<int>(rows.begin),
                            scan.calibration().factors[views[views.size() / 2]]};
  auto value = out.begin();
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (int column = 0; column < detector.columns; ++column) {
      const CorrectedPixel pixel = measure_pixel(detector, mean, column, static_cast<int>(row));
      *value++ = pixel.flaw == Flaw::none ? pixel.value : NAN;
    }
  }
}

/// Sets `out` to the mean of the middle half of the sectors' values. A part of the sample lingers in a pixel
/// for a few sectors only.
void keep_shared(std::span<std::vector<float>> sectors, Index first, std::span<float> out) {
  const auto part = [&](std::size_t sector) { return &sectors[sector][first]; };
  // This odd-even sort handles all pixels at once.
  for (std::size_t pass = 0; pass < sectors.size(); ++pass) {
    for (std::size_t n = pass % 2; n + 1 < sectors.size(); n += 2) {
      float* low = part(n);
      float* high = part(n + 1);
      for (std::size_t k = 0; k < out.size(); ++k) {
        const float a = low[k];
        const float b = high[k];
        low[k] = std::min(a, b);
        high[k] = std::max(a, b);
      }
    }
  }
  const std::size_t trimmed = (sectors.size() + 1) / 4;
  for (std::size_t n = trimmed; n < sectors.size() - trimmed; ++n) {
    for (std::size_t k = 0; k < out.size(); ++k)
      out[k] += part(n)[k] / static_cast<float>(sectors.size() - 2 * trimmed);
  }
  // Where even the middle sectors differ by more than the row's noise, the difference comes from the sample.
  std::vector<float> ranges(out.size());
  for (std::size_t k = 0; k < out.size(); ++k)
    ranges[k] = part(sectors.size() - 1 - trimmed)[k] - part(trimmed)[k];
  const float noise = 2 * quantile(ranges, 0.6);
  for (std::size_t k = 0; k < out.size(); ++k)
    out[k] = std::copysign(std::max(std::abs(out[k]) - std::max(ranges[k] - noise, 0.0F), 0.0F), out[k]);
}

}  // namespace

Index stripe_radius(double strength) { return std::max<Index>(std::lround(5 * strength), 1); }

void keep_narrow_peaks(std::span<float> row, Index radius) {
  const auto sound = std::ranges::find_if(row, [](float value) { return std::isfinite(value); });
  if (row.size() < 3 || sound == row.end()) {
    std::ranges::fill(row, 0.0F);
    return;
  }
  std::vector<float> level(row.size());
  for (std::size_t n = 0; n < row.size(); ++n) {
    const float before = n > 0 ? level[n - 1] : *sound;
    level[n] = std::isfinite(row[n]) ? row[n] : before;
  }
  const std::vector<float> spikes = take_spikes(level);
  // A median misses a peak that sits on a steeper slope, so the median slope is removed first.
  std::vector<float> slopes(row.size() - 1);
  for (std::size_t n = 0; n < slopes.size(); ++n) slopes[n] = level[n + 1] - level[n];
  const std::vector<float> usual = running_median(slopes, radius);
  level[0] = 0;
  for (std::size_t n = 0; n < slopes.size(); ++n) level[n + 1] = level[n] + (slopes[n] - usual[n]);
  const std::vector<float> base = running_median(level, radius);
  for (std::size_t n = 0; n < row.size(); ++n)
    row[n] = std::isfinite(row[n]) ? spikes[n] + (level[n] - base[n]) : 0;
}

Index stripe_bytes(const SourceInfo& source, Index rows, int readers) {
  const Index reads = std::min<Index>(readers, kSectors);
  return rows * (kSectors * source.size.columns * kFloatBytes + reads * source.row_bytes()) +
         readers * source.scratch_bytes;
}

std::vector<float> measure_stripes(const Scan& scan, double strength, const Context& context) {
  const SourceInfo& info = scan.images().info();
  const auto [columns, rows] = info.size;
  const Index radius = stripe_radius(strength);
  const std::vector<Index> views = spread_indices(info.views, kMostStripeViews);
  const Index count = std::min(kSectors, std::ssize(views));

  const int readers = reading_threads(info, 0, context.with_spare(context.spare_bytes() / 2));
  const Index per_row = stripe_bytes(info, 1, readers) - stripe_bytes(info, 0, readers);
  const Index band_rows =
      std::clamp<Index>((context.spare_bytes() - stripe_bytes(info, 0, readers)) / per_row, 1, rows);
  // Sums that stay in the cache are quicker, unless each read decodes a whole view.
  const Index piece_rows = info.slow ? band_rows : std::max<Index>(kMiB / 2 / info.row_bytes(), 1);
  const Threads reading(readers);
  const Threads working(context.threads);

  std::vector<float> stripes(info.size.pixels());
  if (info.views < kLeastViewsForRings) return stripes;
  std::vector<std::vector<float>> sectors(count);
  for (Index first = 0; first < rows; first += band_rows) {
    const Range band = Range{0, rows}.piece(first, band_rows);
    working.for_each(count, [&](Index sector) { sectors[sector].resize(band.size() * columns); });
    const Index pieces = ceil_div(band.size(), piece_rows);
    reading.for_each(count * pieces, [&](Index item) {
      const Index sector = item / pieces;
      const Range piece = band.piece(first + item % pieces * piece_rows, piece_rows);
      const Range own{sector * std::ssize(views) / count, (sector + 1) * std::ssize(views) / count};
      average_rows(
          scan, std::span(views).subspan(own.begin, own.size()), piece,
          std::span(sectors[sector]).subspan((piece.begin - first) * columns, piece.size() * columns),
          context.stop);
    });
    working.for_each(band.size(), [&](Index row) {
      throw_if_stopped(context.stop);
      for (std::vector<float>& sector : sectors)
        keep_narrow_peaks(std::span(sector).subspan(row * columns, columns), radius);
      keep_shared(sectors, row * columns, std::span(stripes).subspan((first + row) * columns, columns));
    });
  }
  return stripes;
}

}  // namespace recon
