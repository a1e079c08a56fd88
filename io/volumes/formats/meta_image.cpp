// ITK's MetaIO writes only the header, since it does not notice a full disk while it streams voxels.

#include <metaImage.h>

#include <fstream>

#include "io/volumes/own_fields.hpp"
#include "io/volumes/raw_sink.hpp"

namespace recon::io {
namespace {

/// MetaIO reads no line of more than 500 characters, and takes 32 KiB for each. So a long field comes in
/// numbered pieces, between bars that keep their blanks, and settings of megabytes are left out.
std::string long_meta_image_fields(Index room, const StoredVolume& volume) {
  constexpr std::size_t kPieceBytes = 480;
  constexpr std::size_t kMostPieces = 8192;
  std::string lines;
  for (const auto& [key, text] : volume.long_texts(room)) {
    for (std::size_t n = 0; n * kPieceBytes < text.size() && text.size() <= kMostPieces * kPieceBytes; ++n)
      lines += fmt::format("{}_{} = |{}|\n", key, n, text.substr(n * kPieceBytes, kPieceBytes));
  }
  return lines;
}

std::string meta_image_header(Index settings_room, const StoredVolume& volume) {
  const VolumeName& name = volume.name;
  const VolumeGrid& grid = volume.grid;
  const Storage& storage = volume.storage;
  std::array<int, 3> size{};
  std::array<double, 9> directions{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    size[axis] = static_cast<int>(grid.size[axis]);
    const auto [x, y, z] = grid.axes[axis];
    std::ranges::copy(std::array{x + 0.0, y + 0.0, z + 0.0}, &directions[3 * axis]);
  }
  MetaImage image;
  const MET_ValueEnumType type =
      std::array{MET_FLOAT, MET_USHORT, MET_UCHAR}[static_cast<std::size_t>(storage.type)];
  image.InitializeEssential(3, size.data(), grid.voxel_mm.data(), type, 1, nullptr, false);
  const Vec3 origin = grid.origin();
  image.Position(std::array{origin.x, origin.y, origin.z}.data());
  image.TransformMatrix(directions.data());
  image.BinaryData(true);
  image.ElementToIntensityFunctionSlope(storage.slope());
  image.ElementToIntensityFunctionOffset(storage.intercept());
  image.ElementDataFileName(name.data_file().empty() ? "LOCAL" : name.data_file().filename().c_str());
  constexpr std::size_t kLongestField = 250;
  const Json fields = volume.short_fields();
  for (const auto& [key, value] : fields.items()) {
    std::string text = field_text(value);
    if (!text.empty() && std::max(key.size(), text.size()) <= kLongestField)
      image.AddUserField(key.c_str(), MET_STRING, static_cast<int>(text.size()), text.data(), true, -1);
  }

  const PendingFile scratch(name.path(), true);  // MetaIO writes only to a file.
  std::ofstream stream(scratch.working_path(), std::ios::binary);
  if (!image.WriteStream(&stream, false) || !stream.flush()) throw_cannot_write(name.path());
  const InputFile written(scratch.working_path());
  std::string header = written.start(written.size());
  return header.insert(header.rfind("\nElementDataFile") + 1, long_meta_image_fields(settings_room, volume));
}

std::unique_ptr<FormatSink> open_meta_image_sink(const StoredVolume& volume, VolumeFiles& files) {
  return open_raw_sink(volume, files, std::bind_front(meta_image_header, volume.settings_room()));
}

}  // namespace

extern const VolumeFormat kMetaImageFormat{
    .key = "mha", .label = "MetaImage", .endings = {".mha"}, .open = open_meta_image_sink};

extern const VolumeFormat kDetachedMetaImageFormat{.key = "mhd",
                                                   .label = "MetaImage with a detached header",
                                                   .endings = {".mhd"},
                                                   .open = open_meta_image_sink,
                                                   .layout = FileLayout::detached,
                                                   .dropped_initials = "=:~"};

}  // namespace recon::io
