#include "io/images/hdf5/hdf5_structures.hpp"

#include <bit>

// The library exports this, but installs no header for it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::uint32_t H5_checksum_metadata(const void* data, std::size_t bytes, std::uint32_t seed);

namespace recon::io {
namespace {

/// A thousand bytes for each of the most views.
constexpr Index kMostMapBytes = 256 * kMiB;

/// Each check is given the place of a structure's signature.
class Hdf5Structures {
 public:
  Hdf5Structures(const InputFile& file, Index base) : file_(&file), base_(base) {
    const Index sizes = base + (byte_at(base + 8) < 2 ? 13 : 9);
    address_bytes_ = byte_at(sizes);
    length_bytes_ = byte_at(sizes + 1);
  }

  /// It holds strings and the maps of virtual datasets. It and each of its objects begin with 8 bytes and a
  /// size. Object 0 is the free space, whose size includes those.
  [[nodiscard]] bool is_global_heap(Index begin) const {
    const Index head = round_up(8 + length_bytes_, 8);
    const Index end = begin + length_at(begin + 8);
    Index at = begin + head;
    for (Index objects = 0; at + head <= end; ++objects) {
      const Index size = length_at(at + 8);
      const Index step = number_at(at, 2) == 0 ? size : head + round_up(size, 8);
      if (step < head || objects > UINT16_MAX || at + step > std::min(end, file_->size())) return false;
      if (number_at(at, 2) != 0 && is_damaged_map({at + head, at + head + size})) return false;
      at += step;
    }
    return at <= end && end <= file_->size();
  }

  /// It holds the names of a group. Each free block begins with the offset of the next, or with 1.
  [[nodiscard]] bool is_local_heap(Index begin) const {
    const Index size = length_at(begin + 8);
    const Index data = address_at(begin + 8 + 2 * length_bytes_);
    Index seen = -1;
    Index free = length_at(begin + 8 + length_bytes_);
    for (std::size_t steps = 1; free != 1 && free < size; ++steps) {
      if (free == seen) return false;
      if (std::has_single_bit(steps)) seen = free;  // Brent's way to find a cycle
      free = length_at(data + free);
    }
    return size <= file_->size();
  }

  /// Its children must be one level lower. Keys lie between them: a length in a group's tree, and in a tree
  /// of chunks 8 bytes and 8 for each dimension, whose number the node does not state.
  [[nodiscard]] bool is_tree_node(Index begin, Index bytes) const {
    const Index level = byte_at(begin + 5);
    const auto descends = [&](Index key) {
      Index at = begin + 8 + 2 * address_bytes_ + key;
      for (Index left = number_at(begin + 6, 2); left > 0; --left, at += address_bytes_ + key) {
        if (at + address_bytes_ > begin + bytes || !is_node_of_level(address_at(at), level - 1)) return false;
      }
      return true;
    };
    if (level == 0) return true;
    if (byte_at(begin + 4) == 0) return descends(length_bytes_);
    constexpr Index kMostDimensions = 33;
    for (Index dimensions = 1; dimensions <= kMostDimensions; ++dimensions) {
      if (descends(8 + 8 * dimensions)) return true;
    }
    return false;
  }

 private:
  /// The library parses a virtual dataset's map before it compares the checksum at its end. A map is known by
  /// its start: version 0, a count of parts, and the first part's two names.
  [[nodiscard]] bool is_damaged_map(Range object) const {
    const Index names = object.begin + 1 + length_bytes_;
    if (names + 8 > object.end || byte_at(object.begin) != 0) return false;
    if (const Index parts = length_at(object.begin + 1); parts < 1 || parts > object.size()) return false;
    const std::string start = file_->bytes_at(object.piece(names, 4096));
    std::string_view rest = start;
    for (int name = 0; name < 2; ++name) {
      const std::size_t stop =
          std::ranges::find_if(rest, [](unsigned char c) { return c < ' '; }) - rest.begin();
      if (stop == 0 || stop == rest.size() || rest[stop] != 0) return false;
      rest.remove_prefix(stop + 1);
    }
    if (object.size() > kMostMapBytes) return true;
    const std::string map = file_->bytes_at({object.begin, object.end - 4});
    return H5_checksum_metadata(map.data(), map.size(), 0) != number_at(object.end - 4, 4);
  }

  [[nodiscard]] bool is_node_of_level(Index at, Index level) const {
    return at + 8 <= file_->size() && file_->bytes_at({at, at + 4}) == "TREE" && byte_at(at + 5) == level;
  }

  /// Capped, so that sums of a few cannot overflow.
  [[nodiscard]] Index number_at(Index at, Index bytes) const {
    std::uint64_t number = 0;
    file_->read(at, std::as_writable_bytes(std::span(&number, 1)).first(std::min<Index>(bytes, 8)));
    return static_cast<Index>(std::min<std::uint64_t>(number, INT64_MAX / 8));
  }
  [[nodiscard]] Index byte_at(Index at) const { return number_at(at, 1); }
  [[nodiscard]] Index length_at(Index at) const { return number_at(at, length_bytes_); }
  [[nodiscard]] Index address_at(Index at) const { return base_ + number_at(at, address_bytes_); }

  const InputFile* file_;
  Index base_;
  Index address_bytes_;
  Index length_bytes_;
};

}  // namespace

Hdf5Writer hdf5_writer_of(const InputFile& file) {
  constexpr Index kFlagsAt = 11;
  // The superblock follows a user's block of 0, 512, 1024, 2048 or more bytes.
  for (Index base = 0; base + kFlagsAt < file.size(); base = std::max<Index>(2 * base, 512)) {
    const std::string start = file.bytes_at({base, base + kFlagsAt + 1});
    if (!start.starts_with("\x89HDF\r\n\x1A\n")) continue;
    const int flags = start[8] >= 3 ? start[kFlagsAt] & 5 : 0;
    if (flags == 0) break;
    return flags == 5 ? Hdf5Writer::swmr : Hdf5Writer::exclusive;
  }
  return Hdf5Writer::none;
}

bool is_sound_hdf5_structure(const InputFile& file, Index base, Index place, H5FD_mem_t kind,
                             std::string_view bytes) {
  if (kind == H5FD_MEM_LHEAP && bytes.starts_with("HEAP"))
    return Hdf5Structures(file, base).is_local_heap(place);
  if (kind == H5FD_MEM_BTREE && bytes.starts_with("TREE"))
    return Hdf5Structures(file, base).is_tree_node(place, std::ssize(bytes));
  // A global heap is read as pixels are, so only its signature tells it.
  return !bytes.starts_with("GCOL\1") || Hdf5Structures(file, base).is_global_heap(place);
}

}  // namespace recon::io
