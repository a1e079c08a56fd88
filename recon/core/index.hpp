#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace recon {

/// Every count, offset and byte size has this type.
using Index = std::int64_t;

inline constexpr Index kMiB = Index{1} << 20;
inline constexpr Index kFloatBytes = sizeof(float);

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

/// A range holds the indices from `begin` up to, but without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr bool contains(Index index) const { return index >= begin && index < end; }
  [[nodiscard]] constexpr Range widened(Index margin) const { return {begin - margin, end + margin}; }
  /// Returns at most `length` indices, starting at `first`.
  [[nodiscard]] constexpr Range piece(Index first, Index length) const {
    return {first, std::min(first + length, end)};
  }
  /// Returns the indices from `first` up to the next multiple of `length`.
  [[nodiscard]] constexpr Range aligned_piece(Index first, Index length) const {
    return piece(first, length - first % length);
  }
  /// Returns what is left without `other`, which must not lie in the middle.
  [[nodiscard]] constexpr Range without(Range other) const {
    if (other.empty()) return *this;
    return other.begin <= begin ? Range{std::clamp(other.end, begin, end), end}
                                : Range{begin, std::min(other.begin, end)};
  }
  /// Returns the part inside [0, count), or the nearest single index if there is none.
  [[nodiscard]] constexpr Range clamped(Index count) const {
    const Index first = std::clamp<Index>(begin, 0, count - 1);
    return {first, std::clamp<Index>(end, first + 1, count)};
  }
  bool operator==(const Range&) const = default;
};

constexpr Range intersection(Range a, Range b) {
  const Index begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

/// Returns at most `most` of the indices below `count`, each in the middle of an equal share.
inline std::vector<Index> spread_indices(Index count, Index most) {
  std::vector<Index> indices(std::min(count, most));
  for (Index n = 0; n < std::ssize(indices); ++n)
    indices[n] = (2 * n + 1) * count / (2 * std::ssize(indices));
  return indices;
}

}  // namespace recon
