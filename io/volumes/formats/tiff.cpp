// These files are written with libtiff. ITK writes a stack only from a whole volume in memory, and drops the
// slices' spacing.

#include "io/images/picture_writers.hpp"
#include "io/images/tiff/tiff_handle.hpp"
#include "io/volumes/format_sink.hpp"
#include "io/volumes/own_fields.hpp"

namespace recon::io {
namespace {

/// The text has ImageJ's keys and recon's own. Bio-Formats takes the spacing for micrometres whatever the
/// unit says, and ImageJ converts a resolution per centimetre to that unit. There is no "images", which would
/// promise that the pages' pixels follow without a gap.
std::string tiff_description(const StoredVolume& volume, Range slices, Index settings_room) {
  const VolumeGrid& grid = volume.grid;
  std::string text = fmt::format("ImageJ=1.53\nslices={}\nunit=um\nspacing={:.12g}\n", slices.size(),
                                 grid.voxel_mm[2] * 1000);
  if (const Storage& storage = volume.storage; storage.whole_numbers())
    text +=
        fmt::format("cf=0\nc0={}\nc1={}\nvunit={}\n", storage.intercept(), storage.slope(), volume.unit());
  Json fields = volume.short_fields();
  fields.update(placement_fields(grid.part({Range{0, grid.size[0]}, Range{0, grid.size[1]}, slices})));
  if (volume.name.is_series()) {
    fields.update(slice_fields(grid, slices.begin));
    if (fields.contains("recon_hash")) fields["recon_series_hash"] = Json(fields["recon_hash"]);
  }
  if (slices != grid.slices()) fields.erase("recon_hash");
  for (const auto& [key, value] : fields.items()) text += fmt::format("{}={}\n", key, field_text(value));
  if (slices.begin > 0) return text;
  for (const auto& [key, value] : volume.long_texts(settings_room))
    text += fmt::format("{}={}\n", key, value);
  return text;
}

/// ImageJ opens no BigTIFF, so that is only for what may not fit the 4 GiB of a classic file.
bool needs_big_tiff(const StoredVolume& volume, Range slices, Index settings_room) {
  constexpr Index kTagBytes = 256;
  const Index pixel_bytes = volume.grid.slice_voxels() * voxel_bytes(volume.storage.type);
  // Deflating makes noise a little longer.
  return slices.size() * (pixel_bytes + pixel_bytes / (volume.name.compressed() ? 64 : 1000) + kTagBytes) +
             settings_room + kMiB >
         Index{1} << 32;
}

/// Writes all slices as the pages of one file, or each slice into its own file of a series.
class TiffSink final : public FormatSink {
 public:
  TiffSink(const StoredVolume& volume, const VolumeFiles& files) : FormatSink(volume), files_(&files) {}

 private:
  [[nodiscard]] bool has_one_file() const { return !files_->series || volume().grid.size[2] == 1; }
  [[nodiscard]] std::filesystem::path path_of(Index slice) const {
    return files_->series ? files_->series->working_path(slice) : files_->file->working_path();
  }

  void write_slice(const StoredSlice& slice) override {
    // libtiff does not change a strip that it is given as it is to be stored.
    const std::span strip =
        volume().name.compressed()
            ? slice.deflater->zlib_stream(slice.samples)
            : std::span(const_cast<std::byte*>(slice.samples.data()), slice.samples.size());
    if (!has_one_file()) {
      add_page(*open({slice.index, slice.index + 1}), strip);
      note_tags(slice.index, strip, false);
      return;
    }
    in_turn(slice, [&] {
      if (slice.index == 0) stack_ = open(volume().grid.slices());
      // If the second page's tags lie as far past the first pixel as all pages have bytes, tifffile takes the
      // pixels to have no gap. So no tags may come between the first page's pixels and those.
      const bool tags_first = slice.index < 2 && !volume().name.compressed();
      add_page(*stack_, strip, tags_first);
      if (slice.index == 0) note_tags(0, strip, tags_first);
    });
  }

