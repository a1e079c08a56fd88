#pragma once

// These read the volumes that are no single file of images. open_volume() chooses among them.

#include "io/images/image_file.hpp"
#include "io/volumes/volume_name.hpp"

namespace recon::io {

/// Opens a packed NIfTI file, or a plain one that recon wrote.
std::unique_ptr<ImageFile> open_nifti_volume(const std::filesystem::path& path);
std::unique_ptr<ImageFile> open_vgi(const std::filesystem::path& path);

/// Adds the fields and the grid of a DICOM slice, if recon wrote it.
void describe_own_dicom(const std::filesystem::path& path, ImageLayout& layout);

/// Checks the header of every slice.
std::unique_ptr<ImageFile> open_series(const VolumeName& name);
/// Opens one slice by itself.
std::unique_ptr<ImageFile> open_lone_slice(const std::filesystem::path& file);
/// Returns nothing unless recon wrote the file as a slice, and it still lies among the others.
std::optional<VolumeName> series_of_slice(const std::filesystem::path& file);

}  // namespace recon::io
