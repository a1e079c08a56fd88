#include "recon/artefacts/edge_keeping_filter.hpp"

#include "recon/cpu/bilateral.hpp"

namespace recon {
namespace {

/// The first step compares voxels that are blurred this much, so that noise does not pass for an edge.
constexpr float kGuideBlur = 0.7F;
/// This share of every voxel stays as it was, so that even the faintest detail leaves a trace.
constexpr float kUntouched = 0.06F;

/// A strip holds some lines of some slices, with the halo all round. The volume's faces are repeated.
class VoxelStrip {
 public:
  static constexpr Index kHalo = EdgeKeepingFilter::kHalo;

  VoxelStrip(Index width, Index slices)
      : pitch_(width + 2 * kHalo + kMostLanes), values_(pitch_ * kLines * (slices + 2 * kHalo)) {}

  /// Indices are counted from the first voxel that is not halo.
  [[nodiscard]] float* line(Index j, Index k) {
    return &values_[((k + kHalo) * kLines + j + kHalo) * pitch_ + kHalo];
  }

  [[nodiscard]] cpu::NineLines around(Index i, Index j, Index k, Index step) {
    cpu::NineLines lines{};
    for (Index n = 0; n < 9; ++n) lines[n] = line(j + (n % 3 - 1) * step, k + (n / 3 - 1) * step) + i;
    return lines;
  }

 private:
  static constexpr Index kLines = EdgeKeepingFilter::kStripLines + 2 * kHalo;

  Index pitch_;
  std::vector<float> values_;
};

void finish_line(const float* was, const float* smooth, std::span<float> made) {
  for (std::size_t i = 0; i < made.size(); ++i)
    made[i] = was[i] == kUnseenVoxel ? kUnseenVoxel : smooth[i] + kUntouched * (was[i] - smooth[i]);
}

}  // namespace

void EdgeKeepingFilter::apply(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
                              const Threads& threads) const {
  const Index width = grid.size[0];
  const Index height = grid.size[1];
  // Narrow strips stay in the cache.
  constexpr Index kStripWidth = 252;
  const Index across = ceil_div(width, kStripWidth);
  std::vector<std::optional<std::array<VoxelStrip, 3>>> held(threads.count());
  threads.for_each(across * ceil_div(height, kStripLines), [&](Index item) {
    const Range columns = Range{0, width}.piece(item % across * kStripWidth, kStripWidth);
    const Range lines = Range{0, height}.piece(item / across * kStripLines, kStripLines);
    const Index count = columns.size();
    auto& own = held[Threads::worker()];
    const auto strip = [&] { return VoxelStrip(std::min(width, kStripWidth), slices.size()); };
    if (!own) own = {strip(), strip(), strip()};
    auto& [given, guide, near] = *own;
    const auto for_each_line = [&](Index margin, const auto& task) {
      for (Index k = -margin; k < slices.size() + margin; ++k) {
        for (Index j = -margin; j < lines.size() + margin; ++j) task(j, k);
      }
    };
    const auto source = [&](Index j, Index k) {
      return in(slices.begin + k) + std::clamp<Index>(lines.begin + j, 0, height - 1) * width;
    };

    for_each_line(kHalo, [&](Index j, Index k) {
      const Range there = columns.widened(kHalo).clamped(width);
      float* first = given.line(j, k) + there.begin - columns.begin;
      float* end =
          std::replace_copy(source(j, k) + there.begin, source(j, k) + there.end, first, kUnseenVoxel, 0.0F);
      std::fill(given.line(j, k) - kHalo, first, *first);
      std::fill(end, given.line(j, k) + count + kHalo, end[-1]);
    });
    if (limits_[0] > 0) {
      for_each_line(3, [&](Index j, Index k) {
        cpu::blur_line(given.around(-3, j, k, 1), kGuideBlur, count + 6, guide.line(j, k) - 3);
      });
      for_each_line(2, [&](Index j, Index k) {
        cpu::bilateral_line(given.around(-2, j, k, 1), guide.around(-2, j, k, 1), 1,
                            static_cast<float>(limits_[0]), count + 4, near.line(j, k) - 2);
      });
    }
    VoxelStrip& first = limits_[0] > 0 ? near : given;
    for_each_line(0, [&](Index j, Index k) {
      float* made = &out[(k * height + lines.begin + j) * width + columns.begin];
      float* smooth = limits_[1] > 0 ? guide.line(0, 0) : first.line(j, k);
      if (limits_[1] > 0) {
        const cpu::NineLines wide = first.around(0, j, k, 2);
        cpu::bilateral_line(wide, wide, 2, static_cast<float>(limits_[1]), count, smooth);
      }
      finish_line(source(j, k) + columns.begin, smooth, {made, made + count});
    });
  });
}

}  // namespace recon
