#include <fmt/ranges.h>

#include <map>

#include "io/images/chunk_cache.hpp"
#include "io/images/formats.hpp"
#include "io/images/zarr/zarr_array.hpp"
#include "io/images/zarr/zarr_location.hpp"
#include "io/system/file_status.hpp"
#include "io/volumes/own_fields.hpp"
#include "recon/core/threads.hpp"

namespace recon::io {
namespace {

/// Returns which of the array's axes are the frames, the rows and the columns, with -1 for one that it lacks.
/// All others must have a length of 1.
std::array<Index, 3> choose_stack_axes(const ZarrLocation& location, const ZarrArray::Indices& shape,
                                       bool is_volume) {
  const std::string name = location.array.folder.string();
  std::vector<Index> kept;
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    const ZarrAxis& own = location.axes[axis];
    if (shape[axis] > 1 && (own.is_channel() || (own.is_time() && is_volume)))
      throw InputError("{} has {} {}, and recon reads one. Save that one by itself", name, shape[axis],
                       own.is_time() ? "points in time" : "channels");
    if (shape[axis] > 1 || (!own.is_time() && !own.is_channel())) kept.push_back(axis);
  }
  for (auto axis = kept.begin(); kept.size() > 3 && axis != kept.end();)
    axis = shape[*axis] == 1 ? kept.erase(axis) : axis + 1;
  if (kept.size() > 3)
    throw InputError("{} has the shape {}, and recon reads three axes at most. Save one volume by itself",
                     name, fmt::join(shape, " x "));
  std::array<Index, 3> axes{-1, -1, -1};
  std::ranges::copy_backward(kept, axes.end());
  return axes;
}

/// Where chunks span frames, it keeps their samples until a frame of other chunks is asked for.
class ZarrImages final : public ImageFile {
 public:
  ZarrImages(const std::filesystem::path& path, const ZarrLocation& location, std::optional<Role> role)
      : ImageFile(path),
        array_(location.array, !location.array.spelt_by_recon || !location.attributes.contains("recon_hash")),
        axes_(choose_stack_axes(location, array_.shape(), !role)),
        chunk_(along_stack(array_.chunk_shape(), 1)),
        is_read_once_(role && role != Role::projections) {
    const auto [pages, rows, columns] = along_stack(array_.shape(), 1);
    ImageLayout found;
    found.size = {columns, rows};
    found.pages = pages;
    found.type = array_.type().read_as;
    found.compressed = array_.is_packed();
    set_layout(found);
    require_enough_stored(location.array.folder);
    // Other programs' views may have an angle for an axis.
    if (!role || location.attributes.contains("recon_steps_mm")) found.grid = location.grid(found, axes_);
    if (role == Role::projections) warn_of_gaps(found);
    add_values(location, found);
    plan_reading(found);
    set_layout(std::move(found));
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    if (!layout().sequential) {
      ZarrArray::Buffers buffers;
      for (Index strip = rows.begin / chunk_[1]; strip * chunk_[1] < rows.end; ++strip) {
        for (Index across = 0; across < chunks_across(); ++across)
          unpack({page, page + 1}, rows, strip, across, out.data(), buffers);
      }
      array_.require_unchanged();
      return;
    }
    const std::scoped_lock lock(mutex_);
    load(page, rows);
    for (Index row = rows.begin; row < rows.end;) {
      const Range strip = rows_of(row / chunk_[1]);
      const Range part = intersection(rows, strip);
      std::copy_n(
          &strips_.at(
              row /
              chunk_[1])[((page - frames_.begin) * strip.size() + row - strip.begin) * layout().row_bytes()],
          part.size() * layout().row_bytes(), &out[(row - rows.begin) * layout().row_bytes()]);
      row = part.end;
    }
    // No plan counts the chunks of flats and darks.
    if (is_read_once_ && page + 1 == layout().pages) {
      strips_.clear();
      std::ranges::generate(buffers_, [] { return ZarrArray::Buffers(); });
    }
  }

 private:
  using Strips =
      std::map<Index, std::unique_ptr<std::byte[]>>;  // NOLINT(modernize-avoid-c-arrays): not cleared

  [[nodiscard]] std::array<Index, 3> along_stack(const ZarrArray::Indices& values, Index otherwise) const {
    std::array<Index, 3> own{};
    std::ranges::transform(axes_, own.begin(),
                           [&](Index axis) { return axis < 0 ? otherwise : values[axis]; });
    return own;
  }
  [[nodiscard]] Index chunks_across() const { return ceil_div(layout().size.columns, chunk_[2]); }
  [[nodiscard]] Range rows_of(Index strip) const {
    return Range{0, layout().size.rows}.piece(strip * chunk_[1], chunk_[1]);
  }

  /// A coarser level has the volume's unit, but is not what its run made.
  void add_values(const ZarrLocation& location, ImageLayout& found) const {
    Json fields = location.attributes;
    if (location.level > 0) {
      fields = Json::object();
      for (const char* key : {"recon_window", "recon_unit", "recon_length_unit"}) {
        if (location.attributes.contains(key)) fields[key] = location.attributes[key];
      }
    }
    add_json_fields(found, compact_text(fields), path());
    // xarray packs values in this way.
    const Json& own = location.array.attributes;
    if (own.value("scale_factor", Json()).is_number()) found.slope = own["scale_factor"];
    if (own.value("add_offset", Json()).is_number()) found.intercept = own["add_offset"];
  }

  /// Measured views are seldom empty anywhere.
  void warn_of_gaps(ImageLayout& found) const {
    if (const std::filesystem::path file = array_.first_missing_file(); !file.empty())
      found.warning = fmt::format(
          "there is no file {}, so its pixels are taken for the fill value. If the scan is still being "
          "written or "
          "copied, wait for that",
          file.string());
  }

