#include "recon/artefacts/materials.hpp"

#include "recon/core/quantile.hpp"

namespace recon {
namespace {

constexpr Index kLeastFlatVoxels = 40;

/// Gives 0 up to `from`, 1 from `to` on, and a straight line between.
float ramp(float value, float from, float to) { return std::clamp((value - from) / (to - from), 0.0F, 1.0F); }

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
 public:
  MaterialFinder(const Scout& scout, const Voxels& smooth) : scout_(&scout), smooth_(&smooth) {
    const Voxels& inside = scout.well_seen();
    for (const Index n : spread_indices(scout.grid().voxels(), 600'011)) {
      if (inside[n] > 0) sampled_.push_back(n);
    }
    least_near_ = scout.least(smooth, 3);
  }

  /// Gives the sorted values of the voxels that differ little from their neighbours.
  [[nodiscard]] std::vector<float> flat_values() const {
    const Voxels least = scout_->least(*smooth_, 1);
    const Voxels greatest = scout_->greatest(*smooth_, 1);
    std::vector<float> values;
    for (const Index n : sampled_) {
      if (least[n] > 0 && least[n] > 0.75F * greatest[n]) values.push_back((*smooth_)[n]);
    }
    std::ranges::sort(values);
    return values;
  }

  /// Says whether a level is a material's. Far more voxels then have it than half of it, and the way from
  /// there to air is short. Haze and streaks are the more common the fainter they are.
  [[nodiscard]] bool stands_out(float level) const {
    const auto count_near = [&](float middle) {
      return std::ranges::count_if(sampled_,
                                   [&](Index n) { return std::abs((*smooth_)[n] - middle) < level / 6; });
    };
    return 2 * count_near(level) > 3 * count_near(level / 2) && has_edge(0, level);
  }

  /// Says whether the volume steps from one level to the other within a few voxels, in many places.
  [[nodiscard]] bool has_edge(float low, float high) const {
    std::vector<float> slopes;
    for (const Index n : sampled_) {
      // On the way from a material to air, any level is passed steeply.
      if (std::abs((*smooth_)[n] - (low + high) / 2) < (high - low) / 6 &&
          (low == 0 || least_near_[n] > low / 2))
        slopes.push_back(scout_->slope(*smooth_, n));
    }
    return std::ssize(slopes) >= kLeastFlatVoxels && quantile(std::move(slopes), 0.7) > (high - low) / 7;
  }

  /// Gives the level of parts that are too thin to be flat anywhere, or 0 if they hardly count.
  [[nodiscard]] float thin_parts_above(float light) const {
    std::vector<float> values;
    double mass = 0;
    double all = 0;
    for (const Index n : sampled_) {
      const float value = (*smooth_)[n];
      all += value > light / 2 ? value : 0;
      mass += value > 2 * light ? values.emplace_back(value) : 0;
    }
    return mass > 0.005 * all ? quantile(std::move(values), 0.95) : 0;
  }

 private:
  const Scout* scout_;
  const Voxels* smooth_;
  std::vector<Index> sampled_;
  Voxels least_near_;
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
