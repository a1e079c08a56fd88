// NXtomo and Data Exchange. Both come from synchrotrons, and may well lack what a cone beam needs.

#include <fmt/ranges.h>

#include "io/containers/hdf5/hdf5_scan.hpp"
#include "io/images/formats.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"
#include "io/text/units.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// The user may have no need of them, or give them by hand.
std::vector<double> numbers_or_note(ScanSettings& scan, const Hdf5File& file, const std::string& name) {
  try {
    return file.numbers(name);
  } catch (const InputError& error) {
    scan.notes.push_back({"", fmt::format("{} is not read: {}", name, error.what())});
    return {};
  }
}

/// The size of the first of these that is a finite number.
std::optional<double> hdf5_length_mm(ScanSettings& scan, const Hdf5File& file, const char* key,
                                     std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    const std::vector<double> values = numbers_or_note(scan, file, name);
    if (values.empty() || !std::isfinite(values.front()) || values.front() == 0) continue;
    const auto unit = length_unit_mm(file.attribute(name, "units"));
    if (!unit)
      scan.notes.push_back(
          {key,
           fmt::format("{} has no unit of length that recon knows, and is taken for millimetres", name)});
    return tidied(std::abs(values.front()) * unit.value_or(1));
  }
  return std::nullopt;
}

void take_hdf5_angles(ScanSettings& scan, const Hdf5File& file, const Hdf5Scan& layout,
                      const std::string& name) {
  const std::vector<double> listed = numbers_or_note(scan, file, name);
  if (listed.empty()) {
    scan.notes.push_back({"geometry.angle_step_deg", "it has no angles in " + name});
    return;
  }
  std::vector<double>& angles = scan.geometry.angles_deg.emplace(listed);
  if (listed.size() == layout.keys().size()) {
    angles.clear();
    for (const Index frame : layout.frames(Role::projections)) angles.push_back(listed[frame]);
  }
  auto unit = angle_unit_deg(file.attribute(name, "units"));
  if (!unit) {
    const bool small = std::ranges::all_of(angles, [](double angle) { return std::abs(angle) < 7; });
    unit = small ? degrees(1) : 1;
    scan.notes.push_back(
        {"geometry.angles_deg", fmt::format("{} has no unit, and by its values is taken for {}", name,
                                            small ? "radians" : "degrees")});
  }
  for (double& angle : angles) angle = tidied(angle * *unit);
}

void take_hdf5_distances(ScanSettings& scan, const Hdf5File& file, const std::string& instrument) {
  GeometrySettings& g = scan.geometry;
  const std::string detector = instrument + "/detector/";
  const auto pitch = [&](const std::string& axis) {
    return hdf5_length_mm(scan, file, "geometry.pixel_mm",
                          {detector + axis + "_pixel_size", detector + "actual_pixel_size_" + axis,
                           detector + "pixel_size_" + axis});
  };
  if (const auto across = pitch("x")) g.pixel_mm = {*across, pitch("y").value_or(*across)};
  g.source_to_axis_mm =
      hdf5_length_mm(scan, file, "geometry.source_to_axis_mm", {instrument + "/source/distance"});
  const auto behind = hdf5_length_mm(scan, file, "geometry.source_to_detector_mm", {detector + "distance"});
  if (g.source_to_axis_mm && behind) g.source_to_detector_mm = *g.source_to_axis_mm + *behind;
  if (g.source_to_axis_mm) return;
  const bool synchrotron = lower_case(file.text(instrument + "/source/type")).starts_with("synchrotron");
  scan.notes.push_back({"geometry.source_to_axis_mm",
                        fmt::format("it has no distance of the source, {}, so as it stands it is no "
                                    "cone-beam scan. If it is one, give its distances",
                                    synchrotron ? "and that is a synchrotron with a parallel beam"
                                                : "as with a parallel beam")});
}

/// Samples move aside for the flats, so only the projections count.
void note_hdf5_changes(ScanSettings& scan, const Hdf5File& file, const Hdf5Scan& layout) {
  for (const char* name :
       {"control/data", "sample/x_translation", "sample/y_translation", "sample/z_translation"}) {
    const std::vector<double> values = numbers_or_note(scan, file, layout.entries().front() + '/' + name);
    const std::vector<Index> frames = layout.frames(Role::projections);
    if (values.empty() || values.size() != layout.keys().size() || frames.empty()) continue;
    const auto [least, most] = std::ranges::minmax(frames, {}, [&](Index frame) { return values[frame]; });
    if (values[most] - values[least] > 1e-3 * std::abs(values[most]))
      scan.notes.push_back({"", fmt::format("{} runs from {:.4g} to {:.4g}, which is not applied", name,
                                            values[least], values[most])});
  }
}

void read_hdf5(ScanSettings& scan) {
  const Hdf5File file(scan.file);
  const Hdf5Scan layout(file);
  const std::vector<std::string>& entries = layout.entries();
  if (entries.size() > 1)
    scan.notes.push_back(
        {"", fmt::format("of the entries {}, only the first is read", fmt::join(entries, ", "))});
  ProjectionSettings& p = scan.projections;
  p.files.pattern = scan.file.filename().string();
  if (!layout.frames(Role::flats).empty()) p.flat = p.files;
  if (!layout.frames(Role::early_flats).empty() && !layout.frames(Role::late_flats).empty())
    p.flat_after = p.files;
  if (!layout.frames(Role::darks).empty()) p.dark = p.files;

  const std::string instrument = (entries.empty() ? "/measurement" : entries.front()) + "/instrument";
  take_hdf5_distances(scan, file, instrument);
  take_hdf5_angles(scan, file, layout,
                   entries.empty() ? "/exchange/theta" : entries.front() + "/sample/rotation_angle");
  if (!entries.empty()) note_hdf5_changes(scan, file, layout);
  const std::vector<double> axis =
      numbers_or_note(scan, file, instrument + "/detector/x_rotation_axis_pixel_position");
  measure_axis_and_direction(
      scan, !axis.empty() && std::isfinite(axis.front()) ? std::optional(axis.front()) : std::nullopt);
  if (!scan.geometry.axis_fallback_px && absent_hdf5_part(scan.file).empty())
    scan.geometry.axis_fallback_px = middle_of(file.layout(layout.dataset(Role::projections)).size.columns);
  note_handedness(scan,
                  "the frames are taken for the view from the source, row by row from the top, with no flips "
                  "or translations");
}

/// A NeXus file often links to others that hold its frames.
void thin_out_hdf5(Paths& files) {
  const auto is_no_scan = [](const std::filesystem::path& path) {
    try {
      const Hdf5File file(path);
      const Hdf5Scan scan(file);
      return false;
    } catch (const InputError&) {
      return true;
    }
  };
  const bool beside_images =
      std::ranges::any_of(match_files(files.front().parent_path(), "*"), is_named_as_image);
  if (beside_images || !std::ranges::all_of(files, is_no_scan)) std::erase_if(files, is_no_scan);
}

}  // namespace

const Reader kHdf5Reader{"HDF5", is_hdf5_name, read_hdf5, thin_out_hdf5, true};

}  // namespace recon::io
