// The header comes from the NIfTI library that ITK bundles. ITK itself writes this format only from a whole
// volume in memory.

#include <nifti1_io.h>

#include "io/volumes/own_fields.hpp"
#include "io/volumes/raw_sink.hpp"

namespace recon::io {
namespace {

/// The text of a comment extension. The window stands in the header alone, where other programs keep it true.
std::string nifti_comment(const StoredVolume& volume) { return compact_text(volume.provenance); }

/// `room` is for the whole header, with its extension.
std::string nifti_header(Index room, const StoredVolume& volume) {
  const VolumeGrid& grid = volume.grid;
  const Storage& storage = volume.storage;
  const auto edge = [&](int axis) { return static_cast<int>(grid.size[axis]); };
  const std::array dimensions{3, edge(0), edge(1), edge(2), 1, 1, 1, 1};
  const int type = std::array{DT_FLOAT32, DT_UINT16, DT_UINT8}[static_cast<std::size_t>(storage.type)];
  const std::unique_ptr<nifti_image, void (*)(nifti_image*)> owner(
      nifti_make_new_nim(dimensions.data(), type, 0), nifti_image_free);
  if (!owner) throw std::bad_alloc();
  nifti_image& image = *owner;

  // NIfTI's space is right-anterior-superior.
  for (int n = 0; const Vec3 v : {grid.step(0), grid.step(1), grid.step(2), grid.origin()}) {
    for (int row = 0; const double part : {-v.x, -v.y, v.z})
      image.sto_xyz.m[row++][n] = static_cast<float>(part);
    ++n;
  }
  nifti_mat44_to_quatern(image.sto_xyz, &image.quatern_b, &image.quatern_c, &image.quatern_d,
                         &image.qoffset_x, &image.qoffset_y, &image.qoffset_z, &image.dx, &image.dy,
                         &image.dz, &image.qfac);
  image.qform_code = image.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  image.xyz_units = NIFTI_UNITS_MM;
  image.scl_slope = static_cast<float>(storage.slope());
  image.scl_inter = static_cast<float>(storage.intercept());
  image.nifti_type = NIFTI_FTYPE_NIFTI1_1;
  image.iname_offset = static_cast<int>(room);
  fmt::format_to_n(image.descrip, sizeof(image.descrip) - 1, "recon {}, in {}",
                   field_text(volume.fields().value("recon_hash", "")), volume.unit());

  const nifti_1_header header = nifti_convert_nim2nhdr(&image);
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof(header));
  const auto extension_bytes = static_cast<int>(room - Index{sizeof(header) + sizeof(nifti1_extender)});
  const std::array<std::int32_t, 3> extender_size_and_code{1, extension_bytes, NIFTI_ECODE_COMMENT};
  bytes.append(reinterpret_cast<const char*>(extender_size_and_code.data()), sizeof(extender_size_and_code));
  return padded_to(room, bytes + nifti_comment(volume));
}

std::unique_ptr<FormatSink> open_nifti_sink(const StoredVolume& volume, VolumeFiles& files) {
  constexpr std::size_t kBytesBeforeComment = sizeof(nifti_1_header) + 3 * sizeof(std::int32_t);
  const Index room = room_for(std::string(kBytesBeforeComment, ' ') + nifti_comment(volume));
  return open_raw_sink(volume, files, std::bind_front(nifti_header, room));
}

/// The description has a hash unless the file holds projections.
std::optional<OwnFile> recognize_nifti(const std::filesystem::path& /*file*/, std::string_view start) {
  if (start.size() < sizeof(nifti_1_header) ||
      !start.substr(offsetof(nifti_1_header, magic)).starts_with("n+1"))
    return std::nullopt;
  const std::string_view description = start.substr(offsetof(nifti_1_header, descrip));
  if (!description.starts_with("recon ")) return std::nullopt;
  return description.starts_with("recon ,") ? OwnFile::projections : OwnFile::result;
}

}  // namespace

extern const VolumeFormat kNiftiFormat{.key = "nii",
                                       .label = "NIfTI",
                                       .endings = {".nii"},
                                       .open = open_nifti_sink,
                                       .compression = Compression::by_name,
                                       .longest_edge = INT16_MAX,
                                       .recognize = recognize_nifti};

}  // namespace recon::io
