// Waygate, formerly GE phoenix, describes a scan in a .pca file.

#include "io/scanners/reader.hpp"
#include "io/text/key_value_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

void note_waygate_options(ScanSettings& scan, const KeyValueFile& file) {
  const auto is_set = [&](std::string_view key) { return file.find(key).value_or(0) != 0; };
  if (is_set("Helixscan/Active")) {
    measure_feed(scan);
  } else if (is_set("Trajectory/Active")) {
    throw InputError(
        "{} describes a free trajectory, and how Waygate gives that is not known. Write a scan file",
        scan.file.string());
  }
  for (const char* key :
       {"Geometry/DetectorRot", "Geometry/Tilt", "Image/Rotation", "Image/MirrorX", "Image/MirrorY"}) {
    if (is_set(key))
      add_note(scan, Note::doubt, "", "{} = {} is not applied, since its meaning is not verified", key,
               file.text(key));
  }
  if (is_set("DetectorShift/Enable"))
    add_note(scan, Note::doubt, "geometry.shifts_file",
             "the detector moved from view to view. The images are taken as moved back already, "
             "which is not verified");
  if (is_set("Multiscan/Active"))
    add_note(scan, Note::doubt, "",
             "this is one part of a multiscan, whose parts --join makes into one volume, with their heights "
             "in stack.heights_mm");
}

void read_waygate(ScanSettings& scan) {
  const KeyValueFile file(scan.file);
  note_waygate_options(scan, file);
  const ImageSize size{file.need_count("Image/DimX"), file.need_count("Image/DimY")};
  ProjectionSettings& p = scan.projections;
  ImageNaming naming{scan.file.stem().string(), {5}};
  if (const ImageNaming other{naming.prefix + '_', {5}};
      naming.names_in(scan.folder).empty() && !other.names_in(scan.folder).empty())
    naming = other;
  take_numbered_images(scan, naming, 1);
  p.count = file.need_count("CT/NumberImages");
  p.image_size_px = {size.columns, size.rows};
  if (const double level = file.find("Image/FreeRay").value_or(0); level > 0) {
    p.white_level = level;
    add_note(scan, Note::doubt, "projections.white_level",
             "FreeRay is taken for the white level, which is not verified");
  }

  GeometrySettings& g = scan.geometry;
  g.source_to_axis_mm = file.need("Geometry/FOD");
  g.source_to_detector_mm = file.need("Geometry/FDD");
  // The detector's own pitch is from before any binning.
  const auto pitch = [&](std::string_view key) {
    return round_to_digits(file.need(key) * *g.source_to_detector_mm / *g.source_to_axis_mm, 6);
  };
  g.pixel_mm = {pitch("Geometry/VoxelSizeX"), pitch("Geometry/VoxelSizeY")};
  g.angle_step_deg = file.need("CT/RotationSector") / static_cast<double>(*p.count);
  g.piercing_column_px = file.find("Geometry/cx").value_or(middle_of(size.columns));
  g.central_row_px = file.find("Geometry/cy");
  // CalibValue follows the sample's sideways position, in pixels, but its sign in the image is unknown.
  measure_axis_and_direction(scan, *g.piercing_column_px + file.find("Geometry/CalibValue").value_or(0));
  note_handedness(scan, "Waygate's images are taken for the view from the source");
}

}  // namespace

extern const Reader kWaygateReader{
    .format = "Waygate",
    .extensions = {".pca"},
    .read = read_waygate,
    .other_files = {{".pcj", "holds only the motors' positions of a Waygate scan"},
                    {".pcp", "holds only the exposures' record of a Waygate scan"},
                    {".pcr", "holds only the settings of a reconstruction by Waygate's program"},
                    {".dtxml", "holds only the description of a Waygate project"}}};

}  // namespace recon::io
