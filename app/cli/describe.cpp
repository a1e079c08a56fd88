#include "app/cli/describe.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "recon/core/memory.hpp"

namespace recon::cli {

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("{:<9} {}\n", label, text);
}

std::string describe_scan(const io::OpenScan& scan, std::string_view kind) {
  std::string text = scan.views > 0 ? fmt::format("{} views", scan.views) : "views";
  if (scan.size.pixels() > 0) text += fmt::format(" of {} x {} pixels", scan.size.columns, scan.size.rows);
  const Index skipped = scan.has_images() ? scan.views - scan.acquisition.geometry.view_count() : 0;
  if (skipped > 0) text += fmt::format(" ({} skipped)", skipped);
  if (const Index bin = scan.settings.projections.bin; bin > 1) text += fmt::format(", binned by {}", bin);
  if (!kind.empty()) text += fmt::format(", {}", kind);
  const io::ScanSettings& settings = scan.settings;
  std::string origin;
  if (!settings.format.empty())
    origin = labelled("Read", fmt::format("{} ({})", settings.file.string(), settings.format));
  for (const std::string& note : scan.notes) origin += labelled("Note", note);
  return origin + labelled("Scan", text);
}

const char* length_unit(const io::OpenScan& scan) {
  return scan.settings.geometry.is_in_pixels() ? "pixel" : "mm";
}

std::string describe_grid(const VolumeGrid& grid, const char* unit) {
  const bool cubes =
      std::ranges::max(grid.voxel_mm) - std::ranges::min(grid.voxel_mm) < 1e-6 * grid.voxel_mm[0];
  const auto edges = std::span(grid.voxel_mm).first(cubes ? 1 : 3);
  return labelled("Volume",
                  fmt::format("{} voxels of {:.4g} {}, {}", fmt::join(grid.size, " x "),
                              fmt::join(edges, " x "), unit, format_bytes(grid.voxels() * kFloatBytes)));
}

std::string describe_method(const MethodOptions& method) {
  const IterativeOptions& options = method.iterative;
  if (method.is_analytic()) return "";
  return labelled("Iterate",
                  fmt::format("{} times by {}{}, from {}", options.iterations.value_or(0), method.name(),
                              options.subsets ? fmt::format(" in {} subsets", *options.subsets) : "",
                              options.start == Start::fdk ? "FDK" : "zero"));
}

std::string describe_plan(const PlanSummary& plan) {
  std::string text = fmt::format("{} on the host", format_bytes(plan.memory.host));
  if (plan.memory.device > 0) text += fmt::format(" and {} on the GPU", format_bytes(plan.memory.device));
  text += plan.slabs == 1 ? ", in one slab" : fmt::format(", in {} slabs", plan.slabs);
  return labelled("Memory", text);
}

std::string describe_findings(const app::GeometryFindings& findings) {
  constexpr std::array kDirections{"cannot be told from these views", "fits",
                                   "fits worse than the other one"};
  std::string text;
  for (const auto& [key, found] : findings.items) {
    text += labelled(text.empty() ? "Measured" : "",
                     fmt::format("{}: {}", key, found ? app::describe_measured(*found) : "undecided"));
  }
  if (findings.method.empty()) return text;
  return text + labelled("Method", fmt::format("{}; the given direction of rotation {}", findings.method,
                                               kDirections[static_cast<int>(findings.direction)]));
}

std::string describe_inspection(const Findings& findings) {
  std::string text;
  for (const auto& [kind, subject, before, after] : findings)
    text += labelled(kind == Finding::Kind::measured ? "Measured" : "Mended",
                     fmt::format("{}: {} \u2192 {}", subject, before, after));
  return text;
}

std::string describe_corrections(const app::Report& report) {
  std::string text;
  const io::Json corrections = app::corrections_json(report);
  for (const auto& [name, figures] : corrections.items()) {
    // A verdict has been told with the findings.
    if (figures.contains("reason")) continue;
    std::vector<std::string> parts;
    for (const auto& [figure, value] : figures.items()) {
      if (figure == "flaw" || figure == "before" || figure == "after") continue;
      std::string words = figure;
      std::ranges::replace(words, '_', ' ');
      if (value != true)
        parts.push_back(value == false ? "not " + words : words + ' ' + io::compact_text(value));
    }
    text += labelled(text.empty() ? "Corrected" : "",
                     fmt::format("{}{}{}", name, parts.empty() ? "" : ": ", fmt::join(parts, ", ")));
  }
  return text;
}

std::string describe_difference(const Difference& d) {
  std::string text =
      labelled("Voxels", fmt::format("{} of {} differ, within [{}] to [{}]", d.differing, d.voxels,
                                     fmt::join(d.first, ", "), fmt::join(d.last, ", ")));
  const std::string worst = fmt::format("[{}]", fmt::join(d.worst.value_or(VoxelIndex{}), ", "));
  if (d.not_finite > 0)
    text += labelled("NaN", fmt::format("{} are NaN or infinite, the first at {}", d.not_finite, worst));
  if (d.not_finite < d.differing) {
    text += labelled("Largest", fmt::format("{:.6g}{}", d.max_abs, d.not_finite > 0 ? "" : " at " + worst));
    text += labelled("RMS", fmt::format("{:.6g}", d.rmse()));
  }
  return text;
}

}  // namespace recon::cli
