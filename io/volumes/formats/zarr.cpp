// This writes OME-Zarr 0.4, which is Zarr 2. Fiji's readers and zarr-python 2 open nothing later.

#include <blosc.h>

#include <cstring>
#include <map>

#include "io/images/zarr/zarr_node.hpp"
#include "io/volumes/format_sink.hpp"
#include "io/volumes/own_fields.hpp"
#include "io/volumes/pyramid.hpp"
#include "recon/core/memory.hpp"

namespace recon::io {
namespace {

/// A viewer unpacks this many slices to show one, and the writer holds as many. It is even, so that each
/// layer of chunks can be halved by itself.
constexpr Index kChunkSlices = 16;
constexpr Index kChunkEdge = 256;

/// Zarr lists its axes from the slowest to the fastest.
template <class Value>
Json in_zarr_order(const std::array<Value, 3>& xyz) {
  return {xyz[2], xyz[1], xyz[0]};
}

struct ZarrLevel {
  VolumeGrid grid;
  Index voxel_bytes;
  std::array<Index, 3> chunk{std::min(grid.size[0], kChunkEdge), std::min(grid.size[1], kChunkEdge),
                             std::min(grid.size[2], kChunkSlices)};

  [[nodiscard]] Index slice_bytes() const { return grid.slice_voxels() * voxel_bytes; }
  [[nodiscard]] Index layer_bytes() const { return chunk[2] * slice_bytes(); }
  [[nodiscard]] Index chunk_bytes() const { return chunk[0] * chunk[1] * chunk[2] * voxel_bytes; }
  [[nodiscard]] Range slices_of(Index layer) const { return grid.slices().piece(layer * chunk[2], chunk[2]); }
};

std::vector<ZarrLevel> zarr_levels(const VolumeGrid& grid, VoxelType type) {
  std::vector<ZarrLevel> levels;
  for (const VolumeGrid& each : pyramid_grids(grid)) levels.push_back({each, voxel_bytes(type)});
  return levels;
}

/// A thread is at work on one layer, which keeps an unfinished one of each coarser level alive. One more of
/// those may wait for the next slices.
Index zarr_thread_bytes(const VolumeGrid& grid, VoxelType type) {
  const std::vector<ZarrLevel> levels = zarr_levels(grid, type);
  const ZarrLevel& first = levels.front();
  // A chunk is there as it is and packed, and Blosc works on four blocks of it.
  Index bytes = first.layer_bytes() + 2 * first.chunk_bytes() + 4 * std::min(first.chunk_bytes(), kMiB);
  for (const ZarrLevel& level : std::span(levels).subspan(1)) bytes += 2 * level.layer_bytes();
  return bytes;
}

/// The format has no turns, so a turned grid is placed along its own axes.
Json ome_transformations(const VolumeGrid& grid) {
  std::array<double, 3> first{};
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 normal = cross(grid.axes[(axis + 1) % 3], grid.axes[(axis + 2) % 3]);
    first[axis] = dot(grid.origin(), normal) / dot(grid.axes[axis], normal) + 0.0;
  }
  return {{{"type", "scale"}, {"scale", in_zarr_order(grid.voxel_mm)}},
          {{"type", "translation"}, {"translation", in_zarr_order(first)}}};
}

Json ome_attributes(const StoredVolume& volume, std::span<const ZarrLevel> levels) {
  Json image{{"version", "0.4"}, {"name", volume.name.title()}, {"type", "mean"}};
  for (const char* name : {"z", "y", "x"}) {
    Json& axis = image["axes"].emplace_back(Json{{"name", name}, {"type", "space"}});
    if (!volume.provenance.contains("recon_length_unit")) axis["unit"] = "millimeter";
  }
  for (Index number = 0; const ZarrLevel& level : levels)
    image["datasets"].push_back(
        {{"path", std::to_string(number++)}, {"coordinateTransformations", ome_transformations(level.grid)}});
  Json attributes{{"multiscales", Json::array({image})}};
  attributes.update(placement_fields(volume.grid));
  attributes.update(volume.fields());
  return attributes;
}

/// Slices gather in layers that are one chunk deep. The thread that completes a layer packs it, and halves it
/// into a layer of the next level, while the other threads go on with later slices.
class ZarrSink final : public FormatSink {
 public:
  ZarrSink(const StoredVolume& volume, const VolumeFiles& files)
      : FormatSink(volume), folder_(files.folder.get()) {}

