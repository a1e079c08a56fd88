#include "io/scan/settings.hpp"

namespace recon::io {
namespace {

[[noreturn]] void throw_missing(std::string_view path) {
  throw InputError("{} is missing: {}", path, std::ranges::find(all_keys(), path, &Key::path)->help);
}

void check_projections(const ProjectionSettings& p) {
  if (p.files.empty()) throw_missing("projections.files");
  if (p.rotate_deg % 90 != 0 || p.rotate_deg > 270) {
    throw InputError(
        "projections.rotate_deg must be 0, 90, 180 or 270, not {}. For a small lean, use "
        "geometry.axis_tilt_deg",
        p.rotate_deg);
  }
  if (p.values == Values::line_integral && (!p.flat.empty() || !p.dark.empty() || p.exposure_file)) {
    throw InputError(
        "projections.flat, dark and exposure_file apply to intensities, but projections.values is "
        "\"line_integral\". Remove one or the other");
  }
  if (p.raw_type && !p.image_size_px) throw_missing("projections.image_size_px");
  if (!p.raw_type && (p.raw_header_bytes || p.raw_byte_order)) throw_missing("projections.raw_type");
  if (p.image_size_px && std::ranges::max(*p.image_size_px) > kLongestEdge) {
    throw InputError("projections.image_size_px must be at most {} each way", kLongestEdge);
  }
}

void check_circle(const GeometrySettings& g) {
  if (!g.source_to_axis_mm) throw_missing("geometry.source_to_axis_mm");
  if (!g.source_to_detector_mm) throw_missing("geometry.source_to_detector_mm");
  if (!g.pixel_mm) throw_missing("geometry.pixel_mm");
  if (!g.angle_step_deg && !g.angles_deg && !g.angles_file) {
    throw InputError("the angles are missing: give geometry.angle_step_deg, angles_deg or angles_file");
  }
  if (g.angle_step_deg == 0.0) throw InputError("geometry.angle_step_deg must not be 0");
  if (*g.source_to_detector_mm < *g.source_to_axis_mm) {
    throw InputError(
        "geometry.source_to_detector_mm ({}) is less than source_to_axis_mm ({}), which puts the detector "
        "before "
        "the axis. Both are measured from the source",
        *g.source_to_detector_mm, *g.source_to_axis_mm);
  }
}

}  // namespace

const std::vector<Key>& all_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> found;
    const ScanSettings any;
    for_each_setting(any, [&](const Key& key, const auto& /*field*/) { found.push_back(key); });
    return found;
  }();
  return keys;
}

void check_settings(const ScanSettings& settings) {
  check_projections(settings.projections);
  if (!settings.geometry.per_view()) check_circle(settings.geometry);
}

}  // namespace recon::io
