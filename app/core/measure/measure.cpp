#include "app/core/measure/measure.hpp"

#include "app/core/measure/readings.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/calibration/region.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/corrections/full_survey.hpp"

namespace recon::app {
namespace {

constexpr std::string_view kShiftKey = "detector_shift_px";
/// Past the first of each a value comes with a warning, and past the second it is not taken.
constexpr std::array kColumnDoubtPx{0.5, 3.0};
constexpr std::array kTiltDoubtDeg{0.15, HUGE_VAL};

bool is_auto(const std::optional<io::OrAuto<double>>& setting) { return setting && setting->automatic; }

void note_finding(GeometryFindings& findings, std::string_view key, std::optional<Measured> change,
                  double given, std::array<double, 2> doubt, std::string_view hint) {
  if (!change || !(change->deviation < doubt[1])) {
    findings.items.push_back({std::string(key), std::nullopt});
    findings.warnings.push_back(fmt::format("the projections cannot decide geometry.{}: {}", key, hint));
    return;
  }
  const Measured found{rounded(given + change->value, 3), change->deviation};
  findings.items.push_back({std::string(key), found});
  if (found.deviation > doubt[0]) {
    findings.warnings.push_back(
        fmt::format("geometry.{} is uncertain, at {}. Check it with a sweep", key, describe_measured(found)));
  }
}

GeometryFindings measure_axis_once(const io::OpenScan& scan, AxisRequest request, bool as_shift,
                                   const Means& means) {
  const io::GeometrySettings& g = scan.settings.geometry;
  const bool circular = is_nearly_circular(scan.acquisition.geometry, scan.acquisition.orbit);
  AxisEstimate estimate = circular ? find_axis(scan.acquisition, request.tilt, means) : AxisEstimate{};
  GeometryFindings findings{{}, estimate.direction, {}, estimate.method, {}};
  const auto bin = static_cast<double>(scan.settings.projections.bin);
  if (auto& columns = estimate.columns)
    columns = {columns->value * (scan.standing.flip_columns ? -bin : bin), columns->deviation * bin};
  if (request.column) {
    note_finding(
        findings, as_shift ? kShiftKey : "axis_column_px", estimate.columns,
        as_shift ? g.detector_shift_px.value[scan.across_the_axis()]
                 : g.axis_column_px.value_or(io::OrAuto<double>{}).value,
        {kColumnDoubtPx[0] * bin, kColumnDoubtPx[1] * bin},
        circular
            ? "no column gives matching opposite rays or a clearly sharpest slice. Check the angles and "
              "projections.rotate_deg, or find it with a sweep"
            : "that needs a nearly circular scan, and this is none. Check the geometry, or give the value");
  }
  if (request.tilt) {
    const double given = g.axis_tilt_deg.value_or(io::OrAuto<double>{}).value;
    note_finding(
        findings, "axis_tilt_deg", estimate.tilt_deg, given, kTiltDoubtDeg,
        fmt::format(
            "it needs detail at several heights, and a value that is within some degrees. It stays at {:g}",
            given));
  }
  note_direction(findings, request.direction);
  return findings;
}

/// The axis was sought by shifting the images. Far from the piercing point, that is not the same as moving
/// it.
bool slants_the_detector(const io::GeometrySettings& g, const GeometryFindings& findings) {
  const GeometryFindings::Item* column = findings.item("axis_column_px");
  if (column == nullptr || !column->found || !g.piercing_column_px || !g.axis_column_px || !g.pixel_mm)
    return false;
  const double moved_mm = std::abs(column->found->value - g.axis_column_px->value) * (*g.pixel_mm)[0];
  return moved_mm > radians(0.1) * g.source_to_detector_mm.value_or(0);
}

std::vector<double> with_few_digits(std::vector<double> values) {
  for (double& value : values) value = std::stod(fmt::format("{:.5g}", value));
  return values;
}

HounsfieldFindings measure_regions(const io::OpenScan& scan, const Measuring& how) {
  const Acquisition& acquisition = scan.acquisition;
  const SurveyBytes bytes = survey_bytes(acquisition, 1);
  Means means = how.begin("water and air", mean_in_ball_bytes(acquisition));
  means.bytes -= bytes.kept;
  const auto surveyed =
      how.survey ? how.survey(acquisition) : std::make_shared<Survey>(survey(acquisition, means));
  const auto level = [&](std::string_view name, const std::optional<io::Region>& region,
                         std::optional<double> given) {
    if (!region) return given.value_or(0);
    const auto [x, y, z, radius] = *region;
    const auto mean =
        mean_in_ball(acquisition, *surveyed, {x, y, z}, radius, scan.settings.fdk, how.budget, how.stop);
    if (!mean) throw InputError("corrections.{}_region_mm lies mostly outside the field of view", name);
    return with_few_digits({*mean}).front();
  };
  const io::CorrectionSettings& c = scan.settings.corrections;
  const HounsfieldFindings found{level("water", c.water_region_mm, c.water_per_mm),
                                 level("air", c.air_region_mm, c.air_per_mm)};
  // Water attenuates more than 0.004 per mm up to 3 MeV.
  if (!(found.water_per_mm > 1e-3 && found.water_per_mm > 2 * found.air_per_mm)) {
    throw InputError(
        "corrections.{} gives {:.3g} per mm for water and {:.3g} for air, which cannot be. Check where it "
        "lies",
        c.water_region_mm ? "water_region_mm" : "air_region_mm", found.water_per_mm, found.air_per_mm);
  }
  return found;
}

/// The most that any step needs, so that one refusal names a limit that does for all.
Index measuring_bytes(const io::OpenScan& scan) {
  const AxisRequest axis = AxisRequest::of(scan.settings.geometry);
  const io::CorrectionSettings& c = scan.settings.corrections;
  return std::max({readings_bytes(scan), axis.any() ? find_axis_bytes(scan.acquisition) : 0,
                   c.beam_hardening.automatic ? fit_hardening_bytes(scan.acquisition) : 0,
                   c.water_region_mm || c.air_region_mm ? mean_in_ball_bytes(scan.acquisition) : 0});
}

}  // namespace

Means Measuring::begin(std::string_view what, Index least_bytes) const {
  require_memory(least_bytes, budget.host, fmt::format("for measuring {}", what));
  if (announce) announce(what);
  return {budget.threads, budget.host.bytes, stop};
}

AxisRequest AxisRequest::of(const io::GeometrySettings& geometry) {
  return {is_auto(geometry.axis_column_px) || geometry.detector_shift_px.automatic,
          is_auto(geometry.axis_tilt_deg), geometry.direction == io::Turning::automatic};
}

GeometryFindings measure_axis(io::OpenScan scan, AxisRequest request, const Measuring& how) {
  const Warnings chosen = settle_readings(scan, how).warnings;
  const io::GeometrySettings& g = scan.settings.geometry;
  const bool as_shift = g.per_view() || (g.detector_shift_px.automatic && !is_auto(g.axis_column_px));
  if (scan.standing.transpose && !as_shift)
    throw InputError(
        "geometry.axis_tilt_deg lays the axis along the rows. Use projections.rotate_deg instead");
  const Means means = how.begin("the axis", find_axis_bytes(scan.acquisition));
  GeometryFindings findings = measure_axis_once(scan, request, as_shift, means);
  std::ranges::copy(chosen, back_inserter(findings.warnings));
  if (!slants_the_detector(g, findings)) return findings;
  adopt(scan, findings);
  if (GeometryFindings closer = measure_axis_once(scan, {request.column, request.tilt}, as_shift, means);
      closer.items.front().found)
    findings.items = std::move(closer.items);
  return findings;
}

void adopt(io::OpenScan& scan, const GeometryFindings& findings) {
  io::ScanSettings settings = scan.settings;
  io::GeometrySettings& g = settings.geometry;
  for (auto* setting : {&g.axis_column_px, &g.axis_tilt_deg}) {
    if (*setting) (*setting)->automatic = false;
  }
  g.detector_shift_px.automatic = false;
  if (g.direction == io::Turning::automatic) g.direction = findings.turning.value_or(io::Turning::given);
  io::for_each_setting(settings, [&]<class Value>(const io::Key& key, Value& field) {
    const GeometryFindings::Item* item = findings.item(key.name);
    if (item == nullptr || !item->found) return;
    if constexpr (std::is_same_v<Value, std::optional<double>>) {
      field = item->found->value;
    } else if constexpr (std::is_same_v<Value, std::optional<io::OrAuto<double>>>) {
      field = io::OrAuto{item->found->value};
    } else if constexpr (std::is_same_v<Value, decltype(g.detector_shift_px)>) {
      field.value[scan.across_the_axis()] = item->found->value;
    }
  });
  io::set_geometry(scan, g);
}

Findings measure(io::OpenScan& scan, const Measuring& how, Findings known) {
  const Stopwatch watch;
  require_memory(measuring_bytes(scan), how.budget.host, "for what is to be measured");
  Findings found;
  found.readings = settle_readings(scan, how, known.readings);
  std::ranges::copy(found.readings->warnings, back_inserter(scan.warnings));
  if (const AxisRequest request = AxisRequest::of(scan.settings.geometry); request.any()) {
    found.geometry = known.geometry ? *known.geometry : measure_axis(scan, request, how);
    if (request.column && !found.geometry->items.front().found) {
      const std::optional<double> fallback = scan.settings.geometry.axis_fallback_px;
      if (!fallback) throw InputError("{}", found.geometry->warnings.front());
      scan.warnings.push_back(fmt::format(
          "the axis is not measured, but taken to be at geometry.axis_fallback_px, {:.6g}", *fallback));
    }
    adopt(scan, *found.geometry);
    std::ranges::copy(found.geometry->warnings, back_inserter(scan.warnings));
  }
  io::CorrectionSettings& c = scan.settings.corrections;
  Acquisition& acquisition = scan.acquisition;
  if (c.beam_hardening.automatic) {
    found.hardening =
        known.hardening
            ? *known.hardening
            : fit_hardening(acquisition, how.begin("beam hardening", fit_hardening_bytes(acquisition)));
    c.beam_hardening = {with_few_digits(found.hardening->polynomial)};
    acquisition.corrections = io::corrections_of(c);
    std::ranges::copy(found.hardening->warnings, back_inserter(scan.warnings));
  }
  if (c.water_region_mm || c.air_region_mm) {
    found.hounsfield = known.hounsfield ? *known.hounsfield : measure_regions(scan, how);
    c.water_per_mm = found.hounsfield->water_per_mm;
    c.air_per_mm = found.hounsfield->air_per_mm;
    acquisition.corrections = io::corrections_of(c);
  }
  found.seconds = watch.seconds();
  return found;
}

void adopt(io::OpenScan& scan, const Findings& findings) {
  Measuring nothing;
  nothing.budget.host.bytes = measuring_bytes(scan);
  measure(scan, nothing, findings);
}

}  // namespace recon::app
