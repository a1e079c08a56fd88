// ITK does not notice when a packed file is cut off, passes over extensions, and reads NaN as 0.

#include <nifti1_io.h>
#include <zlib.h>

#include <cstring>

#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_fields.hpp"
#include "io/volumes/readers/readers.hpp"

namespace recon::io {
namespace {

/// Reads the start of a file, whether it is packed or not.
class NiftiStream {
 public:
  explicit NiftiStream(const std::filesystem::path& path)
      : path_(&path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw_cannot_open(path);
  }

  [[nodiscard]] bool is_packed() const { return gzdirect(file_.get()) == 0; }
  void read(std::span<std::byte> out) {
    if (gzfread(out.data(), 1, out.size(), file_.get()) != out.size()) throw_damaged(*path_);
  }

 private:
  const std::filesystem::path* path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

ImageLayout nifti_layout(const std::filesystem::path& path, const nifti_1_header& header) {
  const std::span sizes(header.dim);
  const auto size = [&](int axis) -> Index { return axis <= sizes[0] ? sizes[axis] : 1; };
  if (sizes[0] < 2 || sizes[0] > 7 || size(4) * size(5) * size(6) * size(7) != 1)
    throw_wrong_dimensions(path);
  constexpr std::array kInOurOrder{DT_UINT8,  DT_INT8,  DT_UINT16,  DT_INT16,
                                   DT_UINT32, DT_INT32, DT_FLOAT32, DT_FLOAT64};
  const auto* type = std::ranges::find(kInOurOrder, header.datatype);
  if (type == kInOurOrder.end())
    throw InputError("{} holds samples of a type that cannot be read. Save it as float", path.string());
  ImageLayout layout;
  layout.size = {size(1), size(2)};
  layout.pages = size(3);
  layout.type = static_cast<SampleType>(type - kInOurOrder.begin());
  if (std::isnormal(header.scl_slope) && std::isfinite(header.scl_inter))
    std::tie(layout.slope, layout.intercept) = std::pair(header.scl_slope, header.scl_inter);
  return layout;
}

VolumeGrid nifti_grid(const nifti_1_header& h, const ImageLayout& layout) {
  const mat44 turned =
      nifti_quatern_to_mat44(h.quatern_b, h.quatern_c, h.quatern_d, h.qoffset_x, h.qoffset_y, h.qoffset_z,
                             h.pixdim[1], h.pixdim[2], h.pixdim[3], h.pixdim[0]);
  const int unit = XYZT_TO_SPACE(h.xyzt_units);
  double mm = unit == NIFTI_UNITS_METER ? 1e3 : 1;
  if (unit == NIFTI_UNITS_MICRON) mm = 1e-3;
  // NIfTI's space is right-anterior-superior.
  const auto column = [&](int n) {
    return mm * (h.sform_code > 0 ? Vec3{-h.srow_x[n], -h.srow_y[n], h.srow_z[n]}
                                  : Vec3{-turned.m[0][n], -turned.m[1][n], turned.m[2][n]});
  };
  return grid_from_steps(layout, column(3), {column(0), column(1), column(2)});
}

/// Version 0.1.0 wrote no extension, and only a description such as "recon HASH, in HU".
void add_described_fields(ImageLayout& layout, std::string_view description) {
  constexpr std::string_view kMark = "recon ";
  const std::size_t comma = description.find(", in ");
  if (!description.starts_with(kMark) || comma == std::string_view::npos) return;
  if (comma > kMark.size())
    layout.fields.emplace_back("recon_hash", description.substr(kMark.size(), comma - kMark.size()));
  if (description.ends_with(" HU")) layout.fields.emplace_back("recon_unit", "HU");
}

/// `extensions` are all bytes between the header and the voxels.
void add_extension_fields(ImageLayout& layout, std::string_view extensions,
                          const std::filesystem::path& path) {
  constexpr std::size_t kExtender = 4;
  constexpr std::size_t kSizeAndCode = 8;
  if (extensions.size() < kExtender + kSizeAndCode || extensions.front() == 0) return;
  const std::string_view first =
      extensions.substr(kExtender, whole_number(extensions.substr(kExtender, 4), false));
  if (first.size() > kSizeAndCode && whole_number(first.substr(4, 4), false) == NIFTI_ECODE_COMMENT)
    add_json_fields(layout, first.substr(kSizeAndCode), path);
}

}  // namespace

std::unique_ptr<ImageFile> open_nifti_volume(const std::filesystem::path& path) {
  const InputFile readable(path);  // Its errors say why a file does not open.
  NiftiStream stream(path);
  nifti_1_header header{};
  stream.read(std::as_writable_bytes(std::span(&header, 1)));
  const bool swapped = header.sizeof_hdr != sizeof(header);
  if (swapped) swap_nifti_header(&header, 1);
  if (header.sizeof_hdr != sizeof(header) || std::memcmp(header.magic, "n+1", sizeof(header.magic)) != 0)
    throw InputError("{} is no NIfTI-1 file, or is damaged", path.string());
  if (!(header.vox_offset >= sizeof(header) && header.vox_offset <= static_cast<float>(kMostTextBytes)))
    throw_damaged(path);
  const auto first_byte = static_cast<Index>(header.vox_offset);

  ImageLayout layout = nifti_layout(path, header);
  layout.grid = nifti_grid(header, layout);
  std::string extensions(first_byte - sizeof(header), '\0');
  stream.read(std::as_writable_bytes(std::span(extensions)));
  add_extension_fields(layout, extensions, path);
  if (layout.fields.empty())
    add_described_fields(layout, {header.descrip, strnlen(header.descrip, sizeof(header.descrip))});
  return stream.is_packed() ? open_deflated(path, std::move(layout), {0, swapped}, first_byte)
                            : open_raw(path, std::move(layout), {first_byte, swapped});
}

}  // namespace recon::io
