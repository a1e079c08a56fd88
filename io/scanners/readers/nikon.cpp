// Nikon and X-Tek write an .xtekct, with the angles in .ang or _ctdata.txt. The signs are those of the Core
// Imaging Library, whose images are the view from behind the detector.

#include <fmt/ranges.h>

#include "io/scanners/reader.hpp"
#include "io/text/key_value_file.hpp"
#include "io/text/tables/number_table.hpp"
#include "io/text/tables/view_tables.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/math.hpp"

namespace recon::io {
namespace {

/// The two kinds of angle file count in opposite directions, and each from a start of its own.
void take_nikon_angles(ScanSettings& scan, const std::string& name) {
  const std::string stem = scan.file.stem().string();
  const auto file = first_existing(
      scan.folder, {stem + ".ang", name + ".ang", stem + "_ctdata.txt", name + "_ctdata.txt", "_ctdata.txt"});
  if (file.empty()) return;
  GeometrySettings& g = scan.geometry;
  const std::string text = read_text(file);
  const bool has_rows = std::ranges::count(text, '\n') > 1;
  const std::vector<double> listed = has_rows ? read_angles_deg(file, {}, "angle") : std::vector<double>{};
  const Index count = scan.projections.count.value_or(0);
  if (std::ssize(listed) != count && std::ssize(listed) != count + 1) {
    add_note(scan, Note::doubt, "geometry.angle_step_deg",
             "{} lists {} angles for {} views, so even steps are used instead", file.filename().string(),
             listed.size(), count);
    return;
  }
  double turned = 0;
  for (std::size_t n = 1; n < listed.size(); ++n) turned += std::remainder(listed[n] - listed[n - 1], 360);
  const double sign = turned * g.angle_step_deg.value_or(1) < 0 ? -1 : 1;
  std::vector<double>& angles = g.angles_deg.emplace();
  for (const double angle : listed)
    angles.push_back(round_to_digits(g.first_angle_deg.value_or(0) + sign * (angle - listed.front())));
  const double nominal = static_cast<double>(listed.size() - 1) * g.angle_step_deg.value_or(0);
  if (std::abs(sign * turned - nominal) > std::abs(g.angle_step_deg.value_or(0)))
    add_note(scan, Note::remark, "geometry.angles_deg",
             "the angles of {} are used, and span {:.4g} degrees, though AngularStep gives {:.4g}",
             file.filename().string(), std::abs(turned), std::abs(nominal));
  g.first_angle_deg = g.angle_step_deg = std::nullopt;
}

/// The images' folder may be given by its path on the scanner.
ImageNaming nikon_naming(const std::filesystem::path& folder, const KeyValueFile& file,
                         const std::string& name) {
  std::string place = file.text("InputFolderName");
  place.erase(place.find_last_not_of("/\\") + 1);
  const std::string separator = file.text("InputSeparator");
  std::vector<ImageNaming> namings;
  for (const std::string& where : {place, place.substr(place.find_last_of("/\\") + 1), std::string()}) {
    for (const std::string& prefix : {name + (separator.empty() ? "_" : separator), name})
      namings.push_back({where.empty() ? prefix : fmt::format("{}/{}", where, prefix),
                         {std::lround(file.find("InputDigits").value_or(4))}});
  }
  const auto found = std::ranges::find_if(
      namings, [&](const ImageNaming& naming) { return !naming.names_in(folder).empty(); });
  return found == namings.end() ? namings.front() : *found;
}

/// The operator's correction is Scale times a polynomial in the line integral.
void take_nikon_hardening(ScanSettings& scan, const KeyValueFile& file) {
  for (const char* key : {"BeamHardeningLUTFile", "Scattering"}) {
    if (const std::string value = file.text(key); !value.empty() && parse_number(value) != 0.0)
      add_note(scan, Note::doubt, "", "{} is {}, which is not applied", key, value);
  }
  std::vector<double> terms;
  for (int power = 0; power <= 4; ++power) {
    terms.push_back(round_to_digits(file.find("Scale").value_or(1) *
                                    file.find(fmt::format("CoefX{}", power)).value_or(power == 1 ? 1 : 0)));
  }
  while (!terms.empty() && terms.back() == 0) terms.pop_back();
  if (terms.size() < 2 || terms == std::vector<double>{0, 1}) return;
  add_note(scan, Note::remark, "corrections.beam_hardening",
           "the file's beam-hardening correction is applied, as corrections.beam_hardening = [{}]. "
           "Set that to [0, 1] to do without",
           fmt::join(terms, ", "));
  scan.corrections["beam_hardening"] = OrAuto{std::move(terms)};
}

void read_nikon(ScanSettings& scan) {
  const KeyValueFile file(scan.file);
  const auto or_zero = [&](std::string_view key) { return file.find(key).value_or(0); };
  if (const std::string unit = lower_case(file.text("Units")); !unit.empty() && unit != "mm")
    throw InputError("{} gives its lengths in \"{}\", and recon knows this format only in mm",
                     scan.file.string(), unit);
  const ImageSize size{file.need_count("DetectorPixelsX"), file.need_count("DetectorPixelsY")};
  const std::string name = file.text(file.text("InputName").empty() ? "Name" : "InputName");

  ProjectionSettings& p = scan.projections;
  take_numbered_images(scan, nikon_naming(scan.folder, file, name), 1);
  p.count = file.need_count("Projections");
  p.image_size_px = {size.columns, size.rows};
  p.white_level = file.find("WhiteLevel");
  p.flip_columns = true;
  note_handedness(scan, "Nikon's images are taken for the view from behind the detector");
  take_nikon_hardening(scan, file);

  GeometrySettings& g = scan.geometry;
  const double to_axis = g.source_to_axis_mm.emplace(file.need("SrcToObject"));
  const double to_detector = g.source_to_detector_mm.emplace(file.need("SrcToDetector"));
  const auto [across, down] =
      g.pixel_mm.emplace(std::array{file.need("DetectorPixelSizeX"), file.need("DetectorPixelSizeY")});
  g.first_angle_deg = or_zero("InitialAngle");
  g.angle_step_deg = file.need("AngularStep");
  if (lower_case(file.text("AngleFile_Use")) != "false") take_nikon_angles(scan, name);

  const double top = or_zero("CentreOfRotationTop");
  const double bottom = or_zero("CentreOfRotationBottom");
  const double offset =
      or_zero("ObjectOffsetX") != 0 ? or_zero("ObjectOffsetX") * to_detector / to_axis : (top + bottom) / 2;
  const double roll = or_zero("ObjectRoll") != 0
                          ? or_zero("ObjectRoll")
                          : degrees(math::atan((bottom - top) / (down * static_cast<double>(size.rows))));
  g.piercing_column_px = middle_of(size.columns) + or_zero("DetectorOffsetX") / across;
  g.central_row_px = middle_of(size.rows) + or_zero("DetectorOffsetY") / down;
  g.axis_tilt_deg = OrAuto{roll};
  g.axis_fallback_px = *g.piercing_column_px - offset / across;
  if (or_zero("ObjectTilt") != 0) {
    g.axis_lean_deg = OrAuto{or_zero("ObjectTilt")};
    add_note(scan, Note::doubt, "geometry.axis_lean_deg", "the sign of ObjectTilt is not verified");
  }
  measure_axis_and_direction(scan, g.axis_fallback_px);
  if (extension_of(scan.file) == ".xtekhelixct") measure_feed(scan);
  if (roll != 0)
    add_note(scan, Note::doubt, "geometry.axis_tilt_deg",
             "the sign of the axis's tilt is not verified. Set geometry.axis_tilt_deg to "
             "\"auto\" to measure it");
  if (or_zero("DetectorOffsetX") != 0 || or_zero("DetectorOffsetY") != 0)
    add_note(scan, Note::doubt, "geometry.central_row_px",
             "the signs of DetectorOffsetX and DetectorOffsetY are not verified");
}

}  // namespace

extern const Reader kNikonReader{
    .format = "Nikon",
    .extensions = {".xtekct", ".xtekhelixct"},
    .read = read_nikon,
    .other_files = {{".ang", "holds only the angles of a Nikon scan"},
                    {"_ctdata.txt", "holds only the angles of a Nikon scan"},
                    {".ctinfo.xml", "holds only the description of a Nikon scan"},
                    {".ctprofile.xml", "holds only the acquisition's profile of a Nikon scan"}}};

}  // namespace recon::io
