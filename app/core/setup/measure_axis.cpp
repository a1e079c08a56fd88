#include "app/core/setup/measure_axis.hpp"

#include "recon/analytic/trajectory.hpp"
#include "recon/calibration/axis/axis.hpp"

namespace recon::app {
namespace {

constexpr std::string_view kShiftKey = "detector_shift_px";
/// Above the first uncertainty of each pair a value comes with a warning. Above the second it is rejected.
constexpr std::array kColumnDoubtPx{0.5, 3.0};
constexpr std::array kTiltDoubtDeg{0.15, HUGE_VAL};
constexpr std::array kLeanDoubtDeg{1.0, 3.0};

bool is_auto(const std::optional<OrAuto<double>>& setting) { return setting && setting->automatic; }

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

/// `pass` names the result in the cache.
GeometryFindings measure_axis_once(const io::OpenScan& scan, const Scan& images, AxisRequest request,
                                   bool as_shift, const std::string& pass, const Context& context) {
  const io::GeometrySettings& g = scan.settings.geometry;
  const Scan levelled = images.with(scan.acquisition.geometry, scan.acquisition.orbit)
                            .with(images.corrections().only({Changes::levels}));
  const bool analytic =
      request.feed || request.lean || path_of(levelled.geometry(), levelled.orbit()) != Path::other;
  const std::string inputs = levelled.fingerprint();
  AxisEstimate estimate = *images.cache().get(
      fmt::format("{} {} {} {} {}", pass, request.tilt, request.lean, request.feed, request.quick), inputs,
      context, [&](const Context& own) {
        own.begin_measuring("the axis", find_axis_bytes(images, request.question()));
        return find_axis(levelled, request.question(), own);
      });
  GeometryFindings findings{{}, estimate.direction, {}, estimate.method, {}};
  const auto bin = static_cast<double>(scan.settings.projections.bin);
  if (auto& columns = estimate.columns) columns = in_stated_columns(scan, *columns);
  if (request.column) {
    note_finding(
        findings, as_shift ? kShiftKey : "axis_column_px", estimate.columns,
        as_shift ? g.detector_shift_px.value[scan.across_the_axis()]
                 : g.axis_column_px.value_or(OrAuto<double>{}).value,
        {kColumnDoubtPx[0] * bin, kColumnDoubtPx[1] * bin},
        analytic
            ? "no column gives matching opposite rays or a clearly sharpest slice. Check the angles and "
              "projections.rotate_deg, or find it with a sweep"
            : "that needs a circle or a helix, and this is neither. Check the geometry, or give the value");
  }
  if (request.tilt) {
    const double given = g.axis_tilt_deg.value_or(OrAuto<double>{}).value;
    note_finding(
        findings, "axis_tilt_deg", estimate.tilt_deg, given, kTiltDoubtDeg,
        fmt::format(
            "it needs detail at several heights, and a value that is within some degrees. It stays at {:g}",
            given));
  }
  if (request.lean) {
    note_finding(findings, "axis_lean_deg", estimate.lean_deg,
                 g.axis_lean_deg.value_or(OrAuto<double>{}).value, kLeanDoubtDeg,
                 "no lean gives clearly the most detail. Check the angles, or give the value");
  }
  if (request.feed) {
    note_finding(findings, "feed_per_turn_mm", estimate.feed_mm, 0, {HUGE_VAL, HUGE_VAL},
                 "no feed gives matching opposite rays. Check the angles, or give the value");
  } else if (estimate.feed_mm) {
    findings.warnings.push_back(
        fmt::format("the projections fit a feed of {} mm a turn better. Check geometry.feed_per_turn_mm",
                    describe_measured(*estimate.feed_mm)));
  }
  note_direction(findings, request.direction);
  return findings;
}

/// Returns whether the new axis slants the detector enough to need a second pass. The search shifts the
/// images, which far from the piercing point is not the same as moving the axis.
bool slants_the_detector(const io::GeometrySettings& g, const GeometryFindings& findings) {
  const GeometryFindings::Item* column = findings.item("axis_column_px");
  if (column == nullptr || !column->found || !g.piercing_column_px || !g.axis_column_px || !g.pixel_mm)
    return false;
  const double moved_mm = std::abs(column->found->value - g.axis_column_px->value) * (*g.pixel_mm)[0];
  return moved_mm > radians(0.1) * g.source_to_detector_mm.value_or(0);
}

}  // namespace

Measured in_stated_columns(const io::OpenScan& scan, Measured change) {
  const auto bin = static_cast<double>(scan.settings.projections.bin);
  return {change.value * (scan.upright_turn.flip_columns ? -bin : bin), change.deviation * bin};
}

AxisRequest AxisRequest::of(const io::GeometrySettings& geometry) {
  return {is_auto(geometry.axis_column_px) || geometry.detector_shift_px.automatic,
          is_auto(geometry.axis_tilt_deg), geometry.direction == io::Turning::automatic,
          is_auto(geometry.axis_lean_deg), is_auto(geometry.feed_per_turn_mm)};
}

GeometryFindings measure_axis(const io::OpenScan& open, const Scan& scan, AxisRequest request,
                              const Context& context) {
  const io::GeometrySettings& g = open.settings.geometry;
  const bool as_shift = g.per_view() || (g.detector_shift_px.automatic && !is_auto(g.axis_column_px));
  if (open.upright_turn.transpose && !as_shift)
    throw InputError(
        "geometry.axis_tilt_deg lays the axis along the rows. Use projections.rotate_deg instead");
  GeometryFindings findings = measure_axis_once(open, scan, request, as_shift, "axis", context);
  if (!slants_the_detector(g, findings)) return findings;
  GeometryFindings closer =
      measure_axis_once(with_findings(open, findings), scan,
                        {.column = request.column, .tilt = request.tilt, .quick = request.quick}, as_shift,
                        "axis, more closely", context.without_progress());
  if (closer.items.front().found) std::ranges::move(closer.items, findings.items.begin());
  return findings;
}

io::OpenScan with_findings(const io::OpenScan& scan, const GeometryFindings& findings) {
  io::ScanSettings settings = scan.settings;
  io::GeometrySettings& g = settings.geometry;
  for (auto* setting : {&g.axis_column_px, &g.axis_tilt_deg, &g.axis_lean_deg, &g.feed_per_turn_mm}) {
    if (*setting) (*setting)->automatic = false;
  }
  g.detector_shift_px.automatic = false;
  if (g.direction == io::Turning::automatic) g.direction = findings.turning.value_or(io::Turning::given);
  io::for_each_setting(settings, [&]<class Value>(const io::Key& key, Value& field) {
    const GeometryFindings::Item* item = findings.item(key.name);
    if (item == nullptr || !item->found) return;
    if constexpr (std::is_same_v<Value, std::optional<double>>) {
      field = item->found->value;
    } else if constexpr (std::is_same_v<Value, std::optional<OrAuto<double>>>) {
      field = OrAuto{item->found->value};
    } else if constexpr (std::is_same_v<Value, decltype(g.detector_shift_px)>) {
      field.value[scan.across_the_axis()] = item->found->value;
    }
  });
  io::OpenScan changed = io::with_geometry(scan, g);
  for (const auto& [key, found] : findings.items) {
    if (found && key == "axis_column_px") changed.left_open.axis_column = false;
    if (found && key == "axis_tilt_deg") changed.left_open.axis_tilt = false;
  }
  return changed;
}

}  // namespace recon::app
