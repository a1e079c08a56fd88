#include "recon/artefacts/metal_parts.hpp"

#include <numeric>
#include <ranges>

#include "recon/artefacts/materials.hpp"
#include "recon/artefacts/metal_trace.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

/// Marks the voxels of a slice that reach `level`, and that the marked ones enclose.
void fill_holes(std::span<const float> values, Index width, float level, std::span<float> marks) {
  if (std::ranges::max(marks) == 0) return;
  const Index count = std::ssize(values);
  std::vector<std::uint8_t> outside(count);
  std::vector<Index> open;
  const auto reach = [&](Index n) {
    if (n < 0 || n >= count || outside[n] != 0 || marks[n] > 0) return;
    outside[n] = 1;
    open.push_back(n);
  };
  for (Index n = 0; n < count; n += width) reach(n);
  while (!open.empty()) {
    const Index n = open.back();
    open.pop_back();
    for (const Index next : {n - width, n + width, n - 1, n + 1}) reach(next);
  }
  for (Index n = 0; n < count; ++n) {
    if (outside[n] == 0 && values[n] >= level) marks[n] = 1;
  }
}

/// Gives a value for each slice.
template <class Value>
std::vector<float> of_slices(const VoxelSpace& space, const Voxels& values, const Value& value) {
  const Index count = space.grid().slice_voxels();
  std::vector<float> all(space.grid().size[2]);
  space.threads().for_each(std::ssize(all),
                           [&](Index k) { all[k] = value(std::span(values).subspan(k * count, count)); });
  return all;
}

float peak_of(const VoxelSpace& space, const Voxels& values) {
  return std::ranges::max(of_slices(space, values, std::ranges::max));
}

double sum_of(const VoxelSpace& space, const Voxels& values) {
  const std::vector<float> sums =
      of_slices(space, values, [](auto slice) { return std::accumulate(slice.begin(), slice.end(), 0.0F); });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Gives 1 for the voxels that reach the level and are too dense for streaks, and else 0.
Voxels densest_in(const VoxelSpace& space, const Voxels& values, float level) {
  // No streak reaches this share of the metal that draws it.
  constexpr float kAboveStreaks = 0.42F;
  const Voxels smooth = space.blurred(values);
  const float rim = kAboveStreaks * peak_of(space, smooth);
  return space.each(
      [&](Index n) { return values[n] >= std::max(level, rim) && smooth[n] >= rim ? 1.0F : 0.0F; });
}

/// Gives the voxels of a line that may lie within a voxel of a grid. The line is given in the grid's indices.
Range within(const VolumeGrid& grid, Vec3 start, Vec3 step, Index count) {
  double first = 0;
  auto last = static_cast<double>(count - 1);
  for (int axis = 0; const auto [from, by] :
                     {std::pair(start.x, step.x), std::pair(start.y, step.y), std::pair(start.z, step.z)}) {
    const std::array ends{-1 - from, static_cast<double>(grid.size[axis++]) - from};
    if (by == 0 && (ends[0] > 0 || ends[1] < 0)) return {};
    if (by == 0) continue;
    first = std::max(first, std::min(ends[0] / by, ends[1] / by));
    last = std::min(last, std::max(ends[0] / by, ends[1] / by));
  }
  return first <= last ? Range{static_cast<Index>(first), static_cast<Index>(last) + 1} : Range{};
}

class MetalRestorer final : public VolumeFilter {
 public:
  MetalRestorer(Model metal, Model levels, float share)
      : metal_(std::move(metal)), levels_(std::move(levels)), share_(share) {}

  [[nodiscard]] Index halo() const override { return 0; }

  void apply(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
             const Threads& threads) const override {
    const Index width = grid.size[0];
    const Vec3 step = in_own_voxels(grid.step(0));
    // The levels reach a voxel further than the metal, so one look tells if so many voxels have none.
    const auto stride = std::clamp<Index>(static_cast<Index>(2 / norm(step)), 1, 32);
    // An edge is about as wide as one of the volume's voxels.
    const auto edge = static_cast<float>(std::clamp(0.6 * norm(step), 0.15, 0.5));
    change_lines(grid, in, slices, out, threads, [&](Vec3 start, std::span<float> to) {
      const Vec3 in_metal = in_own_voxels(start - metal_.grid().origin());
      const Vec3 in_levels = in_own_voxels(start - levels_.grid().origin());
      const Range near = within(levels_.grid(), in_levels, step, width);
      for (Index first = near.begin / stride * stride; first < near.end; first += stride) {
        const Index middle = first + stride / 2;
        if (levels_.at(in_levels + static_cast<double>(middle) * step) == 0) continue;
        for (Index i = first; i < std::min(first + stride, width); ++i) {
          const Vec3 along = static_cast<double>(i) * step;
          const float metal = metal_.at(in_metal + along);
          // An unseen voxel is so far below 0 that this leaves it as it is.
          if (metal > 0)
            to[i] += share_ * metal * ramp(metal / levels_.at(in_levels + along), 0.5F - edge, 0.5F);
        }
      }
    });
  }

 private:
  [[nodiscard]] Vec3 in_own_voxels(Vec3 vector) const {
    const VolumeGrid& own = metal_.grid();
    const auto along = [&](int axis) { return dot(vector, own.axes[axis]) / own.voxel_mm[axis]; };
    return {along(0), along(1), along(2)};
  }

  Model metal_;
  Model levels_;
  float share_;
};

}  // namespace

