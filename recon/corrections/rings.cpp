#include "recon/corrections/rings.hpp"

#include <numeric>

#include "recon/core/quantile.hpp"
#include "recon/core/threads.hpp"

namespace recon {
namespace {

constexpr Index kSectors = 12;
/// More would lengthen the pass, and hardly lessen its noise.
constexpr Index kMostViews = 1200;

Index radius_for(double strength) { return std::max<Index>(std::lround(5 * strength), 1); }

/// Over windows of 2 `radius` + 1 values, mirrored at the ends.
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

/// The line integrals of the mean of some views, or NaN where a pixel is flawed.
void average_rows(const ProjectionSource& source, const Survey& survey, std::span<const Index> views,
                  Range rows, std::span<float> out, const std::stop_token& stop) {
  std::ranges::fill(out, 0.0F);
  with_pixel_type(source.info().type, [&]<class Pixel>(Pixel) {
    std::vector<Pixel> pixels(out.size());
    for (const Index view : views) {
      throw_if_stopped(stop);
      source.read(view, rows, std::as_writable_bytes(std::span(pixels)));
      for (std::size_t n = 0; n < out.size(); ++n) out[n] += static_cast<float>(pixels[n]);
    }
  });
  const DetectorResponse detector = survey.host_response();
  for (float& sum : out) sum /= static_cast<float>(views.size());
  const RawRows<float> mean{out.data(), static_cast<int>(rows.begin),
                            survey.factors[views[views.size() / 2]]};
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
  // An odd-even sort, of all pixels at once.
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
  // Where even those differ by more than the row's noise, the difference is the sample's.
  std::vector<float> ranges(out.size());
  for (std::size_t k = 0; k < out.size(); ++k)
    ranges[k] = part(sectors.size() - 1 - trimmed)[k] - part(trimmed)[k];
  const float noise = 2 * quantile(ranges, 0.6);
  for (std::size_t k = 0; k < out.size(); ++k)
    out[k] = std::copysign(std::max(std::abs(out[k]) - std::max(ranges[k] - noise, 0.0F), 0.0F), out[k]);
}

/// The one in which the axis appears at the median column; shifts may move it from view to view.
View typical_view(const ScanGeometry& geometry, const Orbit& orbit) {
  std::vector<View> views = geometry.views;
  const auto middle = views.begin() + std::ssize(views) / 2;
  std::ranges::nth_element(views, middle, {},
                           [&](const View& view) { return geometry.locate(view, orbit.center)[0]; });
  return *middle;
}

/// Tells the stripes of the sample from those of the detector.
class RoundParts {
 public:
  RoundParts(const Stripes& stripes, const ScanGeometry& geometry, const Orbit& orbit)
      : excess_(stripes.excess),
        geometry_(&geometry),
        view_(typical_view(geometry, orbit)),
        across_(unit(cross(orbit.center - view_.source, orbit.axis))) {}

  /// For each pixel of a row, how many times its stripe exceeds chance if it is the sample's; else 0.
  [[nodiscard]] std::vector<float> cast_in(Index row) const {
    const auto [columns, rows] = geometry_->size;
    const auto line = excess_.subspan(row * columns, columns);
    std::vector<std::array<Index, 2>> mirrors;
    std::vector<float> lopsided;
    for (Index column = 0; column < columns; ++column) {
      const Vec3 point = geometry_->pixel(view_, static_cast<double>(column), static_cast<double>(row));
      const auto at = geometry_->locate(view_, point - 2 * dot(point - view_.source, across_) * across_);
      const auto [c, r] = mirrors.emplace_back(
          std::array<Index, 2>{std::lround(at[0]), std::clamp<Index>(std::lround(at[1]), 0, rows - 1)});
      if (Range{0, columns}.contains(c)) lopsided.push_back(line[column] - excess_[r * columns + c]);
    }
    // What the two sides do not share shows how large a stripe can match by chance.
    const float least = 2 * robust_deviation(std::move(lopsided)) + 1e-4F;
    std::vector<float> cast(columns);
    for (Index column = 0; column < columns; ++column) {
      const float excess = line[column];
      if (std::abs(excess) > least && has_like(excess, mirrors[column][0], mirrors[column][1]) &&
          (rows == 1 || has_like(excess, column, row - 1) || has_like(excess, column, row + 1))) {
        cast[column] = std::abs(excess) / least;
      }
    }
    return cast;
  }

