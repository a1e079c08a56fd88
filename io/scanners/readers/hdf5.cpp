// NXtomo and Data Exchange both come from synchrotrons, and are parallel beams unless they give the distance
// of a source.

#include <fmt/ranges.h>

#include "io/images/formats.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scanners/hdf5_entry.hpp"
#include "io/scanners/nexus_orientation.hpp"
#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// `behind` names the distance from the sample to the detector.
void take_hdf5_distances(const Hdf5Entry& entry, ScanSettings& scan,
                         std::initializer_list<std::string> behind) {
  GeometrySettings& g = scan.geometry;
  g.source_to_axis_mm = entry.length_mm("geometry.source_to_axis_mm", {"instrument/source/distance"});
  const auto to_detector = entry.length_mm("geometry.source_to_detector_mm", behind);
  if (g.source_to_axis_mm && to_detector) g.source_to_detector_mm = *g.source_to_axis_mm + *to_detector;
  if (g.source_to_axis_mm) return;
  g.axis_to_detector_mm = to_detector;
  assume_parallel_beam(g, scan.notes);
}

/// This is what a file says of a pixel's size in one direction.
struct PixelSizes {
  std::optional<double> element_mm;  ///< This is the detector's own, before binning.
  std::optional<double> at_sample_mm;
  double binning = 1;
};

/// The size at the sample wins, since only it is sure to include any lenses.
std::optional<double> hdf5_pitch_mm(const Hdf5Entry& entry, const GeometrySettings& g,
                                    const PixelSizes& sizes) {
  const auto [element, at_sample, binning] = sizes;
  const std::optional<double> binned =
      element ? std::optional(round_to_digits(*element * binning)) : std::nullopt;
  if (!at_sample) return binned;
  if (g.is_parallel()) return at_sample;
  if (!g.source_to_axis_mm || !g.source_to_detector_mm) {
    entry.note("geometry.pixel_mm",
               fmt::format("a pixel is {:.6g} mm at the sample. Its pitch at the detector is "
                           "that times the cone beam's magnification",
                           *at_sample));
    return binned;
  }
  const double magnified = round_to_digits(*at_sample * *g.source_to_detector_mm / *g.source_to_axis_mm);
  const auto agrees = [&](double pitch) { return std::abs(pitch / magnified - 1) < 0.01; };
  if (!binned || agrees(*binned)) return magnified;
  if (agrees(*element)) return round_to_digits(magnified * binning);
  entry.note("geometry.pixel_mm",
             fmt::format("the pixel's size at the sample means a pitch of {:.4g} mm, which is used, but the "
                         "detector's own is {:.4g} mm. Check the scale",
                         magnified, *binned));
  return magnified;
}

/// `sizes_along` is given "x" or "y".
void take_hdf5_pitch(const Hdf5Entry& entry, ScanSettings& scan,
                     const std::function<PixelSizes(const std::string&)>& sizes_along) {
  GeometrySettings& g = scan.geometry;
  const auto across = hdf5_pitch_mm(entry, g, sizes_along("x"));
  if (!across) return;
  // A size at the sample stays right if the user gives distances after all.
  auto& pitch =
      (g.is_parallel() && sizes_along("x").at_sample_mm ? g.pixel_at_axis_mm : g.pixel_mm)
          .emplace(std::array{*across, hdf5_pitch_mm(entry, g, sizes_along("y")).value_or(*across)});
  if (scan.projections.orientation().transpose) std::ranges::reverse(pitch);
}

/// ESRF's programs write 0 for an axis that they have not measured, and mostly count from the middle of the
/// upright image. NeXus counts from the first stored column, so a value of ESRF's that is nearer to the
/// middle in that way is taken so.
std::optional<double> hdf5_axis_column(const Hdf5Entry& entry, Orientation turn,
                                       std::optional<ImageSize> stored, bool from_esrf) {
  auto stated = entry.number(turn.transpose ? "instrument/detector/y_rotation_axis_pixel_position"
                                            : "instrument/detector/x_rotation_axis_pixel_position");
  if (!stated) stated = entry.number("instrument/detector/estimated_cor_from_motor");
  if (!stored) return from_esrf || turn != Orientation{} || stated == 0.0 ? std::nullopt : stated;
  const double middle = middle_of(turn.applied_to(*stored).columns);
  if (!stated || *stated == 0) return middle;
  const bool half_fan = lower_case(entry.text("instrument/detector/field_of_view")) == "half" ||
                        entry.number("instrument/detector/half_acquisition").value_or(0) != 0;
  if (from_esrf && *stated < (half_fan ? middle : middle / 2)) return middle + *stated;
  return turn.flip_columns ? 2 * middle - *stated : *stated;
}

/// Returns the least and the greatest of a value that each frame has. Samples move aside for the flats, so
/// only the projections count.
std::optional<std::array<double, 2>> extremes_in_projections(const Hdf5Entry& entry, const Hdf5Scan& layout,
                                                             const char* name) {
  const std::vector<double> values = entry.numbers(name);
  const std::vector<Index> frames = layout.frames(Role::projections);
  if (values.empty() || values.size() != layout.keys().size() || frames.empty()) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(frames, {}, [&](Index frame) { return values[frame]; });
  return std::array{values[least], values[most]};
}

