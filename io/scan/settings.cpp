#include "io/scan/settings.hpp"

#include <fmt/ranges.h>

#include "io/scan/names/named_angles.hpp"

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

void check_beam(const GeometrySettings& g) {
  if (g.is_parallel() && (g.source_to_axis_mm || g.source_to_detector_mm))
    throw InputError(
        "geometry.beam is \"parallel\", which has no distances of the source. Remove them, or that key");
  if (!g.is_parallel() && g.axis_to_detector_mm)
    throw InputError(
        "geometry.axis_to_detector_mm is for a parallel beam. Give a cone's source_to_detector_mm instead");
  if (g.detector != DetectorShape::curved) return;
  if (g.is_parallel())
    throw InputError(
        "geometry.detector is \"curved\", which needs a source to curve about, but the beam is parallel");
  if (g.detector_slant_deg.value_or(0) != 0 || g.detector_lean_deg.value_or(0) != 0 || g.piercing_column_px ||
      g.axis_lean_deg.value_or(OrAuto<double>{}) != OrAuto<double>{}) {
    throw InputError(
        "a curved detector stands upright about the source, so it cannot have geometry.detector_slant_deg, "
        "detector_lean_deg, piercing_column_px or axis_lean_deg");
  }
}

void check_frames_and_stack(const ScanSettings& settings) {
  const FrameSettings& frames = settings.frames;
  if (!frames.views && (frames.step || frames.index))
    throw InputError("frames.views is missing: it says how many views each frame of the time series has");
  if (const auto& heights = settings.stack.heights_mm; heights && settings.stack.scans.empty())
    throw InputError(
        "stack.heights_mm needs the other scans, in stack.scans or after --join. For this scan alone, unset "
        "it too");
  if (frames.views && settings.geometry.feed_per_turn_mm.value_or(OrAuto<double>{}) != OrAuto<double>{})
    throw InputError(
        "a helix cannot be a time series, since each frame would see another part of the sample");
  if (frames.views && !settings.stack.scans.empty())
    throw InputError("stacked scans cannot also be a time series");
}

void check_circle(const GeometrySettings& g) {
  check_beam(g);
  if (g.angle_step_deg == 0.0) throw InputError("geometry.angle_step_deg must not be 0");
  if (std::abs(g.axis_lean_deg.value_or(OrAuto<double>{}).value) >= 85)
    throw InputError(
        "geometry.axis_lean_deg must lie between -85 and 85. It is 0 if the axis is at right angles to the "
        "beam");
  if (g.source_to_detector_mm && g.source_to_axis_mm && *g.source_to_detector_mm < *g.source_to_axis_mm) {
    throw InputError(
        "geometry.source_to_detector_mm ({}) is less than source_to_axis_mm ({}), which puts the detector "
        "before the axis. Both are measured from the source",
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
  need("geometry.source_to_axis_mm", g.source_to_axis_mm || g.is_parallel());
  need("geometry.source_to_detector_mm", g.source_to_detector_mm || g.is_parallel());
  const bool retrieves_phase = settings.corrections.at<double>("paganin") > 0;
  need("geometry.axis_to_detector_mm", g.axis_to_detector_mm || !g.is_parallel() || !retrieves_phase);
  need("geometry.pixel_mm", g.pixel_mm || g.pixel_at_axis_mm || (g.is_parallel() && !retrieves_phase));
  need("geometry.angle_step_deg", g.has_angles() || names_hold_angles(settings));
  return missing;
}

void check_settings(const ScanSettings& settings) {
  const std::vector<std::string> missing = missing_keys(settings);
  std::string causes;
  for (const Note& note : settings.notes) {
    if (std::ranges::count(missing, note.key) > 0) causes += note.text + ". ";
  }
  std::string other_ways;
  if (std::ranges::count(missing, "geometry.source_to_axis_mm") > 0)
    other_ways += ". A parallel beam needs no distances, but geometry.beam = \"parallel\"";
  if (std::ranges::count(missing, "geometry.pixel_mm") > 0)
    other_ways += ". The voxel size may stand for the pitch, as geometry.pixel_at_axis_mm";
  if (std::ranges::count(missing, "geometry.angle_step_deg") > 0)
    other_ways += ". The whole arc may stand for the step, as geometry.arc_deg (360 for a full turn)";
  if (missing.size() > 1)
    throw InputError("{}{} are missing{}", causes, fmt::join(missing, ", "), other_ways);
  if (missing.size() == 1) {
    throw InputError("{}{} is missing: {}{}", causes, missing[0],
                     std::ranges::find(all_keys(), missing[0], &Key::path)->help, other_ways);
  }
  settings.output.check();
  check_projections(settings.projections);
  check_frames_and_stack(settings);
  for (const Correction* correction : settings.corrections.all()) correction->check(settings.corrections);
  if (!settings.geometry.per_view()) check_circle(settings.geometry);
}

}  // namespace recon::io
