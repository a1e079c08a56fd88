#include "io/scan/settings.hpp"

#include <fmt/ranges.h>

#include "recon/projections/correction.hpp"

namespace recon::io {
namespace {

void check_projections(const ProjectionSettings& p) {
  if (p.rotate_deg % 90 != 0 || p.rotate_deg > 270) {
    throw InputError(
        "projections.rotate_deg must be 0, 90, 180 or 270, not {}. For a small lean, use "
        "geometry.axis_tilt_deg",
        p.rotate_deg);
  }
  if (p.values == Values::line_integral &&
      (!p.flat.empty() || !p.dark.empty() || p.exposure_file || p.exposures)) {
    throw InputError(
        "projections.flat, dark and exposure_file apply to intensities, but projections.values is "
        "\"line_integral\". Remove one or the other");
  }
  if (!p.flat_after.empty() && p.flat.empty())
    throw InputError("projections.flat_after needs the flats from before the scan in projections.flat");
  if (p.count > kMostPages) throw InputError("projections.count must be at most {}", kMostPages);
  if (p.image_size_px && std::ranges::max(*p.image_size_px) > kLongestEdge) {
    throw InputError("projections.image_size_px must be at most {} each way", kLongestEdge);
  }
}

void check_circle(const GeometrySettings& g) {
  if (g.angle_step_deg == 0.0) throw InputError("geometry.angle_step_deg must not be 0");
  if (std::abs(g.axis_lean_deg.value_or(0)) >= 85)
    throw InputError(
        "geometry.axis_lean_deg must lie between -85 and 85. It is 0 if the axis is at right angles to the "
        "beam");
  if (g.source_to_detector_mm && g.source_to_axis_mm && *g.source_to_detector_mm < *g.source_to_axis_mm) {
    throw InputError(
        "geometry.source_to_detector_mm ({}) is less than source_to_axis_mm ({}), which puts the detector "
        "before "
        "the axis. Both are measured from the source",
        *g.source_to_detector_mm, *g.source_to_axis_mm);
  }
}

void check_corrections(const CorrectionSettings& c) {
  constexpr double kStrongestRings = 10;
  if (c.rings > kStrongestRings)
    throw InputError("corrections.rings must be at most {}, not {}", kStrongestRings, c.rings);
  if (c.scatter >= 1)
    throw InputError("corrections.scatter is a share of the open beam, so it must be below 1: 0.02 means 2%");
  const std::vector<double>& terms = c.beam_hardening.value;
  if (std::ssize(terms) > kMostHardeningTerms)
    throw InputError("corrections.beam_hardening may have at most {} terms", kMostHardeningTerms);
  if (!terms.empty() && std::count(terms.begin() + 1, terms.end(), 0.0) == std::ssize(terms) - 1) {
    throw InputError(
        "corrections.beam_hardening starts with the constant term, and has no other. For example, [0, 1, "
        "0.2] "
        "adds 0.2 times the square");
  }
  if ((c.air_per_mm || c.air_region_mm) && !c.water_per_mm && !c.water_region_mm) {
    throw InputError(
        "corrections.{} is for Hounsfield units, which also need water_per_mm or water_region_mm",
        c.air_per_mm ? "air_per_mm" : "air_region_mm");
  }
  if (c.water_per_mm && !c.water_region_mm && !c.air_region_mm && *c.water_per_mm <= c.air_per_mm.value_or(0))
    throw InputError("corrections.water_per_mm must be above air_per_mm");
  for (const auto& [name, region] : {std::pair{"water", c.water_region_mm}, {"air", c.air_region_mm}}) {
    if (region && region->back() <= 0)
      throw InputError("corrections.{}_region_mm ends with its radius, which must be above 0", name);
  }
}

}  // namespace

Corrections corrections_of(const CorrectionSettings& settings) {
  return {.drift = settings.drift,
          .outliers = settings.outliers,
          .rings = settings.rings,
          .scatter = settings.scatter,
          .beam_hardening = settings.beam_hardening.value,
          .paganin = settings.paganin,
          .energy_kev = settings.energy_kev,
          .water_per_mm = settings.water_per_mm,
          .air_per_mm = settings.air_per_mm.value_or(0)};
}

const std::vector<Key>& all_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> found;
    const ScanSettings any;
    for_each_setting(any, [&](const Key& key, const auto& /*field*/) { found.push_back(key); });
    return found;
  }();
  return keys;
}

std::vector<std::string> missing_keys(const ScanSettings& settings) {
  const ProjectionSettings& p = settings.projections;
  const GeometrySettings& g = settings.geometry;
  std::vector<std::string> missing;
  const auto need = [&](const char* path, bool given) {
    if (!given) missing.emplace_back(path);
  };
  need("projections.files", !p.files.empty());
  need("projections.image_size_px", p.image_size_px || !p.raw_type);
  need("projections.raw_type", p.raw_type || (!p.raw_header_bytes && !p.raw_byte_order));
  if (g.per_view()) return missing;
  need("geometry.source_to_axis_mm", g.source_to_axis_mm.has_value());
  need("geometry.source_to_detector_mm", g.source_to_detector_mm.has_value());
  need("geometry.pixel_mm", g.pixel_mm.has_value());
  need("geometry.angle_step_deg", g.angle_step_deg || g.angles_deg || g.angles_file);
  return missing;
}

void check_settings(const ScanSettings& settings) {
  const std::vector<std::string> missing = missing_keys(settings);
  std::string causes;
  for (const Note& note : settings.notes) {
    if (std::ranges::count(missing, note.key) > 0) causes += note.text + ". ";
  }
  if (missing.size() > 1) throw InputError("{}{} are missing", causes, fmt::join(missing, ", "));
  if (missing.size() == 1) {
    throw InputError("{}{} is missing: {}", causes, missing[0],
                     std::ranges::find(all_keys(), missing[0], &Key::path)->help);
  }
  settings.output.check();
  check_projections(settings.projections);
  check_corrections(settings.corrections);
  if (!settings.geometry.per_view()) check_circle(settings.geometry);
}

}  // namespace recon::io
