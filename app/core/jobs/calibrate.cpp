#include "app/core/jobs/calibrate.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "app/core/output/report.hpp"
#include "io/scan/describe_geometry.hpp"
#include "io/scan/save_scan.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/pending_file.hpp"
#include "recon/core/math.hpp"

namespace recon::app {
namespace {

/// These keys are in the order of kBeadParameters.
constexpr std::array kBeadKeys{"source_to_detector_mm", "axis_column_px",     "central_row_px",
                               "axis_tilt_deg",         "detector_slant_deg", "detector_lean_deg"};
constexpr double kMostBeadErrorPx = 1;

AxisRequest axis_request_for(const io::GeometrySettings& given) {
  const AxisRequest marked = AxisRequest::of(given);
  if (given.per_view()) return {true, false};
  const bool leans =
      std::abs(radians(given.axis_lean_deg.value_or(OrAuto<double>{}).value)) > kLeastLaminographyLean;
  if (!marked.column && !marked.tilt && !marked.lean && !marked.feed)
    return {.column = true, .tilt = true, .lean = leans};
  return {.column = marked.column || !given.axis_column_px,
          .tilt = marked.tilt || !given.axis_tilt_deg,
          .lean = marked.lean,
          .feed = marked.feed};
}

/// Scales the beads and the source's circle, which leaves every image as it is.
Measured scale_to_spacing(BeadFit& fit, double spacing_mm, std::array<Index, 2> between) {
  BeadModel& model = fit.model;
  if (!(spacing_mm > 0)) throw InputError("--spacing must be a number above 0");
  if (std::ranges::max(between) > std::ssize(model.beads) || between[0] == between[1])
    throw InputError("--between needs two different beads from 1 to {}, counted from the top",
                     model.beads.size());
  const Vec3 apart = model.beads[between[0] - 1] - model.beads[between[1] - 1];
  const double scale = spacing_mm / norm(apart);
  for (Vec3& bead : model.beads) bead = scale * bead;
  CircularScan& scan = model.scan;
  scan.source_to_axis_mm *= scale;
  if (scan.source_to_axis_mm > scan.source_to_detector_mm) {
    throw InputError(
        "with beads {} and {} at {:g} mm, the axis would lie behind the detector. Check --spacing and "
        "--between",
        between[0], between[1], spacing_mm);
  }
  // Errors in a bead's position rarely average out over the views, so the error of a single view is used.
  const double pixel_mm = scan.pixel_mm[0] * scan.source_to_axis_mm / scan.source_to_detector_mm;
  const double share = math::hypot(model.rms_px() * pixel_mm / spacing_mm,
                                   fit.deviations[0].value_or(0) / scan.source_to_detector_mm);
  return {rounded(scan.source_to_axis_mm, 4), share * scan.source_to_axis_mm};
}

void calibrate_with_beads(Calibration& result, const CalibrationRequest& request, const Context& context) {
  const io::OpenScan& scan = result.scan;
  if (scan.settings.geometry.per_view() || scan.upright_turn != Orientation{}) {
    throw InputError(
        "--beads fits a circular scan whose axis runs up the images. Give distances and angles in the place "
        "of per-view geometry, and turn the images with projections.rotate_deg");
  }
  if (scan.settings.geometry.is_parallel() || scan.acquisition.geometry.is_curved())
    throw InputError("--beads fits a cone beam with a flat detector. Calibrate this scan without it");
  context.begin_measuring("the beads", fit_beads_bytes(scan.acquisition));
  BeadFit& fit = result.beads.emplace(
      fit_beads(scan.acquisition, io::circle_of(scan.settings.geometry, scan.size), context));
  GeometryFindings& findings = result.findings;
  findings.method = "beads";
  findings.direction = fit.reversed ? Direction::reversed : Direction::confirmed;
  note_direction(findings, AxisRequest::of(scan.settings.geometry).direction);
  if (request.spacing_mm)
    findings.items.push_back(
        {"source_to_axis_mm", scale_to_spacing(fit, *request.spacing_mm, request.between)});

  std::vector<std::string> open;
  for (std::size_t n = 0; n < kBeadKeys.size(); ++n) {
    GeometryFindings::Item& item = findings.items.emplace_back(kBeadKeys[n], std::nullopt);
    if (const auto deviation = fit.deviations[n]) {
      item.found = {rounded(fit.model.scan.*kBeadParameters[n], 4), *deviation};
    } else {
      open.push_back("geometry." + item.key);
    }
  }
  if (!open.empty()) {
    findings.warnings.push_back(
        fmt::format("the beads cannot decide {}, which {} as given. Wide paths far above and below the "
                    "source help; but the lean shows only on a detector that is also slanted",
                    fmt::join(open, " and "), open.size() > 1 ? "stay" : "stays"));
  }
  if (fit.model.rms_px() > kMostBeadErrorPx || 3 * std::ssize(fit.model.sightings) < 2 * fit.shadows) {
    findings.warnings.push_back(
        fmt::format("the fit is poor: it explains {} of {} shadows, to {:.2g} px. Check the angles and the "
                    "pixel size, and that no bead moved",
                    fit.model.sightings.size(), fit.shadows, fit.model.rms_px()));
  }
}

/// Drops the settings that were given only to speed up the measurement. If the output is the scan's own file,
/// it takes only what the measured values depend on: the geometry and the description of the images.
io::OpenScan without_passing_settings(io::OpenScan scan, const io::ProjectionSettings& given,
                                      const std::filesystem::path& output) {
  // Each run mends the images for itself.
  scan.settings.projections.white_level = given.white_level;
  scan.settings.projections.crop_px = given.crop_px;
  scan.settings.projections.skip_views = given.skip_views;
  const bool has_scan_file = scan.settings.format.empty() && is_regular_file(scan.settings.file);
  const io::ScanSettings own =
      io::settings_from_json(has_scan_file ? io::parse_scan_file(scan.settings.file) : io::Json::object());
  if (io::is_own_scan_file(scan.settings, output)) {
    const io::ScanSettings used = std::exchange(scan.settings, own);
    scan.settings.file = used.file;
    scan.settings.folder = used.folder;
    scan.settings.geometry = used.geometry;
    scan.settings.projections = used.projections;
    scan.settings.projections.crop_px = own.projections.crop_px;
    scan.settings.projections.skip_views = own.projections.skip_views;
  }
  scan.settings.projections.bin = own.projections.bin;
  scan.settings.projections.view_stride = own.projections.view_stride;
  return scan;
}

}  // namespace

Calibration calibrate(const CalibrationRequest& request, const Context& context) {
  std::optional<io::PendingFile> file;
  if (!request.output.empty()) {
    io::require_scan_name(request.output);
    file.emplace(request.output, request.replace);
  }
  Resolved resolved(io::open_scan(request.settings));
  io::refuse_saving_over_inputs(resolved.open, request.output);
  resolve_readings(resolved, context);
  if (resolved.contradiction) throw Contradiction(*resolved.contradiction);
  Calibration result{resolved.open, {}, {}, resolved.findings};
  io::OpenScan& scan = result.scan;
  if (request.beads) {
    io::fold_piercing_into_slant(scan.settings.geometry);
    calibrate_with_beads(result, request, context);
  } else {
    AxisRequest wanted = axis_request_for(request.settings.geometry);
    // An arc, or angles in the files' names, leave the direction open too.
    wanted.direction = AxisRequest::of(scan.settings.geometry).direction;
    result.findings = measure_axis(scan, resolved.scan, wanted, context);
    if ((file || request.needs_axis) && wanted.column && !result.findings.items.front().found)
      throw InputError("{}", result.findings.warnings.front());
  }
  scan = with_findings(scan, result.findings);
  std::ranges::copy(result.findings.warnings, back_inserter(scan.warnings));

  if (file) {
    file->write_text(io::saved_scan_text(
        without_passing_settings(scan, request.settings.projections, request.output), request.output));
    throw_if_stopped(context.stop);
    file->publish();
  }
  fill_in_volume(scan);
  context.warn(scan.warnings);
  return result;
}

io::Json calibration_json(const Calibration& calibration) {
  io::Json json = io::scan_json(calibration.scan);
  json["inspection"] = inspection_json(calibration.inspection);
  io::Json& own = json["calibration"] = findings_json(calibration.findings);
  if (const auto& fit = calibration.beads) {
    own["reprojection_rms_px"] = rounded(fit->model.rms_px(), 4);
    own["reprojection_max_px"] = rounded(std::ranges::max(fit->model.errors_px()), 4);
    own["shadows_found"] = fit->shadows;
    own["shadows_used"] = fit->model.sightings.size();
    for (const Vec3 bead : fit->model.beads)
      own["beads_mm"].push_back({rounded(bead.x, 5), rounded(bead.y, 5), rounded(bead.z, 5)});
  }
  return json;
}

}  // namespace recon::app
