#pragma once

// Each format has one reader. open_image_file() chooses among those that have a header.

#include "io/images/image_file.hpp"

namespace recon::io {

std::unique_ptr<ImageFile> open_tiff(const std::filesystem::path& path);
std::unique_ptr<ImageFile> open_nrrd(const std::filesystem::path& path);

std::unique_ptr<ImageFile> open_dicom(const std::filesystem::path& path);
std::unique_ptr<ImageFile> open_hdf5(const std::filesystem::path& path, Role role);
std::unique_ptr<ImageFile> open_his(const std::filesystem::path& path);
std::unique_ptr<ImageFile> open_txrm(const std::filesystem::path& path, Role role);
std::unique_ptr<ImageFile> open_xim(const std::filesystem::path& path);
/// Without a role, it is opened as a volume.
std::unique_ptr<ImageFile> open_zarr(const std::filesystem::path& path, std::optional<Role> role);

/// Returns the name under which Data Exchange keeps such images.
std::string exchange_dataset(Role role);
/// Returns the array in which a Zarr scan has such images, or else an empty path.
std::filesystem::path zarr_array_for(const std::filesystem::path& scan, Role role);

/// Returns an absent file in which this HDF5 scan keeps projections, or else an empty path.
std::filesystem::path absent_hdf5_part(const std::filesystem::path& path);

[[noreturn]] void throw_wrong_dimensions(const std::filesystem::path& path);
[[noreturn]] void throw_lacks_images(const std::filesystem::path& container, Role role);

/// This much of a file's start tells any format.
inline constexpr Index kSignatureBytes = 132;
inline bool is_dicom(std::string_view start) {
  return start.size() == kSignatureBytes && start.ends_with("DICM");
}
inline bool is_ole(std::string_view start) { return start.starts_with("\xD0\xCF\x11\xE0"); }

enum class ItkFormat : std::uint8_t { png, meta_image, nifti };
std::unique_ptr<ImageFile> open_with_itk(const std::filesystem::path& path, ItkFormat format);

/// Says where plain samples lie in a file.
struct RawPlacement {
  Index offset = 0;
  bool big_endian = false;
  int unused_bits = 0;  ///< They are at the top of each sample. Only open_raw() heeds them.
};

/// Opens plain samples, as many images as `layout` says.
std::unique_ptr<ImageFile> open_raw(const std::filesystem::path& path, ImageLayout layout,
                                    RawPlacement placement);

/// Opens a zlib or gzip stream at `placement.offset`, whose samples start `skip` bytes into it.
std::unique_ptr<ImageFile> open_deflated(const std::filesystem::path& path, ImageLayout layout,
                                         RawPlacement placement, Index skip);

/// Opens plain samples, as many images as the file holds.
std::unique_ptr<ImageFile> open_headerless(const std::filesystem::path& path, ImageSize size, SampleType type,
                                           RawPlacement placement);

}  // namespace recon::io
