#include "io/volumes/own_files.hpp"

#include <map>

#include "io/images/image_file.hpp"
#include "io/images/picture_writers.hpp"
#include "io/images/zarr/zarr_node.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/volume_format.hpp"

namespace recon::io {
namespace {

OwnFile own_zarr(const std::filesystem::path& folder) {
  if (!is_zarr(folder)) return OwnFile::none;
  try {
    std::string keys;
    const ZarrNode node(folder);
    for (const auto& [key, value] : node.attributes.items()) keys += key + '\n';
    return own_file_by_keys(keys);
  } catch (const InputError&) {
    return OwnFile::none;
  }
}

}  // namespace

OwnFile own_file_by_keys(std::string_view header) {
  const auto has = [&](std::string_view text) { return header.find(text) != std::string::npos; };
  if (has(kOwnPngMark) || has("recon_device_kind") || has("recon_difference_of") || has("recon_iteration"))
    return OwnFile::result;
  if (has("recon_version")) return OwnFile::projections;
  // Another program's volume has only a hash, once the app has exported it.
  return has("recon_hash") ? OwnFile::result : OwnFile::none;
}

OwnFile made_by_recon(const std::filesystem::path& file) {
  if (std::error_code absent; is_directory(file, absent)) return own_zarr(file);
  const auto names_slice = [ending = extension_of(file)](const VolumeFormat* format) {
    return format->layout == FileLayout::series && std::ranges::count(format->endings, ending) > 0;
  };
  if (!is_named_as_image(file) && std::ranges::none_of(volume_formats(), names_slice)) return OwnFile::none;
  try {
    constexpr Index kHeaderBytes = 4096;
    const std::string start = InputFile(file).start(kHeaderBytes);
    for (const VolumeFormat* format : volume_formats()) {
      if (format->recognize == nullptr) continue;
      if (const auto own = format->recognize(file, start)) return *own;
    }
    return own_file_by_keys(start);
  } catch (const InputError&) {
    return OwnFile::none;
  }
}

void drop_results(std::vector<std::filesystem::path>& files) {
  constexpr std::size_t kShortSeries = 8;
  const auto is_result = [](const std::filesystem::path& file) {
    return made_by_recon(file) == OwnFile::result;
  };
  const auto series_of = [](const std::filesystem::path& file) {
    std::string name = file.filename();
    std::ranges::replace_if(name, [](unsigned char c) { return std::isdigit(c) != 0; }, '0');
    return name;
  };
  std::map<std::string, std::vector<std::filesystem::path>> suspects;
  for (const auto& file : files) suspects[series_of(file)].push_back(file);
  std::erase_if(suspects, [&](const auto& entry) {
    const auto& series = entry.second;
    return series.size() > kShortSeries && !is_result(series.front()) && !is_result(series.back());
  });
  std::erase_if(files,
                [&](const auto& file) { return suspects.contains(series_of(file)) && is_result(file); });
}

}  // namespace recon::io