  [[nodiscard]] std::unique_ptr<TiffHandle> open(Range pages) const {
    auto tiff = std::make_unique<TiffHandle>(path_of(pages.begin),
                                             needs_big_tiff(volume(), pages, settings_room_) ? "w8" : "w");
    require(tiff->get() != nullptr);
    require(TIFFSetField(tiff->get(), TIFFTAG_IMAGEDESCRIPTION,
                         tiff_description(volume(), pages, settings_room_).c_str()) != 0);
    return tiff;
  }

  void add_page(const TiffHandle& tiff, std::span<std::byte> strip, bool tags_first = false) const {
    const VolumeGrid& grid = volume().grid;
    require(TIFFSetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER) != 0);
    require(TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, 10 / grid.voxel_mm[0]) != 0);
    require(TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, 10 / grid.voxel_mm[1]) != 0);
    const SampleType type = std::array{SampleType::float32, SampleType::uint16,
                                       SampleType::uint8}[static_cast<std::size_t>(volume().storage.type)];
    require(write_tiff_page(tiff, {grid.size[0], grid.size[1]}, type, strip, volume().name.compressed(),
                            tags_first));
  }

  void note_tags(Index file, std::span<const std::byte> strip, bool tags_first) {
    const Index end = InputFile(path_of(file)).size();
    tags_[file] = tags_first ? Range{0, end - std::ssize(strip)} : Range{std::ssize(strip), end};
  }

  /// Puts the hash and the final settings into the descriptions. libtiff would move the first page's tags to
  /// the file's end for that.
  void close() override {
    stack_.reset();
    if (volume().provenance == at_start_.provenance) return;
    for (Index file = 0; file < std::ssize(tags_); ++file) {
      const Range pages = has_one_file() ? volume().grid.slices() : Range{file, file + 1};
      const std::string before = tiff_description(at_start_, pages, settings_room_);
      const std::string now = tiff_description(volume(), pages, settings_room_);
      const Descriptor tiff = open_for_update(path_of(file));
      std::string tags(tags_[file].size(), '\0');
      require(read_all(tiff, tags_[file].begin, std::as_writable_bytes(std::span(tags))) == std::ssize(tags));
      const auto place = static_cast<Index>(tags.rfind(before));
      if (place < 0 || now.size() != before.size())
        throw Error("the description of {} has changed its length", volume().name.title());
      require(write_all(tiff, tags_[file].begin + place, std::as_bytes(std::span(now))));
    }
  }

  void require(bool done) const {
    if (!done) throw_cannot_write(volume().name.path());
  }

  const VolumeFiles* files_;
  StoredVolume at_start_ = volume();
  Index settings_room_ = volume().settings_room();
  std::unique_ptr<TiffHandle> stack_;
  /// Each file has its description within these bytes.
  std::vector<Range> tags_ = std::vector<Range>(has_one_file() ? 1 : volume().grid.size[2]);
};

std::unique_ptr<FormatSink> open_tiff_sink(const StoredVolume& volume, VolumeFiles& files) {
  return std::make_unique<TiffSink>(volume, files);
}

/// The description may lie anywhere in the file.
std::optional<OwnFile> recognize_tiff(const std::filesystem::path& file, std::string_view start) {
  if (!start.starts_with("II")) return std::nullopt;
  std::string keys;
  const auto image = open_image_file(file);
  for (const auto& [key, value] : image->layout().fields) keys += key + '\n';
  return own_file_by_keys(keys);
}

}  // namespace

extern const VolumeFormat kTiffStackFormat{.key = "tif",
                                           .label = "TIFF stack (BigTIFF)",
                                           .endings = {".tif", ".tiff"},
                                           .open = open_tiff_sink,
                                           .compression = Compression::by_setting,
                                           .recognize = recognize_tiff};

extern const VolumeFormat kTiffSeriesFormat{.key = "tif-series",
                                            .label = "TIFF series",
                                            .endings = {".tif", ".tiff"},
                                            .open = open_tiff_sink,
                                            .layout = FileLayout::series,
                                            .compression = Compression::by_setting,
                                            .recognize = recognize_tiff};

}  // namespace recon::io
