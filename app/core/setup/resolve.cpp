#include "app/core/setup/resolve.hpp"

#include "app/core/setup/measure_axis.hpp"
#include "app/core/setup/readings.hpp"
#include "recon/analytic/fdk.hpp"
#include "recon/calibration/axis/axis.hpp"
#include "recon/core/stopwatch.hpp"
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

/// Returns the most memory that any step needs, so that one refusal names a limit that suits all steps.
Index measuring_bytes(const Resolved& resolved) {
  Index bytes = readings_bytes(resolved.open);
  if (AxisRequest::of(resolved.open.settings.geometry).any())
    bytes = std::max(bytes, find_axis_bytes(resolved.scan));
  for (const Correction* each : resolved.scan.corrections().all())
    bytes = std::max(bytes, each->resolving_bytes(resolved.scan));
  return bytes;
}

/// Has the method fill in the defaults of [volume] and [reconstruction].
void resolve_volume(Resolved& resolved, const Context& context) {
  take_step(resolved, context, [&](const Context& own) {
    io::ScanSettings& settings = resolved.open.settings;
    const Layout layout = make_method(settings.method)->lay_out(resolved.scan, settings.volume, own);
    settings.volume = request_for(layout.grid);
    settings.method = layout.options;
    resolved.method = make_method(layout.options);
    resolved.grid = layout.grid;
    resolved.scan_kind = layout.scan_kind;
  });
}

/// Has each correction measure what it leaves open.
void resolve_corrections(Resolved& resolved, const Context& context) {
  take_step(resolved, context, [&](const Context& own) {
    Scan& scan = resolved.scan;
    for (const Correction* each : resolved.open.settings.corrections.all()) {
      if (each->resolving_bytes(scan) > 0)
        scan = scan.with(each->resolve(scan, *resolved.method, resolved.grid, own));
    }
    resolved.open.settings.corrections = scan.corrections();
  });
}

}  // namespace

std::shared_ptr<const Method> make_method(const MethodOptions& options) {
  if (options.algorithm == Algorithm::fdk) return std::make_shared<Fdk>(options);
  return std::make_shared<Iterative>(options);
}

Resolved::Resolved(io::OpenScan opened)
    : open(std::move(opened)), scan(open.acquisition, open.settings.corrections) {}

Resolved resolve(io::OpenScan scan, const Context& context) {
  Resolved resolved(std::move(scan));
  // Measuring may take minutes, so these checks come first.
  make_method(resolved.open.settings.method)->require_shareable(context);
  require_memory(measuring_bytes(resolved), context.memory, "for what is to be measured");
  resolve_readings(resolved, context);
  resolve_after_readings(resolved, context);
  context.warn(resolved.open.warnings);
  return resolved;
}

Resolved resolve_as_given(io::OpenScan scan, const Context& context) {
  Resolved resolved(std::move(scan));
  resolve_volume(resolved, context);
  context.warn(resolved.open.warnings);
  return resolved;
}

void resolve_readings(Resolved& resolved, const Context& context, std::shared_ptr<MeasurementCache> cache) {
  if (!cache) cache = std::make_shared<MeasurementCache>();
  take_step(resolved, context, [&](const Context& own) { choose_readings(resolved.open, *cache, own); });
  resolved.scan = Scan(resolved.open.acquisition, resolved.open.settings.corrections, std::move(cache));
}

void resolve_geometry(Resolved& resolved, const Context& context) {
  const AxisRequest request = AxisRequest::of(resolved.open.settings.geometry);
  if (!request.any()) return;
  take_step(resolved, context, [&](const Context& own) {
    const GeometryFindings found = measure_axis(resolved.open, resolved.scan, request, own);
    if (request.column && !found.items.front().found) {
      const std::optional<double> fallback = resolved.open.settings.geometry.axis_fallback_px;
      if (!fallback) throw InputError("{}", found.warnings.front());
      own.warn(fmt::format("the axis is not measured, but taken to be at geometry.axis_fallback_px, {:.6g}",
                           *fallback));
    }
    own.warn(found.warnings);
    adopt(resolved, found);
  });
}

void resolve_after_readings(Resolved& resolved, const Context& context) {
  resolve_geometry(resolved, context);
  resolve_volume(resolved, context);
  resolve_corrections(resolved, context);
}

void adopt(Resolved& resolved, const GeometryFindings& findings) {
  resolved.open = with_findings(resolved.open, findings);
  resolved.scan = resolved.scan.with(resolved.open.acquisition.geometry, resolved.open.acquisition.orbit);
  resolved.geometry = findings;
}

void fill_in_volume(io::OpenScan& scan) {
  try {
    scan.settings.volume = resolve_as_given(scan, {}).open.settings.volume;
  } catch (const InputError& error) {
    scan.warnings.push_back(fmt::format("a reconstruction would be refused: {}", error.what()));
  }
}

}  // namespace recon::app
