#include "recon/volume/statistics.hpp"

#include <cmath>
#include <functional>
#include <numeric>

namespace recon {

void Statistics::add(std::span<const float> values) {
  // The members might be among the values, for all that the compiler knows, and would be stored each time.
  float least = min;
  float most = max;
  Index* counts = histogram.data();
  for (const float value : values) {
    if (!std::isfinite(value)) {
      ++not_finite;
      continue;
    }
    least = std::min(least, value);
    most = std::max(most, value);
    ++counts[histogram_bin(value)];
  }
  min = least;
  max = most;
}

void Statistics::add(float value, Index count) {
  if (count == 0) return;
  add({&value, 1});
  histogram[histogram_bin(value)] += count - 1;
}

void Statistics::merge(const Statistics& other) {
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  not_finite += other.not_finite;
  std::ranges::transform(histogram, other.histogram, histogram.begin(), std::plus{});
}

Index Statistics::finite() const { return std::accumulate(histogram.begin(), histogram.end(), Index{0}); }

float Statistics::quantile(double share) const {
  double below = share * static_cast<double>(finite());
  for (int bin = 0; bin < kHistogramBins; ++bin) {
    below -= static_cast<double>(histogram[bin]);
    if (histogram[bin] > 0 && below <= 0) return std::clamp(histogram_bin_center(bin), min, max);
  }
  return 0;
}

}  // namespace recon
