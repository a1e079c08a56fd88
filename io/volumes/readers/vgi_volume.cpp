#include <map>
#include <sstream>

#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_fields.hpp"
#include "io/volumes/readers/readers.hpp"

namespace recon::io {

std::unique_ptr<ImageFile> open_vgi(const std::filesystem::path& path) {
  // The data file's name is taken as its bytes stand, in whatever encoding.
  const std::string text = InputFile(path).start(kMostTextBytes);
  check_text_limits(path, text);
  std::map<std::string_view, std::string> keys;
  for (const std::string_view line : split(text, '\n')) {
    if (const std::size_t equals = line.find('='); equals < line.size())
      keys[trimmed(line.substr(0, equals))] = trimmed(line.substr(equals + 1));
  }
  ImageLayout layout;
  add_json_fields(layout, keys["text"], path);
  if (layout.field("recon_steps_mm").empty())
    throw InputError("{} is cut off, or is another program's header. recon reads only its own .vgi files",
                     path.string());
  const std::map<std::string, SampleType> types{
      {"32", SampleType::float32}, {"16", SampleType::uint16}, {"8", SampleType::uint8}};
  const auto type = types.find(keys["BitsPerElement"]);
  std::istringstream size(keys["Size"]);
  if (type == types.end() || keys["Name"].empty() ||
      !(size >> layout.size.columns >> layout.size.rows >> layout.pages))
    throw_damaged(path);
  layout.type = type->second;
  layout.data_files = {keys["Name"]};
  return ImageFile::with_header(path, open_raw(path.parent_path() / keys["Name"], std::move(layout), {}));
}

}  // namespace recon::io
