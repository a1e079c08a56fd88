#include "io/images/hdf5/hdf5_chunks.hpp"

#include <array>
#include <cmath>

#include "io/images/hdf5/hdf5_library.hpp"
#include "io/images/hdf5/hdf5_parts.hpp"
#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"

namespace recon::io {
namespace {

/// Past this, only a band of rows stays in the cache.
constexpr Index kMostChunkCacheBytes = 1024 * kMiB;
constexpr Index kMostCachedChunks = 1 << 16;
/// A band of this size makes few enough reads, and fits a small limit.
constexpr Index kBandBytes = 8 * kMiB;

/// The axes are frames, rows and columns. The chunk is all zeros unless this is a stack of numbers in chunks.
struct StackShape {
  std::array<hsize_t, 3> size{1, 1, 1};
  std::array<hsize_t, 3> chunk{};

  explicit StackShape(hid_t dataset) {
    const H5Id space = H5Dget_space(dataset);
    if (!holds_numbers(dataset) || H5Sget_simple_extent_ndims(space) != 3) return;
    H5Sget_simple_extent_dims(space, size.data(), nullptr);
    H5Pget_chunk(H5Id(H5Dget_create_plist(dataset)), 3, chunk.data());
    if (std::ranges::min(chunk) == 0 || std::ranges::min(size) == 0) chunk = {};
  }
};

}  // namespace

void ChunkCache::add(hid_t part) {
  const auto [size, chunk] = StackShape(part);
  if (chunk[0] < 2) return;
  // These are real numbers, since a damaged file may state sizes whose product overflows.
  const auto real = [](hsize_t count) { return static_cast<double>(count); };
  const double down = std::ceil(real(size[1]) / real(chunk[1]));
  const double across = std::ceil(real(size[2]) / real(chunk[2]));
  const double strip =
      across * real(chunk[0]) * real(chunk[1]) * real(chunk[2]) * real(H5Tget_size(H5Id(H5Dget_type(part))));
  const auto raise = [](Index& most, double own, Index limit) {
    most = std::max(most, static_cast<Index>(std::min(own, static_cast<double>(limit))));
  };
  raise(layer_bytes_, down * strip, kMostChunkCacheBytes);
  raise(layer_chunks_, down * across, kMostCachedChunks);
  raise(strip_bytes_, strip, kMostChunkCacheBytes);
  const auto rows = static_cast<Index>(std::min<hsize_t>(chunk[1], kMostPages));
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

void ChunkCache::set_in(hid_t access) const {
  // The library rounds the chunks along rows and columns up to powers of two, and drops one of two chunks
  // that share a slot.
  if (parts_ > 0) H5Pset_chunk_cache(access, 4 * layer_chunks_, bytes_each(), 0);
}

void require_values_in_file(hid_t dataset) {
  const auto extend = [](const hsize_t*, unsigned, haddr_t begin, hsize_t bytes, void* last) {
    auto& end = *static_cast<haddr_t*>(last);
    end = std::max({end, begin, begin + bytes});
    return H5_ITER_CONT;
  };
  const std::filesystem::path file = holder_of(dataset);
  haddr_t end = 0;
  if (const haddr_t begin = H5Dget_offset(dataset); begin != HADDR_UNDEF) {
    extend(nullptr, 0, begin, H5Dget_storage_size(dataset), &end);
  } else if (H5Pget_layout(H5Id(H5Dget_create_plist(dataset))) == H5D_CHUNKED &&
             H5Dchunk_iter(dataset, H5P_DEFAULT, extend, &end) < 0) {
    throw_damaged(file);
  }
  if (end > 0 && end > static_cast<haddr_t>(InputFile(file).size())) throw_damaged(file);
}

Index written_frames(hid_t dataset) {
  const auto [size, chunk] = StackShape(dataset);
  hsize_t frames = std::min<hsize_t>(size[0], kMostPages);
  while (chunk[0] > 0 && frames > 0) {
    const auto start_of = [&](hsize_t count, std::size_t axis) {
      return (count - 1) / chunk[axis] * chunk[axis];
    };
    const std::array last{start_of(frames, 0), start_of(size[1], 1), start_of(size[2], 2)};
    if (hsize_t stored = 0; H5Dget_chunk_storage_size(dataset, last.data(), &stored) >= 0 && stored > 0)
      break;
    frames = last[0];
  }
  return static_cast<Index>(frames);
}

}  // namespace recon::io
