#include "io/volumes/own_files.hpp"

#include <map>

#include "io/images/image_file.hpp"
#include "io/images/picture_writers.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// Every format but TIFF has recon's fields, or its mark, near its start.
std::string header_text_of(const std::filesystem::path& file) {
  constexpr Index kHeaderBytes = 4096;
  std::string start = InputFile(file).start(kHeaderBytes);
  if (!start.starts_with("II")) return start;
  std::string keys;
  const auto image = open_image_file(file);
  for (const auto& [key, value] : image->layout().fields) keys += key + '\n';
  return keys;
}

}  // namespace

OwnFile made_by_recon(const std::filesystem::path& file) {
  if (!is_named_as_image(file) && extension_of(file) != ".dcm") return OwnFile::none;
  std::string header;
  try {
    header = header_text_of(file);
  } catch (const InputError&) {
    return OwnFile::none;
  }
  const auto has = [&](std::string_view text) { return header.find(text) != std::string::npos; };
  if (has(kOwnPngMark) || has("recon_device_kind") || has("recon_difference_of") || has("recon_iteration"))
    return OwnFile::result;
  if (has("recon_version")) return OwnFile::projections;
  // NIfTI has room only for a description, with the hash if it is a volume.
  constexpr std::size_t kNiftiDescription = 148;
  if (header.find("recon ") == kNiftiDescription)
    return has("recon ,") ? OwnFile::projections : OwnFile::result;
  return has("recon_hash") ? OwnFile::result
                           : OwnFile::none;  // another program's volume, exported by the app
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
