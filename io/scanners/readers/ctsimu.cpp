// A CTSimU scenario has the geometry, and a file of metadata beside the projections says what they are
// called.

#include <nlohmann/json.hpp>

#include "io/scan/file_pattern.hpp"
#include "io/scan/settings_json.hpp"
#include "io/scanners/ctsimu_scene.hpp"
#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

bool is_ctsimu_metadata(const std::filesystem::path& file) { return mentions(file, "\"ctsimu metadata\""); }

bool is_ctsimu_file(const std::filesystem::path& file) {
  return is_ctsimu_metadata(file) || mentions(file, "\"ctsimu scenario\"");
}

Json json_at(const Json& json, const std::string& pointer) {
  const Json::json_pointer place(pointer);
  return json.contains(place) ? json[place] : Json();
}

/// `name` may hold a number's place, as in "a_%04d.tif".
FileSet ctsimu_files(const std::filesystem::path& folder, const std::filesystem::path& place,
                     const Json& name) {
  if (!name.is_string()) return {};
  const std::string whole = (place / name.get<std::string>()).lexically_normal().string();
  const std::size_t number = whole.rfind('%');
  if (number == std::string::npos) return {whole, {}};
  const std::string extension = extension_of(whole);
  return ImageNaming{whole.substr(0, number), {}, {extension}}.files_in(folder);
}

void take_ctsimu_images(ScanSettings& scan, const Json& images, const std::filesystem::path& place) {
  ProjectionSettings& p = scan.projections;
  p.files = ctsimu_files(scan.folder, place, images.at("filename"));
  for (const auto& [name, set] :
       {std::pair{"/flat_field/", &p.flat}, {"/dark_field/", &p.dark}, {"/bad_pixel_map/", &p.bad_pixels}}) {
    if (json_at(images, name + std::string("projections_corrected")) == true) continue;
    *set = ctsimu_files(scan.folder, place, json_at(images, name + std::string("filename")));
    if (!set->pattern.empty() && match_files(scan.folder, set->pattern).empty())
      add_note(scan, Note::doubt, "", "the metadata name {}, which is absent and left out",
               std::exchange(*set, {}).pattern);
  }
  if (const Json level = json_at(images, "/max_intensity"); level.is_number())
    p.white_level = level.get<double>();
  if (extension_of(images.at("filename").get<std::string>()) != ".raw") return;
  Json raw{{"raw_type", images.at("datatype")}, {"raw_byte_order", json_at(images, "/byteorder")}};
  raw["raw_header_bytes"] =
      images.value("/headersize/file"_json_pointer, 0) + images.value("/headersize/image"_json_pointer, 0);
  read_settings({{"projections", raw}}, scan);
}

void read_ctsimu_files(ScanSettings& scan) {
  const auto parsed = [](const std::filesystem::path& file) {
    const std::string text = read_text(file);
    check_structure_limits(file, text);
    return Json::parse(text);
  };
  const std::string stem = scan.file.stem().string();
  const bool from_metadata = is_ctsimu_metadata(scan.file);
  const auto metadata_file =
      from_metadata
          ? scan.file
          : first_existing(scan.folder, {"projections/" + stem + "_metadata.json", stem + "_metadata.json"});
  const Json metadata = metadata_file.empty() ? Json::object() : parsed(metadata_file);
  Json scenario = from_metadata ? json_at(metadata, "/simulation/ctsimu_scenario") : parsed(scan.file);
  std::filesystem::path scenario_file = scan.file;
  if (const Json link = json_at(metadata, "/acquisition_geometry/path_to_CTSimU_JSON");
      from_metadata && link.is_string()) {
    scenario_file = resolve_path(scan.folder, link.get<std::string>());
    if (scenario.is_null() || exists(scenario_file)) scenario = parsed(scenario_file);
  }
  if (scenario.is_null()) throw InputError("it names no scenario, and so has no geometry");
  if (json_at(scenario, "/geometry/source/type") == "parallel")
    throw InputError("its beam is parallel. Describe that in a scan file, with geometry.beam");

  CtsimuScene scene(scenario, scenario_file.parent_path());
  ProjectionSettings& p = scan.projections;
  p.count = std::ssize(scan.geometry.vectors.emplace(scene.views()));
  const auto pixels = [&](const char* name, const char* axis) {
    const double binning =
        std::max(scene.value(json_at(scenario, std::string("/acquisition/pixel_binning/") + axis)), 1.0);
    return static_cast<Index>(std::clamp(scene.value(scenario.at("detector").at(name)) / binning, 0.0, 1e9));
  };
  p.image_size_px = {pixels("columns", "u"), pixels("rows", "v")};
  if (const double level = scene.value(json_at(scenario, "/detector/gray_value/imax/value")); level > 0)
    p.white_level = level;
  if (metadata_file.empty()) {
    const ImageNaming beside{stem + '_', {}};
    p.files =
        (beside.names_in(scan.folder).empty() ? ImageNaming{"projections/" + beside.prefix, {}} : beside)
            .files_in(scan.folder);
  } else {
    take_ctsimu_images(scan, metadata.at("output").at("projections"),
                       metadata_file.parent_path().lexically_proximate(scan.folder));
  }
  if (scene.has_unknown_deviations())
    add_note(scan, Note::remark, "geometry.vectors",
             "the scenario has deviations or drifts that it keeps from the reconstruction, and "
             "they are left out");
}

void read_ctsimu(ScanSettings& scan) {
  try {
    read_ctsimu_files(scan);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{} does not follow CTSimU's format: {}", scan.file.string(),
                     message.substr(message.find("] ") + 2));
  } catch (const InputError& error) {
    throw InputError("{}: {}", scan.file.string(), error.what());
  }
}

/// Metadata also describe reconstructions.
void select_ctsimu_scans(Paths& files) {
  if (!std::ranges::all_of(files, is_ctsimu_metadata)) std::erase_if(files, is_ctsimu_metadata);
}

}  // namespace

extern const Reader kCtsimuReader{.format = "CTSimU",
                                  .extensions = {".json"},
                                  .read = read_ctsimu,
                                  .recognizes = is_ctsimu_file,
                                  .select_scans = select_ctsimu_scans};

}  // namespace recon::io