 private:
  using Bytes = std::unique_ptr<std::byte[]>;  // NOLINT(modernize-avoid-c-arrays): a vector would clear them

  struct Layer {
    Bytes samples;
    Index slices = 0;  ///< So many have come.
  };

  struct Shelf {
    std::map<Index, Layer> unfinished;
    std::vector<Bytes> spare;
  };

  void write_slice(const StoredSlice& slice) override {
    std::ranges::copy(slice.samples, place_for(0, slice.index).begin());
    Range arrived{slice.index, slice.index + 1};
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const Index layer = arrived.begin / kChunkSlices;
      Bytes whole = take_if_whole(level, layer, arrived.size());
      if (!whole) return;
      const Range slices = levels_[level].slices_of(layer);
      const std::span samples(whole.get(), slices.size() * levels_[level].slice_bytes());
      write_chunks(level, layer, samples, slice);
      arrived = {slices.begin / 2, ceil_div(slices.end, 2)};
      if (level + 1 < levels_.size())
        halve_slices(samples, levels_[level].grid, volume().storage.type,
                     place_for(level + 1, arrived.begin));
      const std::scoped_lock lock(mutex_);
      shelves_[level].spare.push_back(std::move(whole));
    }
  }

  /// Returns the rest of a layer from this slice on.
  std::span<std::byte> place_for(std::size_t level, Index slice) {
    const Index bytes = levels_[level].layer_bytes();
    const std::scoped_lock lock(mutex_);
    auto& [unfinished, spare] = shelves_[level];
    Bytes& samples = unfinished[slice / kChunkSlices].samples;
    if (!samples && !spare.empty()) {
      samples = std::move(spare.back());
      spare.pop_back();
    } else if (!samples) {
      samples.reset(new std::byte[bytes]);
      prefer_huge_pages(std::span(samples.get(), bytes));
    }
    return std::span(samples.get(), bytes).subspan(slice % kChunkSlices * levels_[level].slice_bytes());
  }

  Bytes take_if_whole(std::size_t level, Index layer, Index new_slices) {
    const std::scoped_lock lock(mutex_);
    auto& unfinished = shelves_[level].unfinished;
    unfinished.at(layer).slices += new_slices;
    if (unfinished.at(layer).slices < levels_[level].slices_of(layer).size()) return nullptr;
    return std::move(unfinished.extract(layer).mapped().samples);
  }

  /// Empty chunks are written too, so that a lost file shows.
  void write_chunks(std::size_t number, Index layer, std::span<const std::byte> samples,
                    const StoredSlice& slice) const {
    const ZarrLevel& level = levels_[number];
    const auto [width, height, depth] = level.chunk;
    const Index slices = level.slices_of(layer).size();
    slice.scratch->resize(2 * levels_.front().chunk_bytes() + BLOSC_MAX_OVERHEAD);
    const std::span chunk = std::span(*slice.scratch).first(level.chunk_bytes());
    const std::span packed =
        std::span(*slice.scratch).subspan(chunk.size(), chunk.size() + BLOSC_MAX_OVERHEAD);
    for (Index y = 0; y < level.grid.size[1]; y += height) {
      for (Index x = 0; x < level.grid.size[0]; x += width) {
        throw_if_stopped(slice.stop);
        const Index rows = std::min(height, level.grid.size[1] - y);
        const Index columns = std::min(width, level.grid.size[0] - x);
        if (std::array{columns, rows, slices} != level.chunk) std::ranges::fill(chunk, std::byte{});
        for (Index k = 0; k < slices; ++k) {
          for (Index j = 0; j < rows; ++j)
            std::memcpy(
                &chunk[(k * height + j) * width * level.voxel_bytes],
                &samples[k * level.slice_bytes() + ((y + j) * level.grid.size[0] + x) * level.voxel_bytes],
                columns * level.voxel_bytes);
        }
        const int bytes = blosc_compress_ctx(effort(), BLOSC_SHUFFLE, level.voxel_bytes, chunk.size(),
                                             chunk.data(), packed.data(), packed.size(), codec(), 0, 1);
        if (bytes <= 0) throw Error("the compressor has failed");
        folder_->write(fmt::format("{}/{}/{}/{}", number, layer, y / height, x / width), packed.first(bytes));
      }
    }
  }

