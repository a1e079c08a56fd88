// A Zarr group may hold a whole scan, laid out as Data Exchange.

#include "io/images/formats.hpp"
#include "io/images/zarr/zarr_node.hpp"
#include "io/scanners/reader.hpp"

namespace recon::io {
namespace {

void take_zarr_angles(ScanSettings& scan) {
  const std::filesystem::path theta = scan.file / "exchange/theta";
  if (!is_zarr(theta)) {
    add_note(scan, Note::doubt, "geometry.angle_step_deg", "it has no angles in /exchange/theta");
    return;
  }
  const auto list = open_image_file(theta);
  const ImageSize size = list->layout().size;
  require_at_most(theta, size.pixels(), kMostPages, "angles");
  std::vector<double> angles(size.pixels());
  list->read(0, {0, size.rows}, std::span(angles));
  const Json unit = ZarrNode(theta).attributes.value("units", Json());
  scan.geometry.angles_deg = in_degrees(std::move(angles), unit.is_string() ? unit.get<std::string>() : "",
                                        "/exchange/theta", scan.notes);
}

void read_zarr_scan(ScanSettings& scan) {
  ProjectionSettings& p = scan.projections;
  p.files.pattern = scan.file.filename().string();
  if (!zarr_array_for(scan.file, Role::flats).empty()) p.flat = p.files;
  if (!zarr_array_for(scan.file, Role::darks).empty()) p.dark = p.files;
  take_zarr_angles(scan);
  assume_parallel_beam(scan.geometry, scan.notes);
  measure_axis_and_direction(scan, middle_of(open_image_file(scan.file)->layout().size.columns));
  note_handedness(scan, "its frames are taken for the view from the source");
}

}  // namespace

extern const Reader kZarrReader{.format = "Zarr",
                                .extensions = {".zarr"},
                                .read = read_zarr_scan,
                                .recognizes = is_zarr_scan,
                                .for_exchange = true};

}  // namespace recon::io
