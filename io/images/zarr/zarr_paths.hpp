#pragma once

// A Zarr image or scan is a folder, which recon treats as one file. None of these throws.

#include <filesystem>

namespace recon::io {

/// Tells whether the folder has the metadata of an array or a group.
bool is_zarr(const std::filesystem::path& path);
/// Tells whether it is an array or an OME image, and so no folder in which to look for others.
bool is_zarr_image(const std::filesystem::path& path);
/// Tells whether it is a group that holds a whole scan, laid out as Data Exchange.
bool is_zarr_scan(const std::filesystem::path& path);
/// Tells whether it is either. Any other group counts as a plain folder.
inline bool is_zarr_file(const std::filesystem::path& path) {
  return is_zarr_image(path) || is_zarr_scan(path);
}

/// Returns the folder without a slash at its end, also if one of its files of metadata is named. It is empty
/// if the path is not Zarr.
std::filesystem::path zarr_named_by(const std::filesystem::path& path);

}  // namespace recon::io
