#include "recon/calibration/stripes.hpp"

#include "recon/core/quantile.hpp"
#include "recon/core/rounding.hpp"
#include "recon/core/threads.hpp"

namespace recon {
namespace {

/// Returns the view in which the axis appears at the median column. Shifts may move it from view to view.
View typical_view(const Geometry& geometry, const Orbit& orbit) {
  std::vector<View> views = geometry.views;
  const auto middle = views.begin() + std::ssize(views) / 2;
  std::ranges::nth_element(views, middle, {},
                           [&](const View& view) { return geometry.locate(view, orbit.center)[0]; });
  return *middle;
}

/// Tells the stripes of the sample from those of the detector.
class RoundParts {
 public:
  RoundParts(std::span<const float> stripes, const Geometry& geometry, const Orbit& orbit)
      : excess_(stripes), geometry_(&geometry), orbit_(orbit), view_(typical_view(geometry, orbit)) {}

  /// Returns how many times each stripe of a row exceeds chance, or 0 where the sample did not cast it.
  [[nodiscard]] std::vector<float> cast_in(Index row) const {
    const auto [columns, rows] = geometry_->size;
    const auto line = excess_.subspan(row * columns, columns);
    std::vector<std::array<Index, 2>> mirrors;
    std::vector<float> lopsided;
    for (Index column = 0; column < columns; ++column) {
      const auto at =
          mirrored_in_axis(*geometry_, orbit_, view_, static_cast<double>(column), static_cast<double>(row));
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
  /// Looks for a like stripe within one column, since the pixel grid may spread a thin part that far.
  [[nodiscard]] bool has_like(float excess, Index column, Index row) const {
    const ImageSize size = geometry_->size;
    if (row < 0 || row >= size.rows) return false;
    float share = 0;
    for (Index c = std::max<Index>(column - 1, 0); c <= std::min(column + 1, size.columns - 1); ++c)
      share += std::max(excess_[row * size.columns + c] / excess, 0.0F);
    return share > 0.5F;
  }

  std::span<const float> excess_;
  const Geometry* geometry_;
  Orbit orbit_;
  View view_;
};

/// Adds the stripes to `offsets`, but for those that a thin round part about the axis would cast. Such a part
/// shows on both sides of the axis, and in more than one row.
void add_ring_offsets(std::span<const float> stripes, Index radius, const Geometry& geometry,
                      const Orbit& orbit, std::span<float> offsets, int threads) {
  const Index columns = geometry.size.columns;
  const RoundParts round_parts(stripes, geometry, orbit);
  Threads(threads).for_each(geometry.size.rows, [&](Index row) {
    const auto line = stripes.subspan(row * columns, columns);
    std::vector<float> removed(line.begin(), line.end());
    const std::vector<float> cast = round_parts.cast_in(row);
    for (Index column = 0; column < columns; ++column) {
      if (cast[column] == 0) continue;
      // A strong part bends the curve through the row as far as the window reaches.
      const Index flank = std::min(std::lround(cast[column]), radius);
      const Range spared = Range{column, column + 1}.widened(flank).clamped(columns);
      for (Index n = spared.begin; n < spared.end; ++n) {
        // A flaw is still removed if it is far stronger than the part, or lies apart from it and is one pixel
        // wide.
        const float beside =
            std::max(line[std::max<Index>(n - 1, 0)] / line[n], line[std::min(n + 1, columns - 1)] / line[n]);
        const bool single = std::abs(n - column) > 1 && beside < 0.3F;
        if (!single && std::abs(line[n]) <= 2 * std::abs(line[column])) removed[n] = 0;
      }
    }
    for (Index column = 0; column < columns; ++column) offsets[row * columns + column] += removed[column];
  });
}

class Rings final : public Correction {
 public:
  Rings()
      : Correction(
            {"rings",
             "Rings",
             Changes::single_pixels,
             {CorrectionKey::amount("rings", "removes rings; a higher strength removes wider ones", 1)},
             1.0,
             0.02}) {}

  void check(const Corrections& settings) const override {
    constexpr double kStrongest = 10;
    if (const double strength = settings.at<double>("rings"); strength > kStrongest)
      throw InputError("corrections.rings must be at most {}, not {}", kStrongest, strength);
  }

  /// The stripes and the offsets are an image each. On a device, the offsets hold the bad pixels' marks too.
  void outline(const Scan& scan, int threads, ScanOutline& outline) const override {
    const SourceInfo& info = scan.acquisition().projections->info();
    const Index image = info.size.pixels() * kFloatBytes;
    outline.kept_bytes += 2 * image;
    if (!scan.acquisition().bad_pixels) outline.map_bytes += image;
    outline.measures_within(stripe_bytes(info, 1, 1), stripe_bytes(info, info.size.rows, threads));
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& context) const override {
    const double strength = scan.corrections().at<double>("rings");
    if (scan.geometry().view_count() < kLeastViewsForRings)
      context.warn(
          fmt::format("corrections.rings was left out, since it needs {} views", kLeastViewsForRings));
    const auto measured = scan.cache().get(
        "stripes", fmt::to_string(stripe_radius(strength)), context, [&](const Context& own) {
          Measurement result;
          result.arrays.push_back(measure_stripes(scan.flat_fielded(own.muted()), strength, own));
          return result;
        });
    const std::vector<float>& stripes = measured->arrays.front();
    PixelCalibration calibration = scan.calibration();
    std::vector<float> offsets =
        calibration.maps.offset ? *calibration.maps.offset : std::vector<float>(stripes.size());
    add_ring_offsets(stripes, stripe_radius(strength), scan.geometry(), scan.orbit(), offsets,
                     context.threads);
    double squares = 0;
    for (const double offset : offsets) squares += std::isnan(offset) ? 0 : offset * offset;
    const double rms = std::sqrt(squares / static_cast<double>(offsets.size()));
    calibration.maps.offset = std::make_shared<const std::vector<float>>(std::move(offsets));
    return scan.with(calibration).noting(*this, {{"strength", strength}, {"rms_offset", rounded(rms, 6)}});
  }
};

}  // namespace

const Correction& ring_correction() {
  static const Rings correction;
  return correction;
}

}  // namespace recon
