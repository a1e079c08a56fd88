#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "app/cli/commands.hpp"
#include "app/cli/describe.hpp"
#include "app/core/setup/inspect_images.hpp"
#include "app/core/setup/resolve.hpp"
#include "io/scan/save_scan.hpp"
#include "io/system/pending_file.hpp"

namespace recon::cli {
namespace {

std::string describe_images(const io::OpenScan& scan) {
  const Acquisition& acquisition = scan.acquisition;
  const ProjectionSource& images = *acquisition.projections;
  std::string values = "line integrals";
  if (acquisition.values == Values::intensity) {
    values = "intensities; white level to be measured from the air";
    if (acquisition.white_level)
      values = fmt::format("intensities; white level {:g}", *acquisition.white_level);
    if (acquisition.flats) values = fmt::format("intensities; flats: {}", acquisition.flats->info().views);
    if (acquisition.darks) values += fmt::format("; darks: {}", acquisition.darks->info().views);
  }
  return labelled("Images", fmt::format("{} to {}", images.name(0), images.name(images.info().views - 1))) +
         labelled("Values", values);
}

std::string describe_geometry(const io::GeometrySettings& g) {
  const double to_axis = g.source_to_axis_mm.value_or(0);
  const double to_detector = g.source_to_detector_mm.value_or(0);
  const auto pixel = g.pixel_mm.value_or(std::array<double, 2>{});
  const std::string beam =
      g.is_parallel() ? "parallel beam"
                      : fmt::format("source to axis {:.6g} mm, to {}detector {:.6g} mm", to_axis,
                                    g.detector == DetectorShape::curved ? "the curved " : "", to_detector);
  const std::string pixels =
      g.is_in_pixels() ? "no pixel size" : fmt::format("pixels of {:.6g} mm", fmt::join(pixel, " x "));
  std::string text = labelled(
      "Geometry", fmt::format("{}; {}{}", beam, pixels, g.per_view() ? " (fitted to the views)" : ""));
  if (g.axis_column_px && g.central_row_px && g.axis_tilt_deg) {
    const auto shown = [](OrAuto<double> setting) {
      return setting.automatic ? "auto" : fmt::format("{:g}", setting.value);
    };
    text +=
        labelled("Axis", fmt::format("column {}, central row {:g}, tilt {} degrees", shown(*g.axis_column_px),
                                     *g.central_row_px, shown(*g.axis_tilt_deg)));
  }
  return text;
}

}  // namespace

int run_info(const app::Job& job, bool json, Console& console) {
  io::OpenScan scan = io::open_scan(job.settings, io::Absent::warn);
  if (!job.output.empty()) {
    io::require_scan_name(job.output);
    io::refuse_saving_over_inputs(scan, job.output);
    io::save_text(job.output, io::saved_scan_text(scan, job.output), job.replace);
  }
  std::string kind;
  std::string work;
  io::Json extras = io::Json::object();
  if (scan.has_images()) {
    try {
      Context context = app::host_context(job.resources);
      // A plan reads no pixels, and so needs no real file.
      context.map_on_disk = [](Index /*floats*/) { return std::make_shared<float>(); };
      app::keep_decoded_views(scan, context);
      const app::Resolved resolved = app::resolve_as_given(scan, context);
      scan = resolved.open;
      extras["scan_kind"] = kind = resolved.scan_kind;
      work = describe_grid(resolved.grid, length_unit(scan)) + describe_method(scan.settings.method);
      const std::string device = app::describe_devices(app::add_workers(context, job.device, job.resources));
      scan.warnings = context.warnings();
      const PlanSummary plan = resolved.method->estimate(resolved.scan, resolved.grid, context);
      work += labelled("Device", device) + describe_plan(plan);
      extras["device"] = device;
      extras["plan"] = app::plan_json(plan);
    } catch (const Error& error) {
      scan.warnings.push_back(fmt::format("a reconstruction would be refused: {}", error.what()));
    }
  }

  for (const std::string& warning : scan.warnings) console.warned(warning);
  if (json) {
    io::Json document = io::scan_json(scan);
    document.update(extras);
    fmt::print("{}", io::readable_text(document));
  } else {
    fmt::print("{}{}{}{}{}", describe_scan(scan, kind), scan.has_images() ? describe_images(scan) : "",
               describe_geometry(scan.settings.geometry), work,
               job.output.empty() ? "" : labelled("Wrote", job.output.string()));
  }
  return kDone;
}

}  // namespace recon::cli
