#include "recon/artefacts/metal_trace.hpp"

namespace recon {

std::vector<Range> trace_of(const Raster& metal) {
  std::vector<Range> runs;
  for (Index first = 0; first < metal.size.pixels(); first += metal.size.columns) {
    const Index end = first + metal.size.columns;
    for (Index n = first; n < end; ++n) {
      if (metal.values[n] <= kLeastMetal) continue;
      if (runs.empty() || runs.back().begin < first || runs.back().end < n - 2)
        runs.push_back({std::max(n - 1, first), 0});
      runs.back().end = std::min(n + 2, end);
    }
  }
  return runs;
}

Raster bridged(Raster image, const Raster& metal, const Raster& prior) {
  // This keeps the ratio in bounds where the prior is nearly empty.
  constexpr float kFloor = 0.3F;
  const auto expected = [&](Index n) { return (prior.empty() ? 0 : prior.values[n]) + kFloor; };
  const auto ratio = [&](Index n) { return (image.values[n] + kFloor) / expected(n); };
  for (const Range run : trace_of(metal)) {
    const bool has_left = run.begin % image.size.columns > 0;
    const bool has_right = run.end % image.size.columns > 0;
    const float either = has_left || has_right ? ratio(has_left ? run.begin - 1 : run.end) : 1;
    const float right = has_right ? ratio(run.end) : either;
    for (Index n = run.begin; n < run.end; ++n) {
      const float share = static_cast<float>(n - run.begin + 1) / static_cast<float>(run.size() + 1);
      image.values[n] = (either + share * (right - either)) * expected(n) - kFloor;
    }
  }
  return image;
}

}  // namespace recon
