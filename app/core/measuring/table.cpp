#include "app/core/measuring/table.hpp"

#include "io/text/csv.hpp"

namespace recon::app {
namespace {

struct FigureColumn {
  const char* title;
  const char* label;
  const char* unit;  ///< This is null for a voxel's value.
  std::optional<double> MarkingFigures::* value;
};

constexpr std::array<FigureColumn, 16> kFigureColumns{
    {{"length_mm", "Length", " mm", &MarkingFigures::length_mm},
     {"angle_deg", "Angle", "°", &MarkingFigures::angle_deg},
     {"diameter_mm", "Diameter", " mm", &MarkingFigures::diameter_mm},
     {"width_mm", "Width", " mm", &MarkingFigures::width_mm},
     {"height_mm", "Height", " mm", &MarkingFigures::height_mm},
     {"depth_mm", "Depth", " mm", &MarkingFigures::depth_mm},
     {"area_mm2", "Area", " mm²", &MarkingFigures::area_mm2},
     {"voxels", "Voxels", "", &MarkingFigures::voxels},
     {"volume_mm3", "Volume", " mm³", &MarkingFigures::volume_mm3},
     {"mean", "Mean", nullptr, &MarkingFigures::mean},
     {"deviation", "Deviation", nullptr, &MarkingFigures::deviation},
     {"least", "Least", nullptr, &MarkingFigures::least},
     {"greatest", "Greatest", nullptr, &MarkingFigures::greatest},
     {"threshold", "Threshold", nullptr, &MarkingFigures::threshold},
     {"material_mm3", "Material", " mm³", &MarkingFigures::material_mm3},
     {"porosity_percent", "Porosity", "%", &MarkingFigures::porosity_percent}}};

std::string short_number(double value) {
  return std::abs(value) >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

}  // namespace

std::string main_figure(const MarkingFigures& found, std::string_view unit) {
  if (found.length_mm) return short_number(*found.length_mm) + " mm";
  if (found.angle_deg) return fmt::format("{:.1f}°", *found.angle_deg);
  if (found.porosity_percent && found.material_mm3)
    return fmt::format("{} mm³, {:.3g}% pores", short_number(*found.material_mm3), *found.porosity_percent);
  const std::string mean =
      found.mean ? fmt::format("mean {}{}", short_number(*found.mean), unit) : "no voxel";
  return found.diameter_mm ? fmt::format("Ø {} mm, {}", short_number(*found.diameter_mm), mean) : mean;
}

std::string all_figures(const MarkingFigures& found, std::string_view unit) {
  std::string lines;
  for (const FigureColumn& column : kFigureColumns) {
    if (const std::optional<double>& value = found.*column.value) {
      lines += fmt::format("{}{} {}{}", lines.empty() ? "" : "\n", column.label, short_number(*value),
                           column.unit != nullptr ? column.unit : unit);
    }
  }
  return lines;
}

std::string measurement_table(std::span<const Marking> markings, std::span<const MarkingFigures> found,
                              std::string_view unit) {
  std::string rows = "name,kind,x_mm,y_mm,z_mm";
  for (const FigureColumn& column : kFigureColumns) rows += fmt::format(",{}", column.title);
  rows += ",value_unit\n";
  for (std::size_t n = 0; n < markings.size(); ++n) {
    const auto [x, y, z] = markings[n].center();
    rows += fmt::format("{},{},{:.7g},{:.7g},{:.7g}", io::text_cell(markings[n].name),
                        markings[n].kind_name(), x, y, z);
    for (const FigureColumn& column : kFigureColumns) {
      const std::optional<double>& value = found[n].*column.value;
      rows += value ? fmt::format(",{:.{}g}", *value, column.value == &MarkingFigures::voxels ? 15 : 7) : ",";
    }
    rows += unit.starts_with('/') ? fmt::format(",1{}\n", unit) : fmt::format(",{}\n", unit.substr(1));
  }
  return io::csv_file_text(std::move(rows));
}

}  // namespace recon::app
