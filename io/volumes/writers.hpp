#pragma once

// What each format makes of a volume. PendingVolume chooses among them. Failures are ResourceErrors.

#include "io/system/pending_file.hpp"
#include "io/volumes/stored_volume.hpp"
#include "io/volumes/volume_name.hpp"

namespace recon::io {

// These formats are a header, and plain samples after it or in the name's data file.

std::string nifti_header(const StoredVolume& volume);
/// MetaIO writes only to a file, so the header is passed through `scratch`.
std::string meta_image_header(const StoredVolume& volume, const VolumeName& name, const PendingFile& scratch);
std::string vgi_header(const StoredVolume& volume, const VolumeName& name);

/// Some slices, as the pages of one file.
void write_tiff_pages(StoredVolume& volume, Range slices, const VolumeName& name,
                      const std::filesystem::path& file);

/// When the volume's inputs were written, as YYYYMMDDHHMMSS in UTC. Empty if none of them is there.
std::string dicom_study_time(const StoredVolume& volume);
/// The whole file of one slice of a CT series. The volume must have 16 bits.
std::string dicom_slice(StoredVolume& volume, Index slice, const VolumeName& name,
                        const std::string& study_time);

}  // namespace recon::io
