#include "io/images/hdf5/hdf5_chunks.hpp"

#include <array>

#include "io/images/hdf5/hdf5_library.hpp"
#include "io/images/hdf5/hdf5_parts.hpp"
#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"

namespace recon::io {
namespace {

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

void add_to_cache(ChunkCache& cache, hid_t part) {
  const auto [size, chunk] = StackShape(part);
  if (chunk[0] > 0) cache.add(size, chunk, static_cast<Index>(H5Tget_size(H5Id(H5Dget_type(part)))));
}

void set_cache(hid_t access, const ChunkCache& cache) {
  // The library rounds the chunks along rows and columns up to powers of two, and drops one of two chunks
  // that share a slot.
  if (cache.bytes() > 0) H5Pset_chunk_cache(access, 4 * cache.chunks_each(), cache.bytes_each(), 0);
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