  void plan_reading(ImageLayout& found) {
    const std::array size{found.pages, found.size.rows, found.size.columns};
    std::array<std::array<std::uint64_t, 3>, 2> shapes{};
    for (std::size_t n = 0; n < 3; ++n) {
      shapes[0][n] = size[n];
      shapes[1][n] = std::min(chunk_[n], size[n]);
    }
    cache_.add(shapes[0], shapes[1], sample_bytes(found.type));
    const Index thread_bytes = 2 * array_.chunk_bytes();
    if (cache_.bytes() == 0) {
      found.scratch_bytes = thread_bytes;
      return;
    }
    // Such a stack has one reader, so a few threads unpack for it.
    constexpr Index kMostThreads = 8;
    const Index fitting = std::min(cache_.bytes(), 64 * kMiB) / thread_bytes;
    buffers_.resize(std::clamp<Index>(fitting, 1, std::min<Index>(available_cores(), kMostThreads)));
    threads_ = std::make_unique<Threads>(static_cast<int>(buffers_.size()));
    found.resident_bytes = std::ssize(buffers_) * thread_bytes;
    cache_.describe_in(found);
  }

  /// Chunks that hold only the fill value have no file, so a few bytes can claim any size.
  void require_enough_stored(const std::filesystem::path& folder) const {
    constexpr Index kRatio = 16 * kDeflateRatio;
    const Index claimed = layout().pages * layout().page_bytes();
    if (claimed > 1024 * kMiB) require_stored(stored_bytes(folder, claimed / kRatio), kRatio);
  }

  /// Puts what one chunk has of these frames and rows in its place among them.
  void unpack(Range frames, Range rows, Index strip, Index across, std::byte* out,
              ZarrArray::Buffers& buffers) const {
    ZarrArray::Indices place(array_.shape().size());
    for (std::size_t n = 0; const Index index : {frames.begin / chunk_[0], strip, across}) {
      if (const Index axis = axes_[n++]; axis >= 0) place[axis] = index;
    }
    const ZarrArray::Chunk chunk = array_.read(place, buffers);
    const std::array strides = along_stack(*chunk.strides, 0);
    const Range columns = Range{0, layout().size.columns}.piece(across * chunk_[2], chunk_[2]);
    const Range own = intersection(rows, rows_of(strip));
    out += columns.begin * sample_bytes(layout().type);
    const Index row_bytes = layout().row_bytes();
    for (Index frame = frames.begin; frame < frames.end; ++frame) {
      for (Index row = own.begin; row < own.end; ++row)
        array_.type().convert(chunk.samples + frame % chunk_[0] * strides[0] + row % chunk_[1] * strides[1],
                              strides[2], chunk.big_endian, columns.size(),
                              out + ((frame - frames.begin) * rows.size() + row - rows.begin) * row_bytes);
    }
  }

  /// If the cache cannot hold all frames of the chunks, it takes as many as it can.
  void load(Index page, Range rows) const {
    const bool is_band = cache_.is_band(rows, layout().size.rows);
    const Range wanted{rows.begin / chunk_[1], ceil_div(rows.end, chunk_[1])};
    const Index most = std::max<Index>(
        kMostChunkCacheBytes / (is_band ? rows.size() * layout().row_bytes() : layout().page_bytes()), 1);
    const Range layer = Range{0, layout().pages}.piece(page - page % chunk_[0], chunk_[0]);
    const Range frames = layer.piece(page - (page - layer.begin) % most, most);
    Strips old;
    if (frames != frames_) old.swap(strips_);
    if (frames.size() != frames_.size()) old.clear();
    frames_ = frames;
    if (is_band) {
      for (Strips* each : {&strips_, &old})
        std::erase_if(*each, [&](const auto& strip) { return !wanted.contains(strip.first); });
    }
    Strips fresh;
    std::vector<Index> numbers;
    for (Index strip = wanted.begin; strip < wanted.end; ++strip) {
      if (strips_.contains(strip)) continue;
      numbers.push_back(strip);
      fresh.insert(old.extract(strip));
      if (!fresh[strip])
        fresh[strip].reset(new std::byte[frames.size() * rows_of(strip).size() * layout().row_bytes()]);
    }
    if (fresh.empty()) return;
    threads_->for_each(std::ssize(numbers) * chunks_across(), [&](Index item) {
      const Index strip = numbers[item / chunks_across()];
      unpack(frames, rows_of(strip), strip, item % chunks_across(), fresh.at(strip).get(),
             buffers_[Threads::worker()]);
    });
    array_.require_unchanged();
    strips_.merge(fresh);
  }

  ZarrArray array_;
  std::array<Index, 3> axes_;
  std::array<Index, 3> chunk_;
  bool is_read_once_;
  ChunkCache cache_;
  std::unique_ptr<Threads> threads_;
  mutable std::mutex mutex_;  // It guards all below.
  mutable std::vector<ZarrArray::Buffers> buffers_;
  mutable Range frames_;
  mutable Strips strips_;  // Each has `frames_` of the rows of one line of chunks.
};

}  // namespace

std::filesystem::path zarr_array_for(const std::filesystem::path& scan, Role role) {
  const std::filesystem::path array = scan / exchange_dataset(role).substr(1);
  return role != Role::late_flats && is_zarr(array) ? array : std::filesystem::path();
}

std::unique_ptr<ImageFile> open_zarr(const std::filesystem::path& path, std::optional<Role> role) {
  const std::filesystem::path array = role && is_zarr_scan(path) ? zarr_array_for(path, *role) : path;
  if (role && array.empty()) throw_lacks_images(path, *role);
  return std::make_unique<ZarrImages>(path, ZarrLocation(array), role);
}

}  // namespace recon::io
