#include "app/core/setup/resolve.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "app/core/setup/inspect_geometry.hpp"
#include "app/core/setup/inspect_images.hpp"
#include "app/core/setup/join.hpp"
#include "app/core/setup/readings.hpp"
#include "app/core/setup/take_up_images.hpp"
#include "io/scan/settings_json.hpp"
#include "recon/artefacts/half_scans.hpp"
#include "recon/calibration/overlap.hpp"
#include "recon/calibration/sample_axes.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/corrections/settle.hpp"
#include "recon/inspection/axis_screen.hpp"
#include "recon/inspection/images.hpp"
#include "recon/iterative/iterative.hpp"

namespace recon::app {
namespace {

/// Runs one step, and lists its warnings with the scan.
void take_step(Resolved& resolved, const Context& context, const std::function<void(const Context&)>& step) {
  const Stopwatch watch;
  const Context own = context.collecting_warnings();
  step(own);
  Warnings& listed = resolved.open.warnings;
  for (const std::string& warning : own.warnings()) {
    if (std::ranges::count(listed, warning) == 0) listed.push_back(warning);
  }
  resolved.seconds += watch.seconds();
}

bool turn_is_open(const Resolved& resolved) {
  const auto& turn = resolved.open.settings.volume.turn_deg;
  return turn && turn->automatic;
}

/// Returns the most memory that any step needs, so that one refusal names a limit that suits all steps.
Index measuring_bytes(const Resolved& resolved, bool quality) {
  Index bytes = readings_bytes(resolved.open);
  if (quality) bytes = std::max(bytes, half_scans_bytes(at_its_most_demanding(resolved.scan)));
  if (resolved.open.settings.projections.inspect)
    bytes = std::max({bytes, inspect_images_bytes(resolved.open.unmended), screen_axis_bytes(resolved.scan)});
  if (const AxisRequest request = AxisRequest::of(resolved.open.settings.geometry); request.any())
    bytes = std::max(bytes, find_axis_bytes(resolved.scan, request.question()));
  if (turn_is_open(resolved)) bytes = std::max(bytes, find_sample_turn_bytes(resolved.scan));
  if (resolved.open.stacked) bytes = std::max(bytes, match_overlap_bytes(resolved.scan));
  return std::max(bytes, settling_bytes(resolved.scan));
}

/// Measures the keys of [geometry] that are "auto".
void measure_requested(Resolved& resolved, AxisRequest request, const Context& context) {
  const GeometryFindings found = measure_axis(resolved.open, resolved.scan, request, context);
  for (const char* key : {"axis_lean_deg", "feed_per_turn_mm"}) {
    if (const auto* item = found.item(key); item != nullptr && !item->found) {
      const auto is_about_it = [&](const std::string& warning) {
        return warning.find(key) != std::string::npos;
      };
      throw InputError("{}", *std::ranges::find_if(found.warnings, is_about_it));
    }
  }
  if (request.column && !found.items.front().found) {
    const std::optional<double> fallback = resolved.open.settings.geometry.axis_fallback_px;
    if (!fallback && resolved.contradiction) throw Contradiction(*resolved.contradiction);
    if (!fallback) throw InputError("{}", found.warnings.front());
    context.warn(fmt::format("the axis is not measured, but taken to be at geometry.axis_fallback_px, {:.6g}",
                             *fallback));
  }
  context.warn(found.warnings);
  set_geometry(resolved, with_findings(resolved.open, found));
  resolved.geometry = found;
}

void measure_turn(Resolved& resolved, const Context& context) {
  if (!turn_is_open(resolved)) return;
  take_step(resolved, context, [&](const Context& own) {
    const Scan& scan = resolved.scan;
    const auto turn_deg = *scan.cache().get("turn", scan.fingerprint(), own, [&](const Context& inner) {
      inner.begin_measuring("the sample's axes", find_sample_turn_bytes(scan));
      try {
        return find_sample_turn_deg(scan, inner);
      } catch (const InputError& error) {
        throw InputError("volume.turn_deg cannot be measured, so give its angles: {}", error.what());
      }
    });
    resolved.open.settings.volume.turn_deg = OrAuto{turn_deg};
    resolved.findings.push_back(
        {Finding::Kind::measured, "volume.turn_deg", "auto", fmt::to_string(turn_deg)});
  });
}

/// Has the method fill in the defaults of [volume] and [reconstruction].
void resolve_volume(Resolved& resolved, const Context& context) {
  take_step(resolved, context, [&](const Context& own) {
    io::ScanSettings& settings = resolved.open.settings;
    const Layout layout = resolved.make_method(settings.method)->lay_out(resolved.scan, settings.volume, own);
    const auto turn_deg = settings.volume.turn_deg;
    settings.volume = request_for(layout.grid);
    settings.volume.turn_deg = turn_deg;
    settings.method = layout.options;
    resolved.method = resolved.make_method(layout.options);
    resolved.grid = layout.grid;
    resolved.scan_kind = layout.scan_kind;
    if (settings.frames.views)
      resolved.scan_kind += fmt::format(", in each of {} frames", io::frame_count(resolved.open));
  });
}

/// Has each correction measure what it leaves open.
void resolve_corrections(Resolved& resolved, const Context& context) {
  take_step(resolved, context, [&](const Context& own) {
    resolved.scan = settle_corrections(resolved.scan, *resolved.method, resolved.grid, own);
    resolved.open.settings.corrections = resolved.scan.corrections();
    std::ranges::move(correction_findings(resolved.scan.corrections()), back_inserter(resolved.findings));
  });
}

void select_frame(Resolved& resolved, Index index) {
  if (resolved.open.settings.frames.views)
    resolved.scan = resolved.scan.frame(io::frame_views(resolved.open, index));
}

/// A time series' first frame settles these for all frames. `with_workers` gives the context for the
/// corrections.
void resolve_volume_and_corrections(Resolved& resolved, const Context& context,
                                    const std::function<Context()>& with_workers) {
  select_frame(resolved, 0);
  measure_turn(resolved, context);
  if (resolved.open.stacked) {
    // The corrections are measured on this scan alone, wherever in the stack the volume lies.
    const VolumeRequest asked = std::exchange(resolved.open.settings.volume, {});
    resolve_volume(resolved, context);
    try {
      resolve_corrections(resolved, with_workers());
    } catch (const InputError& error) {
      throw InputError("{}. In a stack, the corrections are measured in the first scan that is named",
                       error.what());
    }
    resolved.open.settings.volume = asked;
    take_step(resolved, context, [&](const Context& own) { join_scans(resolved, true, own); });
  }
  resolve_volume(resolved, context);
  if (!resolved.open.stacked) resolve_corrections(resolved, with_workers());
  select_frame(resolved, resolved.open.settings.frames.index.value_or(0));
}

/// If the run itself would need more, the refusal names that amount.
void refuse_measuring_memory(const Resolved& resolved, Index bytes, const RunToCome& run) {
  const Context context = run.with_workers();
  if (!context.workers.empty()) {
    Resolved plain = resolve_as_given(resolved.open, context.muted());
    plain.scan = at_its_most_demanding(plain.scan);
    const Context tight = context.muted().reserving(run.sink_bytes(plain.grid));
    Context roomier = tight;
    for (Worker& worker : roomier.workers) {
      for (MemoryLimit* limit : {&worker.host, &worker.gpu})
        limit->bytes = std::max(limit->bytes, round_up(bytes, kMiB) / limit->shared_by);
    }
    try {
      std::ignore = plain.method->plan(plain.scan, plain.grid, plain.grid.slices(), roomier);
    } catch (const Error&) {
      std::ignore = plain.method->plan(plain.scan, plain.grid, plain.grid.slices(), tight);
    }
  }
  require_memory(bytes, context.memory, "for what is to be measured");
}

Resolved take_all_steps(io::OpenScan scan, bool for_tuning, const Context& context, const RunToCome& run) {
  keep_decoded_views(scan, context);  // That changes how much memory the reading takes.
  Resolved resolved(std::move(scan));
  // Measuring may take minutes, so this check comes first.
  if (const Index bytes = measuring_bytes(resolved, run.quality); bytes > context.memory.bytes)
    refuse_measuring_memory(resolved, bytes, run);
  resolve_readings(resolved, context);
  resolve_geometry(resolved, context);
  if (resolved.contradiction && !for_tuning) throw Contradiction(*resolved.contradiction);
  resolve_motion(resolved, run.with_workers());
  resolve_volume_and_corrections(resolved, context, run.with_workers);
  context.warn(resolved.open.warnings);
  return resolved;
}

}  // namespace

std::shared_ptr<const Method> Resolved::make_method(const MethodOptions& options) const {
  const std::shared_ptr<const Method> each = method_for(options);
  return stack.empty() ? each : std::make_shared<Stack>(each, stack, place_in_stack);
}

Resolved Resolved::frame(Index index) const {
  Resolved one = *this;
  one.open.settings.frames.index = index;
  select_frame(one, index);
  return one;
}

Resolved::Resolved(io::OpenScan opened)
    : open(std::move(opened)), scan(open.acquisition, open.settings.corrections) {}

Resolved resolve(io::OpenScan scan, const Context& context) {
  return resolve(std::move(scan), context, {[&] { return context; }});
}

Resolved resolve(io::OpenScan scan, const Context& context, const RunToCome& run) {
  return take_all_steps(std::move(scan), false, context, run);
}

Resolved resolve_for_tuning(io::OpenScan scan, const Context& context) {
  return take_all_steps(std::move(scan), true, context, {[&] { return context; }});
}

Resolved resolve_as_given(io::OpenScan scan, const Context& context) {
  Resolved resolved(std::move(scan));
  resolved.scan =
      resolved.scan.with(resolved.scan.corrections().moved(resolved.scan.geometry()), resolved.scan.orbit());
  select_frame(resolved, 0);
  if (resolved.open.stacked) join_scans(resolved, false, context);
  resolve_volume(resolved, context);
  select_frame(resolved, resolved.open.settings.frames.index.value_or(0));
  context.warn(resolved.open.warnings);
  return resolved;
}

io::Json settled_keys(io::ScanSettings resolved, const io::GeometrySettings& asked) {
  // Distances that were fitted to per-view geometry are only for the report, and a scan file may not state
  // both.
  if (io::GeometrySettings& g = resolved.geometry; g.per_view()) {
    g.source_to_axis_mm = g.source_to_detector_mm = std::nullopt;
    g.pixel_mm = asked.rtk_file ? asked.pixel_mm : std::nullopt;
  }
  return io::given_keys(resolved);
}

void resolve_readings(Resolved& resolved, const Context& context, std::shared_ptr<MeasurementCache> cache,
                      bool with_geometry) {
  if (!cache) cache = std::make_shared<MeasurementCache>();
  take_step(resolved, context, [&](const Context& own) {
    keep_decoded_views(resolved.open, own);
    resolved.findings = choose_readings(resolved.open, *cache, own);
    take_up_images(resolved, with_geometry, *cache, own);
  });
}

void resolve_geometry(Resolved& resolved, const Context& context) {
  take_step(resolved, context, [&](const Context& own) {
    const bool direction_was_open = AxisRequest::of(resolved.open.settings.geometry).direction;
    inspect_angles(resolved, own);
    AxisRequest request = AxisRequest::of(resolved.open.settings.geometry);
    const bool reversed =
        direction_was_open && resolved.open.settings.geometry.direction == io::Turning::reversed;
    if (request.any()) measure_requested(resolved, request, own);
    // The report holds the direction against the angles as they were given.
    if (reversed && resolved.geometry) resolved.geometry->direction = Direction::reversed;
    request.direction = direction_was_open;
    inspect_axis(resolved, request, own);
  });
}

void resolve_motion(Resolved& resolved, const Context& context) {
  take_step(resolved, context, [&](const Context& own) {
    resolved.scan = settle_geometry(resolved.scan, resolved.open.settings.frames.views.has_value(), own);
    resolved.open.settings.corrections = resolved.scan.corrections();
  });
}

void resolve_after_readings(Resolved& resolved, const Context& context) {
  resolve_geometry(resolved, context);
  resolve_motion(resolved, context);
  resolve_volume_and_corrections(resolved, context, [&] { return context; });
}

void set_geometry(Resolved& resolved, io::OpenScan moved) {
  resolved.open = std::move(moved);
  resolved.scan = resolved.scan.with(resolved.open.acquisition.geometry, resolved.open.acquisition.orbit);
}

void fill_in_volume(io::OpenScan& scan) {
  try {
    scan.settings.volume = resolve_as_given(scan, {}).open.settings.volume;
  } catch (const InputError& error) {
    scan.warnings.push_back(fmt::format("a reconstruction would be refused: {}", error.what()));
  }
}

}  // namespace recon::app
