#include "io/images/zarr/zarr_array.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "io/system/file_status.hpp"
#include "io/system/replacement.hpp"

namespace recon::io {
namespace {

constexpr Index kMostZarrAxes = 32;
constexpr Index kMostZarrChunks = 8'000'000;
/// Blosc packs no more than 2 GiB, and ISA-L counts as far.
constexpr Index kMostZarrChunkBytes = 1920 * kMiB;

/// Zarr 3 may give a codec by its name alone.
std::string codec_name(const Json& codec) { return codec.is_string() ? codec : codec.at("name"); }

Json configuration_of(const Json& codec) {
  return codec.contains("configuration") ? codec["configuration"] : Json::object();
}

/// This is a real number, since a damaged file may state sizes whose product overflows.
double count_pieces(const ZarrArray::Indices& whole, const ZarrArray::Indices& piece) {
  double count = 1;
  for (std::size_t axis = 0; axis < whole.size(); ++axis)
    count *= std::ceil(static_cast<double>(whole[axis]) / static_cast<double>(piece[axis]));
  return count;
}

ZarrArray::Indices indices_in(const Json& list) {
  ZarrArray::Indices indices;
  for (const double number : list.get<std::vector<double>>())
    indices.push_back(static_cast<Index>(std::clamp(number, -1.0, 1e15)));
  return indices;
}

}  // namespace

ZarrArray::ZarrArray(const ZarrNode& node, bool may_be_sparse)
    : folder_(node.folder),
      metadata_file_(node.metadata_file),
      stamp_(file_stamp(metadata_file_, false)),
      may_be_sparse_(may_be_sparse) {
  node.interpret([&] {
    type_ = &zarr_type_of(node);
    fill_ = zarr_fill_of(node, *type_);
    shape_ = indices_in(node.metadata.at("shape"));
    axis_order_.resize(shape_.size());
    std::iota(axis_order_.begin(), axis_order_.end(), 0);
    node.version == 2 ? describe_version_2(node.metadata) : describe_version_3(node.metadata);
  });
  check_sizes();
  strides_ = no_strides_ = Indices(shape_.size());
  chunk_bytes_ = type_->stored_bytes;
  for (const Index axis : std::views::reverse(axis_order_))
    strides_[axis] = std::exchange(chunk_bytes_, chunk_bytes_ * chunk_[axis]);
}

void ZarrArray::describe_version_2(const Json& metadata) {
  chunk_ = file_shape_ = indices_in(metadata.at("chunks"));
  big_endian_ = metadata.at("dtype").get<std::string>().starts_with('>');
  if (metadata.at("order") == "F") std::ranges::reverse(axis_order_);
  if (const Json filters = metadata.value("filters", Json()); !filters.empty())
    throw_unknown_codec(folder_, filters.at(0).at("id").get<std::string>());
  if (const Json& compressor = metadata.at("compressor"); !compressor.is_null())
    codecs_.add(compressor.at("id").get<std::string>(), folder_);
  if (const Json separator = metadata.value("dimension_separator", Json()); !separator.is_null()) {
    separator_ = separator;
  } else if (std::error_code absent; is_directory(folder_ / "0", absent)) {
    separator_ = "/";  // Older programs did not state it.
  }
}

void ZarrArray::describe_version_3(const Json& metadata) {
  const auto refuse = [&](std::string_view what) {
    throw InputError("{} has {:.60}, which recon cannot read. Save it without", folder_.string(), what);
  };
  if (const std::string grid = codec_name(metadata.at("chunk_grid")); grid != "regular")
    refuse(fmt::format("a {} grid of chunks", grid));
  if (!metadata.value("storage_transformers", Json()).empty()) refuse("a storage transformer");
  chunk_ = file_shape_ = indices_in(configuration_of(metadata.at("chunk_grid")).at("chunk_shape"));
  const Json& keys = metadata.at("chunk_key_encoding");
  keys_begin_with_c_ = codec_name(keys) == "default";
  if (!keys_begin_with_c_ && codec_name(keys) != "v2") refuse("chunk keys of the kind " + codec_name(keys));
  separator_ = configuration_of(keys).value("separator", keys_begin_with_c_ ? "/" : ".");

  Json codecs = metadata.at("codecs");
  if (codecs.size() == 1 && codec_name(codecs.at(0)) == "sharding_indexed") {
    const Json shards = configuration_of(codecs.at(0));
    take_shards(shards);
    codecs = shards.at("codecs");
  }
  for (const Json& codec : codecs) {
    if (const std::string name = codec_name(codec); name == "bytes") {
      big_endian_ = configuration_of(codec).value("endian", "little") == "big";
    } else if (name == "transpose") {
      Indices order = indices_in(configuration_of(codec).at("order"));
      if (order.size() != axis_order_.size() || !std::ranges::is_permutation(order, axis_order_))
        throw_damaged(metadata_file_);
      for (Index& axis : order) axis = axis_order_[axis];
      axis_order_ = order;
    } else {
      codecs_.add(name, folder_);
    }
  }
}

void ZarrArray::take_shards(const Json& configuration) {
  sharded_ = true;
  chunk_ = indices_in(configuration.at("chunk_shape"));
  index_comes_first_ = configuration.value("index_location", "end") == "start";
  for (const Json& codec : configuration.at("index_codecs")) {
    const std::string name = codec_name(codec);
    index_has_checksum_ = index_has_checksum_ || name == "crc32c";
    if (name != "crc32c" &&
        (name != "bytes" || configuration_of(codec).value("endian", "little") != "little"))
      throw_unknown_codec(folder_, name);
  }
}

void ZarrArray::check_sizes() {
  require_at_most(folder_, std::ssize(shape_), kMostZarrAxes, "axes");
  if (chunk_.size() != shape_.size() || file_shape_.size() != shape_.size() ||
      (separator_ != "." && separator_ != "/"))
    throw_damaged(metadata_file_);
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] < 1)
      throw InputError("{} is empty: its shape is {}", folder_.string(), fmt::join(shape_, " x "));
    if (chunk_[axis] < 1 || file_shape_[axis] < 1 || file_shape_[axis] % chunk_[axis] != 0)
      throw_damaged(metadata_file_);
  }
  const auto require = [&](double count, Index most, std::string_view what) {
    require_at_most(folder_, static_cast<Index>(std::min(count, 1e18)), most, what);
  };
  require(count_pieces(chunk_, Indices(chunk_.size(), 1)) * static_cast<double>(type_->stored_bytes),
          kMostZarrChunkBytes, "bytes in one chunk");
  require(std::max(count_pieces(shape_, chunk_), count_pieces(file_shape_, chunk_)), kMostZarrChunks,
          "chunks");
}

