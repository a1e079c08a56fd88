#include "io/volumes/volume_name.hpp"

#include <functional>
#include <map>
#include <optional>
#include <ranges>

#include "io/system/replacement.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

/// Returns where "%d" or "%04d" stands, if the last percent sign up to `last` begins one.
Range number_place(std::string_view name, std::size_t last = std::string_view::npos) {
  const std::size_t percent = name.rfind('%', last);
  if (percent == std::string_view::npos) return {};
  const std::size_t letter = name.find_first_not_of("0123456789", percent + 1);
  if (letter > percent + 4 || letter >= name.size() || name[letter] != 'd') return {};
  return {static_cast<Index>(percent), static_cast<Index>(letter + 1)};
}

Range first_number_place(const std::string& name) {
  for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
    if (const Range number = number_place(name, at); !number.empty()) return number;
  }
  return {};
}

int number_digits(const std::string& name, Range number) {
  return std::max(std::stoi('0' + name.substr(number.begin + 1, number.size() - 2)), 1);
}

bool has_ending(const std::filesystem::path& path, const VolumeFormat& format) {
  const bool packed = format.compression == Compression::by_name && extension_of(path) == ".gz";
  return std::ranges::count(format.endings, extension_of(packed ? path.stem() : path)) > 0;
}

std::optional<VolumeFormatId> format_of(const std::filesystem::path& path) {
  const bool numbered = !number_place(path.filename().string()).empty();
  std::optional<VolumeFormatId> found;
  for (std::uint8_t id = 0; const VolumeFormat* format : volume_formats()) {
    if (has_ending(path, *format) && (!found || numbered == (format->layout == FileLayout::series)))
      found = VolumeFormatId{id};
    ++id;
  }
  return found;
}

VolumeFormatId known_format(const std::filesystem::path& path) {
  if (const auto format = format_of(path)) return *format;
  throw InputError("cannot write {}: the name must end in {}. For a .raw file, name its header: {}",
                   path.string(), list_endings(), list_endings([](const VolumeFormat& format) {
                     return format.layout == FileLayout::detached;
                   }));
}

}  // namespace

VolumeName::VolumeName(const std::filesystem::path& path, bool compress)
    : path_(path), format_id_(known_format(path)) {
  compressed_ = extension_of(path) == ".gz" || (compress && format().compression == Compression::by_setting);
  if (!is_series()) return;
  if (number_place(path.filename().string()).empty())
    path_.replace_filename(path.stem().string() + "_%04d" + path.extension().string());
  const std::string name = path_.filename().string();
  const Range number = number_place(name);
  before_number_ = name.substr(0, number.begin);
  after_number_ = name.substr(number.end);
  digits_ = number_digits(name, number);
}

std::filesystem::path VolumeName::within(const std::filesystem::path& folder, std::string name,
                                         const OutputSettings& output) {
  std::ranges::replace(name, '%', '_');
  const VolumeFormat& format = volume_format(output.format);
  const bool packed = output.compress && format.compression == Compression::by_name;
  const std::string ending = fmt::format("{}{}", *format.endings.begin(), packed ? ".gz" : "");
  return format.layout == FileLayout::series ? folder / name / (name + "_%04d" + ending)
                                             : folder / (name + ending);
}

bool VolumeName::is_known(const std::filesystem::path& path) { return format_of(path).has_value(); }

bool VolumeName::has_number(const std::filesystem::path& pattern) {
  return !first_number_place(pattern.string()).empty();
}

std::filesystem::path VolumeName::of_frame(const std::filesystem::path& pattern, Index frame) {
  std::string name = pattern.string();
  if (const Range number = first_number_place(name); !number.empty())
    return name.replace(number.begin, number.size(),
                        fmt::format("{:0{}}", frame, number_digits(name, number)));
  throw InputError(
      "a time series needs a place for the frame's number in its name, as in frame_%03d.nrrd, and {} has "
      "none. For one frame alone, set frames.index",
      name);
}

std::string VolumeName::title() const {
  if (is_series()) return before_number_.substr(0, before_number_.find_last_not_of("_- ") + 1);
  const bool has_two_endings = extension_of(path_) == ".gz" || (format().layout == FileLayout::folder &&
                                                                extension_of(path_.stem()) == ".ome");
  return (has_two_endings ? path_.stem() : path_).stem().string();
}

std::filesystem::path VolumeName::data_file() const {
  if (format().layout != FileLayout::detached) return {};
  // A header's reader takes "%" for the place of a number, a backslash for a folder's end, and a line end for
  // the end of the name.
  std::string name = path_.stem().string();
  std::ranges::replace_if(name, [](unsigned char c) { return c == '%' || c == '\\' || c < ' '; }, '_');
  name = trimmed(name);
  // LIST is a word of NRRD's and MetaImage's own.
  if (name.starts_with("LIST") || name.find_first_of(format().dropped_initials) == 0) name.insert(0, "_");
  if (name.find(':') == 1) name[1] = '_';  // Both would take it for a drive.
  return path_.parent_path() / (name + (compressed_ ? ".raw.gz" : ".raw"));
}

std::filesystem::path VolumeName::slice_file(Index slice) const {
  return path_.parent_path() / fmt::format("{}{:0{}}{}", before_number_, slice, digits_, after_number_);
}

std::vector<std::filesystem::path> VolumeName::existing_files() const {
  if (!is_series()) {
    std::vector<std::filesystem::path> files{path_, data_file()};
    std::erase_if(files, std::not_fn(is_taken));
    return files;
  }
  std::map<Index, std::filesystem::path> slices;
  const std::string start = lower_case(before_number_);
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(path_.parent_path() / ".", absent)) {
    // The folder may be on a share that ignores letter case.
    const std::string name = lower_case(entry.path().filename().native());
    if (!name.starts_with(start)) continue;
    const Index slice = std::strtoll(&name[before_number_.size()], nullptr, 10);
    if (slice >= 0 && is_taken(slice_file(slice))) slices[slice] = slice_file(slice);
  }
  const auto files = std::views::values(slices);
  return {files.begin(), files.end()};
}

}  // namespace recon::io
