// Varian TrueBeam: Scan.xml, with XIM images under Acquisitions and air scans under Calibrations.

#include "io/containers/xim_header.hpp"
#include "io/scan/discover.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"
#include "io/text/xml_file.hpp"

namespace recon::io {
namespace {

Naming varian_naming(const std::filesystem::path& folder) {
  std::vector<Naming> found;
  for (const auto& place : subfolders(resolve_path(folder, "Acquisitions"))) {
    Naming naming{(place.lexically_proximate(folder) / "Proj_").string(), {}, {".xim"}};
    if (!naming.names_in(folder).empty()) found.push_back(std::move(naming));
  }
  if (found.size() > 1) {
    throw InputError("{} holds several acquisitions, such as {} and {}. Move all but one away",
                     folder.string(), found[0].prefix, found[1].prefix);
  }
  return found.empty() ? Naming{"Acquisitions/Proj_", {}, {".xim"}} : found.front();
}

/// Later versions have a set for each direction of the gantry.
std::vector<std::string> varian_air_scans(ScanSettings& scan, bool bowtie, bool clockwise) {
  Paths places = subfolders(resolve_path(scan.folder, "Calibrations"));
  std::erase_if(places,
                [](const std::filesystem::path& place) { return !name_of(place).starts_with("air"); });
  for (const auto& place : Paths(places)) std::ranges::copy(subfolders(place), back_inserter(places));
  const std::string set = clockwise ? "FilterBowtie_CW_*.xim" : "FilterBowtie_CC_*.xim";
  std::vector<std::string> names;
  for (const std::string& pattern :
       bowtie ? std::vector<std::string>{set, "FilterBowtie.xim"} : std::vector<std::string>{"Filter.xim"}) {
    for (const auto& place : places) {
      const Paths files = match_files(place, pattern);
      if (!names.empty() && !files.empty()) {
        scan.notes.push_back(
            {"projections.flat", fmt::format("the air scan is {}, though {} has one too", names.front(),
                                             place.lexically_proximate(scan.folder).string())});
        continue;
      }
      for (const auto& file : files) names.push_back(file.lexically_proximate(scan.folder).string());
    }
    if (!names.empty()) break;
  }
  return names;
}

/// The mean reading of the chamber that watches the tube; 0 if there is none.
double take_varian_air(ScanSettings& scan, const XmlFile& xml, pugi::xml_node acquisition) {
  const std::string bowtie = lower_case(first_named(acquisition, "Bowtie").child_value());
  const bool clockwise =
      xml.find(acquisition, "StartAngle").value_or(0) > xml.find(acquisition, "StopAngle").value_or(0);
  const auto names = varian_air_scans(scan, !bowtie.empty() && bowtie != "none", clockwise);
  if (names.empty()) return 0;
  scan.projections.flat = file_set(names, scan.folder);
  if (bowtie.empty())
    scan.notes.push_back(
        {"projections.flat", "Scan.xml names no bow-tie filter, so the air scan without one is used"});
  if (names.size() > 1)
    scan.notes.push_back(
        {"projections.flat",
         fmt::format("the {} air scans are averaged, and not matched to each view's angle", names.size())});
  double sum = 0;
  for (const std::string& name : names)
    sum += XimHeader(scan.folder / name).property("KVNormChamber").value_or(0);
  return sum / static_cast<double>(names.size());
}

void take_varian_frames(ScanSettings& scan, const std::vector<std::string>& names, double air_chamber,
                        double pitch_mm) {
  std::vector<std::string> kept;
  std::vector<double> exposures;
  std::vector<double> sideways_cm;
  std::vector<double>& angles = scan.geometry.angles_deg.emplace();
  for (const std::string& name : names) {
    const XimHeader frame(scan.folder / name);
    const auto chamber = frame.property("KVNormChamber");
    if (frame.size.pixels() == 0 || (air_chamber > 0 && chamber.value_or(1) <= 0)) continue;
    const auto gantry = frame.property("GantryRtn");
    const auto angle = gantry ? std::optional(*gantry + 90) : frame.property("KVSourceRtn");
    if (!angle)
      throw InputError("{} has neither GantryRtn nor KVSourceRtn, and so no angle",
                       (scan.folder / name).string());
    kept.push_back(name);
    angles.push_back(tidied(-*angle));
    sideways_cm.push_back(frame.property("KVDetectorLat").value_or(0));
    if (air_chamber > 0 && chamber) exposures.push_back(tidied(*chamber / air_chamber));
  }
  if (kept.empty()) throw InputError("all {} frames of {} are empty", names.size(), scan.file.string());
  if (exposures.size() == kept.size()) {
    scan.projections.exposures = std::move(exposures);
  } else if (!scan.projections.flat.empty()) {
    scan.notes.push_back(
        {"projections.exposures",
         "not every frame and air scan has KVNormChamber, so the tube's output is taken for constant"});
  }
  if (kept.size() < names.size()) {
    Warnings ignored;
    check_numbering(Paths(names.begin(), names.end()), ignored);
    scan.projections.files = {"", kept};
    scan.notes.push_back({"projections.files", fmt::format("{} of {} frames are empty, and are left out",
                                                           names.size() - kept.size(), names.size())});
  }
  if (const auto [least, most] = std::ranges::minmax(sideways_cm); 10 * (most - least) > pitch_mm / 2) {
    scan.notes.push_back(
        {"geometry.shifts_file",
         fmt::format(
             "KVDetectorLat varies by {:.2g} mm, which is not applied, since its sign is not verified",
             10 * (most - least))});
  }
}

void read_varian(ScanSettings& scan) {
  const XmlFile xml(scan.file);
  const pugi::xml_node acquisition = first_named(xml.root(), "Acquisitions");
  const auto pixels = [&](const char* tag) {
    return std::lround(std::clamp(xml.need(acquisition, tag), 0.0, 1e9));
  };
  const auto [columns, rows] =
      scan.projections.image_size_px.emplace(std::array{pixels("ImagerSizeX"), pixels("ImagerSizeY")});
  GeometrySettings& g = scan.geometry;
  g.source_to_axis_mm = xml.need(acquisition, "SAD");
  g.source_to_detector_mm = xml.need(acquisition, "SID");
  const auto [across, down] = g.pixel_mm.emplace(
      std::array{xml.need(acquisition, "ImagerResX"), xml.need(acquisition, "ImagerResY")});

  const Naming naming = varian_naming(scan.folder);
  scan.projections.files = naming.files_in(scan.folder);
  if (const auto names = naming.names_in(scan.folder); names.empty()) {
    g.angle_step_deg =
        xml.find(acquisition, "Velocity").value_or(1) / xml.find(acquisition, "FrameRate").value_or(1);
    scan.notes.push_back({"geometry.angle_step_deg",
                          "the angles are in the XIM files, which are absent, so the step is only nominal"});
  } else {
    take_varian_frames(scan, names, take_varian_air(scan, xml, acquisition), across);
  }
  measure_axis_and_direction(scan,
                             middle_of(columns) - xml.find(acquisition, "ImagerLat").value_or(0) / across);
  note_handedness(scan, "Varian's images are taken for the view from the source");
}

bool is_varian_file(const std::filesystem::path& file) {
  return name_of(file) == "scan.xml" && mentions(file, "acquisitions");
}

}  // namespace

const Reader kVarianReader{"Varian", is_varian_file, read_varian};

}  // namespace recon::io