std::filesystem::path ZarrArray::file_of(const Indices& place) const {
  std::vector<std::string> parts(keys_begin_with_c_ ? 1 : 0, "c");
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    parts.push_back(std::to_string(place[axis] / (file_shape_[axis] / chunk_[axis])));
  return folder_ / fmt::to_string(fmt::join(parts, separator_));
}

std::optional<Range> ZarrArray::find_in_shard(const InputFile& shard, const std::filesystem::path& path,
                                              const Indices& place) const {
  using Entry = std::array<Index, 2>;  // It has an offset and a length.
  Index entry = 0;
  Index entries = 1;
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    const Index along = file_shape_[axis] / chunk_[axis];
    entry = entry * along + place[axis] % along;
    entries *= along;
  }
  const Index index_bytes = entries * Index{sizeof(Entry)} + (index_has_checksum_ ? kZarrChecksumBytes : 0);
  if (shard.size() < index_bytes) throw_cut_off(path, shard.size(), index_bytes);
  const Index index = index_comes_first_ ? 0 : shard.size() - index_bytes;
  if (const std::scoped_lock lock(mutex_); index_has_checksum_ && !checked_shards_.contains(path)) {
    const std::string bytes = shard.bytes_at({index, index + index_bytes});
    if (!ends_with_its_checksum(std::as_bytes(std::span(bytes)))) throw_damaged(path);
    checked_shards_.insert(path);
  }
  const auto [offset, bytes] = shard.number_at<Entry>(index + entry * Index{sizeof(Entry)});
  if (offset == -1 && bytes == -1) return std::nullopt;
  if (offset < 0 || bytes < 0 || bytes > shard.size() - offset) throw_damaged(path);
  return Range{offset, offset + bytes};
}

ZarrArray::Chunk ZarrArray::read(const Indices& place, Buffers& buffers) const {
  const Chunk missing{fill_.data(), &no_strides_, false};
  const std::filesystem::path path = file_of(place);
  // A link that leads nowhere, or a folder that may not be read, is no sign of an empty chunk.
  if (std::error_code error; symlink_status(path, error).type() == std::filesystem::file_type::not_found) {
    if (may_be_sparse_) return missing;
    require_unchanged();
    throw InputError("{} is missing from its volume. Copy it again", path.string());
  }
  const InputFile file(path);
  const std::optional<Range> stored = sharded_ ? find_in_shard(file, path, place) : Range{0, file.size()};
  if (!stored) return missing;
  constexpr Index kMostOverhead = 4096;
  if (stored->size() > chunk_bytes_ + chunk_bytes_ / 16 + kMostOverhead) throw_damaged(path);
  buffers.stored.resize(stored->size());
  file.read(stored->begin, buffers.stored);
  if (!buffers.samples) buffers.samples.reset(new std::byte[chunk_bytes_]);
  if (!codecs_.unpack(buffers.stored, std::span(buffers.samples.get(), chunk_bytes_))) throw_damaged(path);
  return {buffers.samples.get(), &strides_, big_endian_};
}

std::filesystem::path ZarrArray::first_missing_file() const {
  for (Indices place(shape_.size()); !place.empty();) {
    if (std::filesystem::path file = file_of(place); !is_taken(file)) return file;
    for (std::size_t axis = place.size() - 1;; place[axis--] = 0) {
      place[axis] += file_shape_[axis] / chunk_[axis];
      if (place[axis] * chunk_[axis] < shape_[axis]) break;
      if (axis == 0) return {};
    }
  }
  return {};
}

void ZarrArray::require_unchanged() const {
  if (std::error_code absent; !exists(metadata_file_, absent) || file_stamp(metadata_file_, false) != stamp_)
    throw InputError("{} has been changed or moved since it was opened. Open it again", folder_.string());
}

}  // namespace recon::io
