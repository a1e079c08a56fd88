#pragma once

// One reader for each format. open_image_file() chooses among those that have a header.

#include "io/images/image_file.hpp"

namespace recon::io {

std::unique_ptr<ImageFile> open_tiff(const std::filesystem::path& path);
std::unique_ptr<ImageFile> open_nrrd(const std::filesystem::path& path);

enum class ItkFormat : std::uint8_t { png, meta_image, nifti };
std::unique_ptr<ImageFile> open_with_itk(const std::filesystem::path& path, ItkFormat format);

/// Where plain samples lie in a file.
struct RawPlacement {
  Index offset = 0;
  bool big_endian = false;
};

/// Plain samples, as many images as `layout` says.
std::unique_ptr<ImageFile> open_raw(const std::filesystem::path& path, ImageLayout layout,
                                    RawPlacement placement);

/// A zlib or gzip stream at `placement.offset`, whose samples start `skip` bytes into it.
std::unique_ptr<ImageFile> open_deflated(const std::filesystem::path& path, ImageLayout layout,
                                         RawPlacement placement, Index skip);

/// Plain samples, as many images as the file holds.
std::unique_ptr<ImageFile> open_headerless(const std::filesystem::path& path, ImageSize size, SampleType type,
                                           RawPlacement placement);

}  // namespace recon::io
