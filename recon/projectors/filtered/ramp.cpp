#include "recon/projectors/filtered/ramp.hpp"

#include "recon/core/fft.hpp"
#include "recon/core/math.hpp"
#include "recon/core/vec3.hpp"

namespace recon {
namespace {

/// Returns the gain of a mean over one pixel. Here and below, `x` runs from 0 to pi at the Nyquist frequency.
double pixel_gain(double x) { return x > 0 ? math::sin(x / 2) / (x / 2) : 1; }

double window(Filter filter, double x) {
  switch (filter) {
    case Filter::shepp_logan:
      return pixel_gain(x);
    case Filter::cosine:
      return math::cos(x / 2);
    case Filter::hamming:
      return 0.54 + 0.46 * math::cos(x);
    case Filter::hann:
      return 0.5 + 0.5 * math::cos(x);
    case Filter::ram_lak:
      break;
  }
  return 1;
}

/// Sampling |f| itself would lose the mean value, so the band-limited ramp is built in space.
double ramp_kernel(Index n) {
  if (n == 0) return 0.25;
  return n % 2 == 0 ? 0 : -1 / math::pow(kPi * static_cast<double>(n), 2);
}

/// `kernel` gives the first half of a symmetric one.
std::vector<float> spectrum_of(std::vector<double> kernel, Filter filter, bool averages_columns) {
  const Index length = 2 * (std::ssize(kernel) - 1);
  for (Index n = length / 2 + 1; n < length; ++n) kernel.push_back(kernel[length - n]);
  std::vector<fft::Complex<double>> transformed(length / 2 + 1);
  fft::Plan<double>(length).forward(kernel, transformed.data());

  std::vector<float> spectrum(length / 2 + 1);
  const auto count = static_cast<double>(length);
  for (std::size_t n = 0; n < spectrum.size(); ++n) {
    const double x = 2 * kPi * static_cast<double>(n) / count;
    const double gain = transformed[n].re * window(filter, x) / (averages_columns ? pixel_gain(x) : 1);
    spectrum[n] = static_cast<float>(gain / count);
  }
  return spectrum;
}

}  // namespace

Index fft_length_for(Index columns) {
  // Twice the columns keeps the convolution from wrapping round. The two border columns hold no measurement.
  return fft::length_for(2 * (columns - 2));
}

std::vector<float> ramp_spectrum(Filter filter, Index length, bool averages_columns) {
  std::vector<double> kernel(length / 2 + 1);
  for (Index n = 0; n <= length / 2; ++n) kernel[n] = ramp_kernel(n);
  return spectrum_of(std::move(kernel), filter, averages_columns);
}

std::vector<float> hilbert_spectrum(Filter filter, Index length, bool averages_columns) {
  // The kernel's second differences are the ramp's. It ends at 0, which keeps the filtered values small.
  std::vector<double> kernel(length / 2 + 1);
  double difference = -ramp_kernel(0) / 2;
  for (Index n = 0; n < length / 2; ++n) {
    difference += ramp_kernel(n);
    kernel[n + 1] = kernel[n] + difference;
  }
  for (const double last = kernel.back(); double& value : kernel) value -= last;
  return spectrum_of(std::move(kernel), filter, averages_columns);
}

}  // namespace recon
