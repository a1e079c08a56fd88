#include "io/images/zarr/zarr_node.hpp"

#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"
#include "io/system/replacement.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

constexpr std::array kMetadataNames{"zarr.json", ".zarray", ".zgroup"};

fs::path metadata_file_in(const fs::path& folder) {
  for (const char* name : kMetadataNames) {
    if (is_taken(folder / name)) return folder / name;
  }
  return {};
}

/// Python writes NaN and Infinity into attributes as bare words, which JSON does not have.
std::string with_null_for_nan(std::string_view text) {
  std::string json;
  bool quoted = false;
  while (!text.empty()) {
    std::size_t word = 0;
    for (const std::string_view each : {"NaN", "Infinity", "-Infinity"}) {
      if (!quoted && text.starts_with(each)) word = each.size();
    }
    const std::string_view next = text.substr(0, text.front() == '\\' ? 2 : std::max<std::size_t>(word, 1));
    json += word > 0 ? "null" : next;
    quoted = quoted != (next == "\"");
    text.remove_prefix(next.size());
  }
  return json;
}

Json parse_metadata(const fs::path& file, std::string_view text) {
  Json json = parse_untrusted(text, file);
  if (json.is_discarded()) json = parse_untrusted(with_null_for_nan(text), file);
  if (!json.is_object()) throw_damaged(file);
  return json;
}

std::string text_of_metadata(const fs::path& file) { return InputFile(file).start(kMostTextBytes + 1); }

}  // namespace

ZarrNode::ZarrNode(fs::path path) : folder(std::move(path)), metadata_file(metadata_file_in(folder)) {
  if (metadata_file.empty())
    throw InputError(
        "{} has no zarr.json, .zarray or .zgroup, so it is no Zarr folder. If it is a copy, copy its hidden "
        "files too",
        folder.string());
  const std::string text = text_of_metadata(metadata_file);
  metadata = parse_metadata(metadata_file, text);
  version = metadata_file.filename() == "zarr.json" ? 3 : 2;
  if (const Json stated = metadata.value("zarr_format", Json()); stated != version)
    throw InputError("{} has the zarr_format {:.20}, and recon reads 2 and 3", metadata_file.string(),
                     compact_text(stated));
  spelt_by_recon = version == 2 && text == readable_text(metadata);
  if (const fs::path file = folder / ".zattrs"; version == 2 && is_taken(file))
    attributes = parse_metadata(file, text_of_metadata(file));
  if (version == 3 && metadata.value("attributes", Json()).is_object()) attributes = metadata["attributes"];
}

Json ZarrNode::multiscales() const {
  const Json& holder = attributes.contains("ome") ? attributes["ome"] : attributes;
  return holder.contains("multiscales") ? holder["multiscales"] : Json();
}

bool is_zarr(const fs::path& path) { return !metadata_file_in(path).empty(); }

bool is_zarr_image(const fs::path& path) {
  if (!is_zarr(path)) return false;
  try {
    const ZarrNode node(path);
    return node.is_array() || !node.multiscales().is_null() || is_zarr(path / "0");
  } catch (const InputError&) {
    return true;  // Opening it reports what is wrong.
  }
}

bool is_zarr_scan(const fs::path& path) { return is_zarr(path / "exchange/data"); }

fs::path zarr_named_by(const fs::path& path) {
  const std::string name = path.filename();
  const bool inside = name.empty() || name == ".zattrs" || std::ranges::count(kMetadataNames, name) > 0;
  fs::path folder = inside ? path.parent_path() : path;
  if (folder.empty() && !path.empty()) folder = ".";
  return !path.empty() && is_zarr(folder) ? folder : fs::path();
}

}  // namespace recon::io