MetalParts find_metal_parts(const Scout& scout, const Voxels& first, float level) {
  constexpr int kMostRounds = 3;
  const Index slice = scout.grid().slice_voxels();
  MetalParts parts;
  Voxels left = first;
  double found = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    Voxels marks = densest_in(scout, left, level);
    const double more = sum_of(scout, marks);
    if (round > 0 && more == 0) break;
    marks = scout.greatest(marks, 1);
    parts.near =
        round == 0 ? std::move(marks) : scout.each([&](Index n) { return parts.near[n] + marks[n]; });
    // No bridged volume shows what metal encloses, and a part that stops the beam is darker within.
    scout.threads().for_each(scout.grid().size[2], [&](Index k) {
      fill_holes(std::span(first).subspan(k * slice, slice), scout.grid().size[0], level,
                 std::span(parts.near).subspan(k * slice, slice));
    });
    // So little more metal has drawn no streaks that count.
    if (50 * more < found) break;
    found += more;
    const std::vector<Raster> traces =
        scout.project(scout.each([&](Index n) { return parts.near[n] > 0 ? std::max(first[n], 0.0F) : 0; }));
    parts.rest = scout.reconstruct(
        Filter::hann, [&](Index view, Raster& image) { image = bridged(image, traces[view], {}); });
    parts.light = find_materials(scout, scout.blurred(parts.rest)).light;
    // Bridging blurs a thin part, and hides it in some views.
    const float stands_out = std::max(1.7F * parts.light, level / 3);
    left = scout.each([&](Index n) {
      return parts.near[n] == 0 && parts.rest[n] > stands_out ? std::min(first[n], 3 * parts.rest[n]) : 0;
    });
  }
  return parts;
}

Voxels with_attached_parts(const Scout& scout, const Voxels& near, const Voxels& first, const Voxels& missing,
                           float level) {
  const Voxels round = scout.greatest(near, 3);
  std::vector<float> usual;
  for (const Index n : spread_indices(std::ssize(near), 300'007)) {
    if (round[n] > 0 && near[n] == 0) usual.push_back(missing[n]);
  }
  // Noise and streaks must not pass for metal.
  const float least = std::max(level / 4, 6 * robust_deviation(std::move(usual)));
  const Voxels more = scout.greatest(scout.each([&](Index n) {
    return round[n] > 0 && near[n] == 0 && missing[n] > least && first[n] > level / 2 ? 1.0F : 0.0F;
  }),
                                     1);
  return scout.each([&](Index n) { return near[n] + more[n]; });
}

Voxels evened(const VoxelSpace& space, const Voxels& metal) {
  const Voxels tops = space.blurred(space.greatest(space.blurred(metal), 2));
  // This is the level of most of the metal.
  std::vector<std::vector<float>> in_slices(space.grid().size[2]);
  const Index count = space.grid().slice_voxels();
  space.threads().for_each(std::ssize(in_slices), [&](Index k) {
    for (Index n = k * count; n < (k + 1) * count; ++n) {
      if (metal[n] > 0.7F * tops[n]) in_slices[k].push_back(metal[n]);
    }
  });
  const auto all = std::views::join(in_slices);
  const float level = median(std::vector(all.begin(), all.end()));
  return space.each([&](Index n) {
    if (metal[n] <= 0) return 0.0F;
    const float alike = 1 - ramp(std::max(tops[n] / level, level / tops[n]), 1.5F, 1.9F);
    return std::lerp(metal[n], level * ramp(metal[n] / tops[n], 0.05F, 0.95F), alike);
  });
}

Voxels levels_round(const VoxelSpace& space, const Voxels& metal, const Voxels& deep) {
  const Voxels tops = space.greatest(metal, 2);
  // A voxel that is nearly as dense as any near it lies within a part, and not in the blur of another.
  const Voxels lightest = space.least(
      space.each([&](Index n) { return metal[n] > 0.6F * tops[n] ? metal[n] / 2 + tops[n] / 2 : FLT_MAX; }),
      2);
  return space.each([&](Index n) {
    return deep[n] > 0 ? std::min(metal[n] + 1e-6F, tops[n]) : std::min(tops[n], lightest[n]);
  });
}

std::shared_ptr<const VolumeFilter> metal_restorer(Model metal, Model levels, float share) {
  return std::make_shared<MetalRestorer>(std::move(metal), std::move(levels), share);
}

}  // namespace recon
