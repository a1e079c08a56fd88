// Through libtiff itself: ITK writes a stack only from a whole volume in memory, and drops the slices'
// spacing.

#include "io/images/picture_writers.hpp"
#include "io/images/tiff/tiff_handle.hpp"
#include "io/volumes/own_fields.hpp"
#include "io/volumes/writers.hpp"

namespace recon::io {
namespace {

/// ImageJ's keys, and recon's own. Bio-Formats takes the spacing for micrometres whatever the unit says, and
/// ImageJ converts a resolution per centimetre to that unit. There is no "images", which would promise that
/// the pages' pixels follow without a gap.
std::string tiff_description(const StoredVolume& volume, Range slices) {
  const VolumeGrid& grid = volume.grid();
  std::string text = fmt::format("ImageJ=1.53\nslices={}\nunit=um\nspacing={:.12g}\n", slices.size(),
                                 grid.voxel_mm[2] * 1000);
  if (const Storage& storage = volume.storage(); storage.whole_numbers())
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
  const Index pixel_bytes = volume.grid().slice_voxels() * voxel_bytes(volume.storage().type);
  // Deflating makes noise a little longer.
  return slices.size() * (pixel_bytes + pixel_bytes / 1000 + kTagBytes) + kMiB > Index{1} << 32;
}

}  // namespace

void write_tiff_pages(StoredVolume& volume, Range slices, const VolumeName& name,
                      const std::filesystem::path& file) {
  const VolumeGrid& grid = volume.grid();
  const TiffHandle tiff(file, needs_big_tiff(volume, slices) ? "w8" : "w");
  const auto require = [&](bool done) {
    if (!done) throw_cannot_write(name.path());
  };
  require(tiff.get() != nullptr);
  require(TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, tiff_description(volume, slices).c_str()) != 0);
  const SampleType type = std::array{SampleType::float32, SampleType::uint16,
                                     SampleType::uint8}[static_cast<std::size_t>(volume.storage().type)];
  for (Index k = slices.begin; k < slices.end; ++k) {
    require(TIFFSetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER) != 0);
    require(TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, 10 / grid.voxel_mm[0]) != 0);
    require(TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, 10 / grid.voxel_mm[1]) != 0);
    require(write_tiff_page(tiff, {grid.size[0], grid.size[1]}, type, volume.slice(k), name.compressed()));
  }
}

}  // namespace recon::io
