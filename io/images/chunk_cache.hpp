#pragma once

#include <array>

#include "io/images/image_file.hpp"

namespace recon::io {

/// Past this, a cache holds only a part of what one frame touches.
inline constexpr Index kMostChunkCacheBytes = 1024 * kMiB;

/// Measures the room for all chunks that one frame of a stack touches. Without it, a chunk that spans frames
/// is read and unpacked again for each of them.
class ChunkCache {
 public:
  /// Takes in a stack, or one of its parts, which each get a cache of the same size. The axes are frames,
  /// rows and columns.
  void add(const std::array<std::uint64_t, 3>& size, const std::array<std::uint64_t, 3>& chunk,
           Index sample_bytes);

  /// Counts all parts together, and is 0 if no chunk spans frames.
  [[nodiscard]] Index bytes() const { return parts_ * bytes_each(); }
  [[nodiscard]] Index bytes_each() const;
  [[nodiscard]] Index chunks_each() const { return layer_chunks_; }
  /// Tells whether these rows are one band of a frame of this height, as SourceInfo explains.
  [[nodiscard]] bool is_band(Range rows, Index height) const;
  /// Returns the cache that has room only for the chunks that one band of a frame touches.
  [[nodiscard]] ChunkCache for_bands() const;
  /// Adds the cache to the layout's resident bytes, and says how the stack is best read.
  void describe_in(ImageLayout& layout) const;

 private:
  /// This is 0 unless the frames are better read in bands.
  [[nodiscard]] Index band_rows(Index height) const;
  [[nodiscard]] Index strips_in_band() const;

  Index parts_ = 0;
  Index layer_bytes_ = 0;
  Index layer_chunks_ = 0;
  // A strip is one row of a layer's chunks. It has no rows if the parts disagree about them.
  Index strip_bytes_ = 0;
  Index strip_rows_ = 0;
  Index height_ = 0;
};

}  // namespace recon::io
