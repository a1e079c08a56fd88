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
std::string tiff_description(const StoredVolume& volume, Range slices) {
  const VolumeGrid& grid = volume.grid;
  std::string text = fmt::format("ImageJ=1.53\nslices={}\nunit=um\nspacing={:.12g}\n", slices.size(),
                                 grid.voxel_mm[2] * 1000);
  if (const Storage& storage = volume.storage; storage.whole_numbers())
    text +=
        fmt::format("cf=0\nc0={}\nc1={}\nvunit={}\n", storage.intercept(), storage.slope(), volume.unit());
  Json fields = volume.short_fields();
  fields.update(placement_fields(grid.part({Range{0, grid.size[0]}, Range{0, grid.size[1]}, slices})));
  if (slices != grid.slices()) fields.erase("recon_hash");
  for (const auto& [key, value] : fields.items()) text += fmt::format("{}={}\n", key, field_text(value));
  return text;
}

/// ImageJ opens no BigTIFF, so that is only for what may not fit the 4 GiB of a classic file.
bool needs_big_tiff(const StoredVolume& volume, Range slices) {
  constexpr Index kTagBytes = 256;
  const Index pixel_bytes = volume.grid.slice_voxels() * voxel_bytes(volume.storage.type);
  // Deflating makes noise a little longer.
  return slices.size() * (pixel_bytes + pixel_bytes / (volume.name.compressed() ? 64 : 1000) + kTagBytes) +
             kMiB >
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
      return;
    }
    in_turn(slice, [&] {
      if (slice.index == 0) stack_ = open(volume().grid.slices());
      // If the second page's tags lie beyond as many bytes as all pages have, tifffile takes the pixels to
      // have no gap.
      add_page(*stack_, strip, slice.index == 1 && volume().grid.size[2] == 2 && !volume().name.compressed());
      if (slice.index == 0) first_page_ = {std::ssize(strip), InputFile(path_of(0)).size()};
    });
  }

  [[nodiscard]] std::unique_ptr<TiffHandle> open(Range pages) const {
    auto tiff =
        std::make_unique<TiffHandle>(path_of(pages.begin), needs_big_tiff(volume(), pages) ? "w8" : "w");
    require(tiff->get() != nullptr);
    require(TIFFSetField(tiff->get(), TIFFTAG_IMAGEDESCRIPTION, tiff_description(volume(), pages).c_str()) !=
            0);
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

  /// Puts the hash into the description. libtiff would move the first page's tags to the file's end for that.
  void close() override {
    stack_.reset();
    const std::string description = tiff_description(volume(), volume().grid.slices());
    if (!has_one_file() || description == first_description_) return;
    std::string tags(first_page_.size(), '\0');
    InputFile(path_of(0)).read(first_page_.begin, std::as_writable_bytes(std::span(tags)));
    const auto place = static_cast<Index>(tags.rfind(first_description_));
    if (place < 0 || description.size() != first_description_.size())
      throw Error("the description of {} has changed its length", volume().name.title());
    require(write_all(open_for_update(path_of(0)), first_page_.begin + place,
                      std::as_bytes(std::span(description))));
  }

  void require(bool done) const {
    if (!done) throw_cannot_write(volume().name.path());
  }

  const VolumeFiles* files_;
  std::string first_description_ = tiff_description(volume(), volume().grid.slices());
  std::unique_ptr<TiffHandle> stack_;
  Range first_page_;  // Its tags lie within these bytes.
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