void check_nxtomo_travel(const Hdf5Entry& entry, const Hdf5Scan& layout, const GeometrySettings& g) {
  double voxel_mm = g.pixel_mm.value_or(g.pixel_at_axis_mm.value_or(std::array<double, 2>{})).front();
  if (g.source_to_axis_mm && g.source_to_detector_mm)
    voxel_mm *= *g.source_to_axis_mm / *g.source_to_detector_mm;
  for (const char* name : {"sample/x_translation", "sample/y_translation", "sample/z_translation"}) {
    const auto extremes = extremes_in_projections(entry, layout, name);
    if (!extremes) continue;
    const double travel_mm = (extremes->back() - extremes->front()) * entry.unit_mm(name).value_or(1);
    if (!(travel_mm > voxel_mm / 2)) continue;
    entry.note("geometry.vectors_file",
               fmt::format("{} moves by {:.3g} mm during the scan, which would blur the volume. Give each "
                           "view's place in geometry.vectors_file",
                           name, travel_mm),
               voxel_mm > 0 ? Note::refusal : Note::doubt);
  }
}

/// The inspection mends drift where it sees air. Monitors count in too many ways to be applied unasked.
void note_nxtomo_monitor(const Hdf5Entry& entry, const Hdf5Scan& layout) {
  const auto extremes = extremes_in_projections(entry, layout, "control/data");
  if (!extremes || !(extremes->back() > 1.02 * extremes->front())) return;
  entry.note(
      "projections.exposure_file",
      fmt::format(
          "the beam's monitor, control/data, runs from {:.4g} to {:.4g}. If the sample leaves no air in "
          "sight, list those values in projections.exposure_file",
          extremes->front(), extremes->back()));
}

void read_nxtomo(ScanSettings& scan, const Hdf5File& file, const Hdf5Scan& layout,
                 std::optional<ImageSize> stored) {
  const std::vector<std::string>& entries = layout.entries();
  const NexusFrame frame = nexus_frame_of(file, entries.front());
  const bool from_esrf =
      frame != NexusFrame::unstated || file.has(entries.front() + "/instrument/detector/image_key_control");
  const Hdf5Entry entry(file, entries.front(), from_esrf, scan.notes);
  if (entries.size() > 1)
    entry.note("", fmt::format("of the entries {}, only the first is read", fmt::join(entries, ", ")));
  take_nexus_orientation(entry, frame, scan);

  GeometrySettings& g = scan.geometry;
  take_hdf5_distances(entry, scan, {"instrument/detector/distance"});
  take_hdf5_pitch(entry, scan, [&](const std::string& axis) {
    return PixelSizes{entry.length_mm("geometry.pixel_mm", {"instrument/detector/" + axis + "_pixel_size"}),
                      entry.length_mm("geometry.pixel_mm", {"sample/" + axis + "_pixel_size"})};
  });
  g.angles_deg = entry.angles_deg(layout);
  // In McStas's frame a growing angle turns the sample anticlockwise, seen from above.
  if (frame == NexusFrame::mcstas && g.angles_deg) {
    for (double& angle : *g.angles_deg) angle = 0.0 - angle;
  }
  check_nxtomo_travel(entry, layout, g);
  note_nxtomo_monitor(entry, layout);
  measure_axis_and_direction(scan,
                             hdf5_axis_column(entry, scan.projections.orientation(), stored, from_esrf));
}

void read_data_exchange(ScanSettings& scan, const Hdf5File& file, const Hdf5Scan& layout,
                        std::optional<ImageSize> stored) {
  const Hdf5Entry entry(file, "/measurement", true, scan.notes);
  const auto factor = [&](const std::string& name) {
    const double value = entry.number(name).value_or(1);
    return value > 0 ? value : 1;
  };
  take_hdf5_distances(entry, scan,
                      {"instrument/detector/distance", "instrument/sample/setup/detector_distance",
                       "instrument/sample/detector_distance"});
  take_hdf5_pitch(entry, scan, [&](const std::string& axis) {
    const std::string detector = "instrument/detector/";
    PixelSizes sizes{entry.length_mm("geometry.pixel_mm",
                                     {detector + "pixel_size_" + axis, detector + axis + "_pixel_size"}),
                     entry.length_mm("geometry.pixel_mm", {detector + "actual_pixel_size_" + axis}),
                     factor(detector + "binning_" + axis)};
    if (sizes.element_mm) *sizes.element_mm /= factor("instrument/detection_system/objective/magnification");
    return sizes;
  });
  scan.geometry.angles_deg = entry.angles_deg(layout);
  measure_axis_and_direction(scan, hdf5_axis_column(entry, {}, stored, false));
}

void take_hdf5_scan(ScanSettings& scan) {
  const Hdf5File file(scan.file);
  const Hdf5Scan layout(file);
  ProjectionSettings& p = scan.projections;
  p.files.pattern = scan.file.filename().string();
  if (!layout.frames(Role::flats).empty()) p.flat = p.files;
  if (!layout.frames(Role::early_flats).empty() && !layout.frames(Role::late_flats).empty())
    p.flat_after = p.files;
  if (!layout.frames(Role::darks).empty()) p.dark = p.files;

  std::optional<ImageSize> stored;
  if (absent_hdf5_part(scan.file).empty()) stored = file.layout(layout.dataset(Role::projections)).size;
  (layout.entries().empty() ? read_data_exchange : read_nxtomo)(scan, file, layout, stored);
  note_handedness(scan, "frames that the file does not call flipped are taken for the view from the source");
}

void read_hdf5(ScanSettings& scan) {
  read_hdf5_guarded(scan.file, [&] { take_hdf5_scan(scan); });
}

/// A NeXus file often links to others that hold its frames.
void select_hdf5_scans(Paths& files) {
  const auto is_no_scan = [](const std::filesystem::path& path) {
    try {
      read_hdf5_guarded(path, [&] {
        const Hdf5File file(path);
        const Hdf5Scan scan(file);
      });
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

extern const Reader kHdf5Reader{.format = "HDF5",
                                .extensions = {".nxs", ".nx", ".h5", ".hdf", ".hdf5"},
                                .read = read_hdf5,
                                .select_scans = select_hdf5_scans,
                                .for_exchange = true};

}  // namespace recon::io
