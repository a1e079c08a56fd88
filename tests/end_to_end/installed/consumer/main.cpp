// Uses each part of the C++ interface on the scan that it is given, and prints what it finds.

#include <iostream>
#include <recon/api.hpp>

namespace api = recon::api;

namespace {

void use(const char* path, const char* output) {
  const api::Scan scan = api::Scan::load(path);
  double progress = 0;
  const api::Volume volume =
      api::reconstruct(scan, {.device = "cpu", .progress = [&](double share) { progress = share; }});
  std::cout << "hash " << volume.hash << "\nprogress " << progress << '\n';

  api::reconstruct_to_file(scan, {output}, {.device = "cpu"});
  std::cout << "same as its file " << api::diff(volume.view(), output).passes << '\n';

  const api::Settings geometry{"geometry.source_to_axis_mm=100",
                               "geometry.source_to_detector_mm=200",
                               "geometry.pixel_mm=0.6",
                               "geometry.angle_step_deg=4",
                               "projections.count=90",
                               "projections.image_size_px=[64, 64]",
                               "projections.values=line_integral"};
  const api::Scan shifted = api::Scan::from_geometry(geometry).with({"geometry.axis_column_px=33"});
  const api::Stack views = api::project(volume.view(), shifted);
  const api::Projector projector(api::Scan::restored(shifted.saved()), volume.grid);
  const api::Stack again = projector.forward(api::Array::from_dlpack(volume.voxels.to_dlpack()));
  std::cout << "same as its projector "
            << api::diff(api::VolumeView{views.array(), {}}, api::VolumeView{again.array(), {}}, 1e-4).passes
            << '\n';
  const api::Calibration found = api::calibrate(api::Scan::from_arrays(views.array(), geometry));
  std::cout << "calibrated " << found.scan.info();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc == 3) use(argv[1], argv[2]);
    return argc == 3 ? 0 : 1;
  } catch (const api::Error& error) {
    std::cerr << error.what() << '\n';
    return error.kind() == api::Error::Kind::input ? 2 : 3;
  }
}
