#include "recon/artefacts/materials.hpp"

#include <numeric>
#include <ranges>

#include "recon/core/quantile.hpp"

namespace recon {
namespace {

constexpr Index kLeastFlatVoxels = 40;

/// Positive floats have the order of their bits, and a radix sort takes a tenth of the time of any other.
void sort_positive(std::vector<float>& values) {
  constexpr int kDigitBits = 11;
  std::vector<float> sorted(values.size());
  for (int shift = 0; shift < 32; shift += kDigitBits) {
    const auto digit = [&](float value) {
      return std::bit_cast<std::uint32_t>(value) >> shift & ((1 << kDigitBits) - 1);
    };
    std::vector<Index> places(1 << kDigitBits);
    for (const float value : values) ++places[digit(value)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), Index{0});
    for (const float value : values) sorted[places[digit(value)]++] = value;
    values.swap(sorted);
  }
}

/// Gives the index at which sorted values are best split in two, by Otsu's rule for their logarithms.
Index best_split(std::span<const float> sorted) {
  std::vector<double> sums{0};
  for (const float value : sorted) sums.push_back(sums.back() + math::log(value));
  const Index count = std::ssize(sorted);
  Index best = 0;
  double most = 0;
  for (Index n = kLeastFlatVoxels; n <= count - kLeastFlatVoxels; ++n) {
    const auto below = static_cast<double>(n);
    const auto above = static_cast<double>(count - n);
    const double between = below * above * math::pow((sums.back() - sums[n]) / above - sums[n] / below, 2);
    if (between > most) best = n;
    most = std::max(most, between);
  }
  return best;
}

class MaterialFinder {
  struct Sample {
    Index voxel;
    float value;
    float least_near;  ///< This is the least value within three voxels.
    bool is_flat;
  };

  [[nodiscard]] auto samples() const { return std::views::join(sampled_); }

 public:
  MaterialFinder(const Scout& scout, const Voxels& smooth) : scout_(&scout), smooth_(&smooth) {
    const std::vector<Index> voxels = spread_indices(scout.grid().voxels(), 600'011);
    const Voxels least = scout.least(smooth, 1);
    const Voxels greatest = scout.greatest(smooth, 1);
    const Voxels least_near = scout.least(least, 2);
    constexpr Index kPiece = 8192;
    sampled_.resize(ceil_div(std::ssize(voxels), kPiece));
    scout.threads().for_each(std::ssize(sampled_), [&](Index piece) {
      const Range own = Range{0, std::ssize(voxels)}.piece(piece * kPiece, kPiece);
      for (const Index n : std::span(voxels).subspan(own.begin, own.size())) {
        if (scout.well_seen()[n] == 0) continue;
        sampled_[piece].push_back(
            {n, smooth[n], least_near[n], least[n] > 0 && least[n] > 0.75F * greatest[n]});
      }
    });
  }

  /// Gives the sorted values of the voxels that differ little from their neighbours.
  [[nodiscard]] std::vector<float> flat_values() const {
    std::vector<float> values;
    for (const Sample& sample : samples()) {
      if (sample.is_flat) values.push_back(sample.value);
    }
    sort_positive(values);
    return values;
  }

  /// Says whether a level is a material's. Far more voxels then have it than half of it, and the way from
  /// there to air is short. Haze and streaks are the more common the fainter they are.
  [[nodiscard]] bool stands_out(float level) const {
    const auto count_near = [&](float middle) {
      return std::ranges::count_if(
          samples(), [&](const Sample& sample) { return std::abs(sample.value - middle) < level / 6; });
    };
    return 2 * count_near(level) > 3 * count_near(level / 2) && has_edge(0, level);
  }

  /// Says whether the volume steps from one level to the other within a few voxels, in many places.
  [[nodiscard]] bool has_edge(float low, float high) const {
    std::vector<float> slopes;
    for (const Sample& sample : samples()) {
      // On the way from a material to air, any level is passed steeply.
      if (std::abs(sample.value - (low + high) / 2) < (high - low) / 6 &&
          (low == 0 || sample.least_near > low / 2))
        slopes.push_back(scout_->slope(*smooth_, sample.voxel));
    }
    return std::ssize(slopes) >= kLeastFlatVoxels && quantile(std::move(slopes), 0.7) > (high - low) / 7;
  }

  /// Gives the level of parts that are too thin to be flat anywhere, or 0 if they hardly count.
  [[nodiscard]] float thin_parts_above(float light) const {
    std::vector<float> values;
    double mass = 0;
    double all = 0;
    for (const Sample& sample : samples()) {
      const float value = sample.value;
      all += value > light / 2 ? value : 0;
      mass += value > 2 * light ? values.emplace_back(value) : 0;
    }
    return mass > 0.005 * all ? quantile(std::move(values), 0.95) : 0;
  }

 private:
  const Scout* scout_;
  const Voxels* smooth_;
  std::vector<std::vector<Sample>> sampled_;
};

}  // namespace

float Materials::snapped(float value) const {
  if (light == 0) return std::max(value, 0.0F);
  const auto between_levels = [&](float low, float high) {
    return low + (high - low) * ramp(value, low + 0.3F * (high - low), high - 0.3F * (high - low));
  };
  const float top = std::max(light, dense);
  if (value < light) return between_levels(0, light);
  return value < top ? between_levels(light, top) : top + (value - top) * ramp(value, 1.3F * top, 1.6F * top);
}

float Materials::dense_excess(float value) const {
  return (dense - light) * ramp(value, light + (dense - light) / 5, dense);
}

Materials find_materials(const Scout& scout, const Voxels& smooth) {
  const MaterialFinder finder(scout, smooth);
  const std::vector<float> values = finder.flat_values();
  const auto middle_of = [](std::span<const float> sorted) { return sorted[sorted.size() / 2]; };
  std::span<const float> left = values;
  for (int round = 0; round < 4 && std::ssize(left) >= kLeastFlatVoxels; ++round) {
    const Index split = best_split(left);
    const float low = middle_of(split > 0 ? left.first(split) : left);
    // Cupping and edges put some of the light material among the dense.
    const float high = left[split + (std::ssize(left) - split) * 2 / 3];
    const bool are_apart = high > 1.2F * low;
    if (are_apart && (25 * split < std::ssize(left) || low < high / 60 || !finder.stands_out(low))) {
      left = left.subspan(split);
    } else if (are_apart && finder.has_edge(low, high)) {
      return {low, high};
    } else {
      const float level = middle_of(left);
      return finder.stands_out(level) ? Materials{level, finder.thin_parts_above(level)} : Materials{};
    }
  }
  return {};
}

}  // namespace recon
