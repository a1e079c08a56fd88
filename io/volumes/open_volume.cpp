#include "io/volumes/open_volume.hpp"

#include <map>
#include <set>

#include "io/images/formats.hpp"
#include "io/images/zarr/zarr_paths.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/readers/readers.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

bool is_packed_nifti(const fs::path& path) {
  return lower_case(path.filename().string()).ends_with(".nii.gz");
}

/// A file that has the very name of a pattern is still that file.
std::optional<VolumeName> series_by_pattern(const fs::path& path) {
  if (std::error_code absent; exists(path, absent) || !VolumeName::is_known(path)) return std::nullopt;
  const VolumeName name(path, false);
  const bool meant = name.is_series() && (name.path() == path || !name.existing_files().empty());
  return meant ? std::optional(name) : std::nullopt;
}

struct FolderContents {
  std::vector<VolumeName> series;  ///< The search ends at the second.
  bool may_hold_scan = false;
};

/// Of the images whose names differ only in their digits, it opens the first.
FolderContents look_into(const fs::path& folder) {
  FolderContents found;
  std::map<std::string, std::set<fs::path>> groups;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const fs::path& file = entry.path();
    std::string name = file.filename();
    if (name.starts_with('.')) continue;
    found.may_hold_scan = found.may_hold_scan || is_container(file) || extension_of(file) == ".toml";
    std::erase_if(name, [](unsigned char c) { return std::isdigit(c) != 0; });
    if (is_named_as_image(file) || extension_of(file) == ".dcm") groups[name].insert(file);
  }
  for (auto& [name, files] : groups) {
    while (!files.empty() && found.series.size() < 2) {
      const fs::path first = files.extract(files.begin()).value();
      const bool is_result = made_by_recon(first) == OwnFile::result;
      const bool is_figure = files.empty() && extension_of(first) == ".png";
      found.may_hold_scan = found.may_hold_scan || (!is_result && !is_figure);
      const auto series = is_result && !is_zarr(first) ? series_of_slice(first) : std::nullopt;
      if (!series) break;
      found.series.push_back(*series);
      for (const fs::path& slice : series->existing_files()) files.erase(slice);
    }
  }
  return found;
}

VolumeName only_series_in(const fs::path& folder) {
  const std::vector<VolumeName> series = look_into(folder).series;
  if (series.empty())
    throw InputError("{} is a folder, and holds no series of slices that recon wrote", folder.string());
  if (series.size() > 1)
    throw InputError("{} holds several series. Name one, as in {}", folder.string(),
                     series.front().path().string());
  return series.front();
}

bool is_result_volume(const fs::path& file) {
  if (!is_packed_nifti(file) && extension_of(file) != ".vgi")
    return extension_of(file) != ".png" && made_by_recon(file) == OwnFile::result;
  std::string keys;
  const auto volume = open_volume(file);
  for (const auto& [key, value] : volume->layout().fields) keys += key + '\n';
  return own_file_by_keys(keys) == OwnFile::result;
}

}  // namespace

std::unique_ptr<ImageFile> open_volume(const fs::path& path) {
  if (const fs::path zarr = zarr_named_by(path); !zarr.empty()) return open_zarr(zarr, std::nullopt);
  if (extension_of(path) == ".zarr") return open_image_file(path);  // It says why this is none.
  if (std::error_code absent; is_directory(path, absent))
    return ImageFile::with_header(path, open_series(only_series_in(path)));
  if (const auto series = series_by_pattern(path)) return ImageFile::with_header(path, open_series(*series));
  const std::string ending = extension_of(path);
  if (is_packed_nifti(path) || (ending == ".nii" && made_by_recon(path) != OwnFile::none))
    return open_nifti_volume(path);
  if (ending == ".vgi") return open_vgi(path);
  return ending == ".dcm" && made_by_recon(path) != OwnFile::none ? open_lone_slice(path)
                                                                  : open_image_file(path);
}

fs::path volume_named_by(const fs::path& path) {
  try {
    if (fs::path zarr = zarr_named_by(path); !zarr.empty()) return is_zarr_image(zarr) ? zarr : fs::path();
    if (std::error_code absent; is_directory(path, absent)) {
      const FolderContents found = look_into(path);
      return found.series.size() == 1 && !found.may_hold_scan ? found.series.front().path() : fs::path();
    }
    if (const auto series = series_by_pattern(path)) {
      const auto files = series->existing_files();
      return !files.empty() && is_result_volume(files.front()) ? series->path() : fs::path();
    }
    if (!is_result_volume(path)) return {};
    const auto series = series_of_slice(path);
    return series ? series->path() : path;
  } catch (const InputError&) {
    return {};
  }
}

std::vector<fs::path> files_of_volume(const ImageFile& volume) {
  std::vector files{volume.path()};
  for (const std::string& name : volume.layout().data_files)
    files.push_back(volume.path().parent_path() / name);
  return files;
}

}  // namespace recon::io
