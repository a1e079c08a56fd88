#include "io/images/chunk_cache.hpp"

#include <cmath>

namespace recon::io {
namespace {

constexpr Index kMostCachedChunks = 1 << 16;
/// A band of this size makes few enough reads, and fits a small limit.
constexpr Index kBandBytes = 8 * kMiB;

}  // namespace

void ChunkCache::add(const std::array<std::uint64_t, 3>& size, const std::array<std::uint64_t, 3>& chunk,
                     Index sample_bytes) {
  if (chunk[0] < 2) return;
  // These are real numbers, since a damaged file may state sizes whose product overflows.
  const auto real = [](std::uint64_t count) { return static_cast<double>(count); };
  const double down = std::ceil(real(size[1]) / real(chunk[1]));
  const double across = std::ceil(real(size[2]) / real(chunk[2]));
  const double strip = across * real(chunk[0]) * real(chunk[1]) * real(chunk[2]) * real(sample_bytes);
  const auto raise = [](Index& most, double own, Index limit) {
    most = std::max(most, static_cast<Index>(std::min(own, static_cast<double>(limit))));
  };
  raise(layer_bytes_, down * strip, kMostChunkCacheBytes);
  raise(layer_chunks_, down * across, kMostCachedChunks);
  raise(strip_bytes_, strip, kMostChunkCacheBytes);
  const auto rows = static_cast<Index>(std::min<std::uint64_t>(chunk[1], kMostPages));
  const auto height = static_cast<Index>(size[1]);
  strip_rows_ = parts_ == 0 || (rows == strip_rows_ && height == height_) ? rows : 0;
  height_ = height;
  ++parts_;
}

Index ChunkCache::strips_in_band() const {
  return std::max<Index>(kBandBytes / std::max<Index>(parts_ * strip_bytes_, 1), 1);
}

Index ChunkCache::band_rows(Index height) const {
  const Index rows = strips_in_band() * strip_rows_;
  return height == height_ && rows < height ? rows : 0;
}

bool ChunkCache::is_band(Range rows, Index height) const {
  const Index band = band_rows(height);
  return band > 0 && rows == Range{0, height}.piece(rows.begin / band * band, band);
}

ChunkCache ChunkCache::for_bands() const {
  ChunkCache smaller = *this;
  smaller.layer_bytes_ = strips_in_band() * strip_bytes_;
  return smaller;
}

Index ChunkCache::bytes_each() const {
  return parts_ == 0 ? 0 : std::min(layer_bytes_, kMostChunkCacheBytes / parts_);
}

void ChunkCache::describe_in(ImageLayout& layout) const {
  layout.sequential = bytes() > 0;
  layout.band_rows = band_rows(layout.size.rows);
  // The heap of the thread that has read one band may keep its memory while another reads the next.
  layout.band_bytes = layout.resident_bytes + 2 * for_bands().bytes();
  layout.resident_bytes += bytes();
}

}  // namespace recon::io
