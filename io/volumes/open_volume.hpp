#pragma once

#include "io/images/image_file.hpp"

namespace recon::io {

/// Opens whatever recon writes, in physical values and on its grid, and any other file of images. A series is
/// named as it was for writing, or by its folder. The name of one slice opens that slice alone.
std::unique_ptr<ImageFile> open_volume(const std::filesystem::path& path);

/// Returns the name under which open_volume() opens the whole of a volume that recon made: for a slice or the
/// folder of a series that is its pattern. Another program's Zarr image counts too, since it would else be
/// taken for a scan's folder. It is empty for anything else, such as a folder that holds a scan too. This
/// reads only a few headers, and throws no InputError.
std::filesystem::path volume_named_by(const std::filesystem::path& path);

/// Lists the files of a volume, which no output may replace.
std::vector<std::filesystem::path> files_of_volume(const ImageFile& volume);

}  // namespace recon::io
