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
  return slices.size() * (pixel_bytes + pixel_bytes / 1000 + kTagBytes) + kMiB > Index{1} << 32;
}

/// Writes all slices as the pages of one file, or each slice into its own file of a series.
class TiffSink final : public FormatSink {
 public:
  TiffSink(const StoredVolume& volume, const VolumeFiles& files) : FormatSink(volume), files_(&files) {}

 private:
  void write_slice(Index slice, std::span<const std::byte> samples) override {
    const VolumeGrid& grid = volume().grid;
    const Range pages = files_->series ? Range{slice, slice + 1} : grid.slices();
    if (slice == pages.begin)
      open(files_->series ? files_->series->working_path(slice) : files_->file->working_path(), pages);
    require(TIFFSetField(tiff_->get(), TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER) != 0);
    require(TIFFSetField(tiff_->get(), TIFFTAG_XRESOLUTION, 10 / grid.voxel_mm[0]) != 0);
    require(TIFFSetField(tiff_->get(), TIFFTAG_YRESOLUTION, 10 / grid.voxel_mm[1]) != 0);
    const SampleType type = std::array{SampleType::float32, SampleType::uint16,
                                       SampleType::uint8}[static_cast<std::size_t>(volume().storage.type)];
    // libtiff changes its input only to apply a predictor or to swap bytes, and these pages need neither.
    const std::span pixels(const_cast<std::byte*>(samples.data()), samples.size());
    require(write_tiff_page(*tiff_, {grid.size[0], grid.size[1]}, type, pixels, volume().name.compressed()));
    if (slice + 1 == pages.end) tiff_.reset();
  }

  void open(const std::filesystem::path& file, Range pages) {
    tiff_ = std::make_unique<TiffHandle>(file, needs_big_tiff(volume(), pages) ? "w8" : "w");
    require(tiff_->get() != nullptr);
    require(TIFFSetField(tiff_->get(), TIFFTAG_IMAGEDESCRIPTION, tiff_description(volume(), pages).c_str()) !=
            0);
  }

  void require(bool done) const {
    if (!done) throw_cannot_write(volume().name.path());
  }

  const VolumeFiles* files_;
  std::unique_ptr<TiffHandle> tiff_;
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