 private:
  /// Within a column of the place, over which the pixel grid may spread a thin part.
  [[nodiscard]] bool has_like(float excess, Index column, Index row) const {
    const ImageSize size = geometry_->size;
    if (row < 0 || row >= size.rows) return false;
    float share = 0;
    for (Index c = std::max<Index>(column - 1, 0); c <= std::min(column + 1, size.columns - 1); ++c)
      share += std::max(excess_[row * size.columns + c] / excess, 0.0F);
    return share > 0.5F;
  }

  std::span<const float> excess_;
  const ScanGeometry* geometry_;
  View view_;
  Vec3 across_;
};

}  // namespace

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
  // A median does not see a peak on a slope that is steeper, so the median slope goes first.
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

Stripes measure_stripes(const ProjectionSource& source, const Survey& survey, double strength,
                        const Means& means) {
  const SourceInfo& info = source.info();
  const auto [columns, rows] = info.size;
  const Index radius = radius_for(strength);
  const std::vector<Index> views = spread_indices(info.views, kMostViews);
  const Index count = std::min(kSectors, std::ssize(views));

  const int readers = Means{means.threads, means.bytes / 2, {}}.readers(info, 0);
  const Index per_row = stripe_bytes(info, 1, readers) - stripe_bytes(info, 0, readers);
  const Index band_rows =
      std::clamp<Index>((means.bytes - stripe_bytes(info, 0, readers)) / per_row, 1, rows);
  // Sums that stay in the cache are quicker, unless each read decodes a whole view.
  const Index piece_rows = info.slow ? band_rows : std::max<Index>(kMiB / 2 / info.row_bytes(), 1);
  const Threads reading(readers);
  const Threads working(means.threads);

  Stripes stripes{strength, std::vector<float>(info.size.pixels())};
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
          source, survey, std::span(views).subspan(own.begin, own.size()), piece,
          std::span(sectors[sector]).subspan((piece.begin - first) * columns, piece.size() * columns),
          means.stop);
    });
    working.for_each(band.size(), [&](Index row) {
      throw_if_stopped(means.stop);
      for (std::vector<float>& sector : sectors)
        keep_narrow_peaks(std::span(sector).subspan(row * columns, columns), radius);
      keep_shared(sectors, row * columns,
                  std::span(stripes.excess).subspan((first + row) * columns, columns));
    });
  }
  return stripes;
}

void add_ring_offsets(const Stripes& stripes, const ScanGeometry& geometry, const Orbit& orbit,
                      std::span<float> offsets, int threads) {
  const Index radius = radius_for(stripes.strength);
  const Index columns = geometry.size.columns;
  const RoundParts round_parts(stripes, geometry, orbit);
  Threads(threads).for_each(geometry.size.rows, [&](Index row) {
    const auto line = std::span(stripes.excess).subspan(row * columns, columns);
    std::vector<float> removed(line.begin(), line.end());
    const std::vector<float> cast = round_parts.cast_in(row);
    for (Index column = 0; column < columns; ++column) {
      if (cast[column] == 0) continue;
      // A strong part bends the curve through the row as far as the window reaches.
      const Index flank = std::min(std::lround(cast[column]), radius);
      const Range spared = Range{column, column + 1}.widened(flank).clamped(columns);
      for (Index n = spared.begin; n < spared.end; ++n) {
        // A flaw still goes if it is far stronger than the part, or apart from it and one pixel wide.
        const float beside =
            std::max(line[std::max<Index>(n - 1, 0)] / line[n], line[std::min(n + 1, columns - 1)] / line[n]);
        const bool single = std::abs(n - column) > 1 && beside < 0.3F;
        if (!single && std::abs(line[n]) <= 2 * std::abs(line[column])) removed[n] = 0;
      }
    }
    for (Index column = 0; column < columns; ++column) offsets[row * columns + column] += removed[column];
  });
}

}  // namespace recon
