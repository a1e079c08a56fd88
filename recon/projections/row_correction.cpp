// Nearly all pixels are sound, and their steps are loops that the compiler vectorises. Each step marks the
// pixels that need more care as NaN, and correct_pixel() then takes those one at a time.

#include "recon/projections/row_correction.hpp"

#include <span>
#include <utility>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/projections/row_correction.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace recon::HWY_NAMESPACE {
namespace {

constexpr int kPiecePixels = 512;
constexpr float kMarked = NAN;

/// `at` is the index of the first value in the maps.
void take_logarithms(const DetectorResponse& detector, ViewFactors view, Index at, std::span<float> values) {
  const DetectorMaps<const float*>& maps = detector.maps;
  std::array<float, kPiecePixels> gains;  // NOLINT(cppcoreguidelines-pro-type-member-init): it is filled next
  if (maps.dark != nullptr) {
    for (std::size_t n = 0; n < values.size(); ++n) values[n] -= maps.dark[at + n];
    std::copy_n(maps.inverse_gain + at, values.size(), gains.begin());
  } else {
    std::fill_n(gains.begin(), values.size(), detector.inverse_white);
  }
  if (maps.gain_change != nullptr) {
    for (std::size_t n = 0; n < values.size(); ++n) gains[n] /= 1 + view.moment * maps.gain_change[at + n];
  }
  const float least = larger(detector.least_signal, 0);
  for (std::size_t n = 0; n < values.size(); ++n) {
    const float transmission = (values[n] > least ? values[n] : 0) * gains[n] * view.inverse_exposure;
    const bool plain = math::is_ordinary(transmission);
    const float integral = -math::ordinary_log(plain ? transmission : 1);
    values[n] = plain ? integral : kMarked;
  }
}

void subtract_offsets(const float* offsets, std::span<float> values) {
  for (std::size_t n = 0; n < values.size(); ++n) values[n] -= offsets[n];
}

void mark_infinities(std::span<float> values) {
  for (float& value : values) value = std::fabs(value) <= FLT_MAX ? value : kMarked;
}

/// A pixel that is near enough to its left and right neighbours is no outlier.
void mark_suspects(float excess, std::span<float> values) {
  std::array<float, kPiecePixels + 2> line;  // NOLINT(cppcoreguidelines-pro-type-member-init): as above
  std::ranges::copy(values, line.begin() + 1);
  line.front() = line[values.size() + 1] = kMarked;
  for (std::size_t n = 0; n < values.size(); ++n) {
    const float low = -larger(-line[n], -line[n + 2]);
    values[n] = is_near_range(line[n + 1], low, larger(line[n], line[n + 2]), excess) ? line[n + 1] : kMarked;
  }
}

void linearise(const DetectorResponse& detector, std::span<float> values) {
  if (detector.scatter > 0) {
    for (float& value : values) {
      const CorrectedPixel pixel = linearised(detector, {value, Flaw::none});
      value = pixel.flaw == Flaw::none ? pixel.value : kMarked;
    }
  } else if (detector.hardening_terms > 0) {
    std::array<float, kPiecePixels> sums{};
    for (int term = detector.hardening_terms - 1; term >= 0; --term) {
      for (std::size_t n = 0; n < values.size(); ++n)
        sums[n] = sums[n] * values[n] + detector.hardening[term];
    }
    std::copy_n(sums.begin(), values.size(), values.begin());
  }
}

/// Returns the tally of the pixels that are not marked.
ViewTally count_sound(std::span<const float> values) {
  unsigned int pixels = 0;
  for (const float value : values) pixels += std::isnan(value) ? 0 : 1;
  std::array<int, kPiecePixels> units;  // NOLINT(cppcoreguidelines-pro-type-member-init): as above
  for (std::size_t n = 0; n < values.size(); ++n) units[n] = ViewTally::units_of(values[n]);
  long long integrals = 0;
  for (std::size_t n = 0; n < values.size(); ++n) integrals += units[n];
  return {.pixels = pixels, .integrals = integrals};
}

template <class Pixel>
HWY_FLATTEN ViewTally correct_sound_pixels(const DetectorResponse& detector, const RawRows<Pixel>& raw,
                                           int row, float* out) {
  const Pixel* pixels = raw.pixels + Index{row - raw.first_row} * detector.columns;
  ViewTally tally;
  for (int first = 0; first < detector.columns; first += kPiecePixels) {
    const std::span values(out + first, std::min(kPiecePixels, detector.columns - first));
    const Index at = Index{row} * detector.columns + first;
    std::copy_n(pixels + first, values.size(), values.begin());
    if (detector.intensities) {
      take_logarithms(detector, raw.factors, at, values);
    } else {
      const float exposure = math::log(raw.factors.inverse_exposure);
      for (float& value : values) value -= exposure;
    }
    if (detector.maps.offset != nullptr) subtract_offsets(detector.maps.offset + at, values);
    mark_infinities(values);
    if (detector.outlier_excess > 0) mark_suspects(detector.outlier_excess, values);
    linearise(detector, values);
    tally = tally + count_sound(values);
  }
  return tally;
}

}  // namespace
}  // namespace recon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon {

template <class Pixel>
ViewTally correct_row(const DetectorResponse& detector, const RawRows<Pixel>& raw, int row, float* out,
                      SimdLevel level) {
  ViewTally tally = RECON_AT_LEVEL(level, correct_sound_pixels<Pixel>)(detector, raw, row, out);
  for (int column = 0; std::cmp_less(tally.pixels, detector.columns); ++column) {
    if (!std::isnan(out[column])) continue;
    const CorrectedPixel pixel = correct_pixel(detector, raw, column, row);
    out[column] = pixel.value;
    tally.count(pixel);
  }
  return tally;
}

template ViewTally correct_row(const DetectorResponse&, const RawRows<std::uint16_t>&, int, float*,
                               SimdLevel);
template ViewTally correct_row(const DetectorResponse&, const RawRows<float>&, int, float*, SimdLevel);

}  // namespace recon
#endif
