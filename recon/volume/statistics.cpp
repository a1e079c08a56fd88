#include "recon/volume/statistics.hpp"

#include <cmath>
#include <functional>
#include <numeric>

namespace recon {

void Statistics::add(std::span<const float> values) {
  for (const float value : values) {
    if (!std::isfinite(value)) {
      ++not_finite;
      continue;
    }
    min = std::min(min, value);
    max = std::max(max, value);
    ++histogram[histogram_bin(value)];
  }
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

Statistics masked_statistics(std::span<const float> voxels, Index width, std::span<const VoxelRun> mask,
                             const Threads& threads) {
  std::vector<Statistics> parts(threads.count());
  threads.for_each(std::ssize(mask), [&](Index line) {
    parts[Threads::worker()].add(
        voxels.subspan(line * width + mask[line].begin, mask[line].end - mask[line].begin));
  });
  Statistics total;
  for (const Statistics& part : parts) total.merge(part);
  return total;
}

}  // namespace recon