  [[nodiscard]] const char* codec() const { return volume().name.compressed() ? "zstd" : "lz4"; }
  /// On noisy voxels, more effort gains next to nothing, and less is no quicker.
  [[nodiscard]] int effort() const { return volume().name.compressed() ? 2 : 5; }

  [[nodiscard]] Json array_metadata(const ZarrLevel& level) const {
    return {{"zarr_format", 2},
            {"shape", in_zarr_order(level.grid.size)},
            {"chunks", in_zarr_order(level.chunk)},
            {"dtype", std::array{"<f4", "<u2", "|u1"}[static_cast<std::size_t>(volume().storage.type)]},
            {"compressor",
             {{"id", "blosc"},
              {"cname", codec()},
              {"clevel", effort()},
              {"shuffle", BLOSC_SHUFFLE},
              {"blocksize", 0}}},
            {"fill_value", 0},
            {"order", "C"},
            {"filters", nullptr},
            {"dimension_separator", "/"}};
  }

  void close() override {
    const auto write = [&](const std::string& name, const Json& json) {
      const std::string text = readable_text(json);
      folder_->write(name, std::as_bytes(std::span(text)));
    };
    for (Index number = 0; const ZarrLevel& level : levels_)
      write(fmt::format("{}/.zarray", number++), array_metadata(level));
    write(".zgroup", {{"zarr_format", 2}});
    write(".zattrs", ome_attributes(volume(), levels_));
  }

  const PendingFolder* folder_;
  std::vector<ZarrLevel> levels_ = zarr_levels(volume().grid, volume().storage.type);
  std::mutex mutex_;  // It guards the shelves, but not the samples in them.
  std::vector<Shelf> shelves_ = std::vector<Shelf>(levels_.size());
};

std::unique_ptr<FormatSink> open_zarr_sink(const StoredVolume& volume, VolumeFiles& files) {
  return std::make_unique<ZarrSink>(volume, files);
}

/// Viewers add their labels to a volume's folder, and scripts copy its attributes to their own results.
std::filesystem::path find_zarr_stranger(const std::filesystem::path& folder) {
  if (std::error_code error; is_directory(folder, error) && is_empty(folder, error)) return {};
  if (made_by_recon(folder) == OwnFile::none) return folder;
  const Index levels =
      std::ssize(ZarrNode(folder).attributes.value("/multiscales/0/datasets"_json_pointer, Json()));
  constexpr std::array kOfNoValue{".zattrs", ".zgroup", ".zarray", ".zmetadata", ".DS_Store", "Thumbs.db"};
  constexpr int kChunkDepth = 3;
  for (auto entry = std::filesystem::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
    const std::string name = entry->path().filename();
    if (!entry->is_directory() && std::ranges::count(kOfNoValue, name) > 0) continue;
    if (name.find_first_not_of("0123456789") != std::string::npos ||
        entry->is_directory() != (entry.depth() < kChunkDepth))
      return entry->path();
    if (entry.depth() == 0 && (std::strtoll(name.c_str(), nullptr, 10) >= levels ||
                               (is_zarr(*entry) && !ZarrNode(*entry).spelt_by_recon)))
      return entry->path();
  }
  return {};
}

}  // namespace

extern const VolumeFormat kZarrFormat{.key = "zarr",
                                      .label = "OME-Zarr",
                                      .endings = {".zarr"},
                                      .open = open_zarr_sink,
                                      .layout = FileLayout::folder,
                                      .compression = Compression::by_setting,
                                      .slice_copies = 1,
                                      .more_bytes = zarr_thread_bytes,
                                      .find_stranger = find_zarr_stranger};

}  // namespace recon::io
