#pragma once

// This declares the scan file as a value, and the one list of its keys. Reading, writing, --set, JSON and the
// suggestions for unknown keys all go through for_each_setting().

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/images/array.hpp"
#include "io/volumes/output_settings.hpp"
#include "recon/core/setting.hpp"
#include "recon/corrections/catalogue.hpp"
#include "recon/geometry/per_view.hpp"
#include "recon/geometry/volume_request.hpp"
#include "recon/pipeline/options.hpp"
#include "recon/projections/acquisition.hpp"

namespace recon::io {

/// A file set is a pattern, or a list of names, or neither.
struct FileSet {
  std::string pattern;
  std::vector<std::string> list;

  [[nodiscard]] bool empty() const { return pattern.empty() && list.empty(); }
};

enum class ByteOrder : std::uint8_t { little, big };

/// This says what one image of the projections' files is. A sinogram has a row for each view.
enum class ImageContent : std::uint8_t { views, sinograms };

enum class Turning : std::uint8_t { given, reversed, automatic };
/// This says what to do with a statement in a scanner's files that may not hold.
enum class Use : std::uint8_t { applied, ignored, automatic };

/// A shift is given in columns and rows.
using Shift = std::array<double, 2>;

struct ProjectionSettings {
  FileSet files;
  std::optional<ImageContent> layout;
  std::optional<Index> frames_per_view;
  std::optional<Index> count;
  Values values = Values::intensity;
  bool inspect = true;
  std::optional<Use> min_is_white;
  FileSet flat;
  FileSet flat_after;
  FileSet dark;
  FileSet bad_pixels;
  std::optional<double> white_level;
  std::optional<std::string> exposure_file;
  std::optional<std::vector<double>> exposures;
  std::optional<Use> exposure_use;
  Index rotate_deg = 0;
  bool flip_columns = false;
  bool flip_rows = false;
  std::vector<Index> skip_views;
  std::array<Index, 4> crop_px{};
  Index bin = 1;
  Index view_stride = 1;
  std::optional<std::array<Index, 2>> image_size_px;
  std::optional<SampleType> raw_type;
  std::optional<Index> raw_header_bytes;
  std::optional<ByteOrder> raw_byte_order;

  [[nodiscard]] Orientation orientation() const {
    return Orientation::turned(static_cast<int>(rotate_deg), flip_columns, flip_rows);
  }
};

struct GeometrySettings {
  std::optional<Beam> beam;
  std::optional<DetectorShape> detector;
  std::optional<double> source_to_axis_mm;
  std::optional<double> source_to_detector_mm;
  std::optional<double> axis_to_detector_mm;
  std::optional<std::array<double, 2>> pixel_mm;
  std::optional<std::array<double, 2>> pixel_at_axis_mm;
  std::optional<double> first_angle_deg;
  std::optional<double> angle_step_deg;
  std::optional<double> arc_deg;
  std::optional<std::vector<double>> angles_deg;
  std::optional<std::string> angles_file;
  std::optional<Turning> direction;
  std::optional<OrAuto<double>> axis_column_px;
  std::optional<double> axis_fallback_px;
  std::optional<double> piercing_column_px;
  std::optional<double> central_row_px;
  std::optional<OrAuto<double>> axis_tilt_deg;
  std::optional<double> detector_slant_deg;
  std::optional<double> detector_lean_deg;
  std::optional<OrAuto<double>> axis_lean_deg;
  std::optional<OrAuto<double>> feed_per_turn_mm;
  std::optional<double> source_height_mm;
  std::optional<std::string> vectors_file;
  std::optional<std::string> matrices_file;
  std::optional<std::string> rtk_file;
  std::optional<std::vector<ViewNumbers>> vectors;
  OrAuto<std::array<double, 2>> detector_shift_px;
  std::optional<std::string> shifts_file;
  std::optional<std::vector<Shift>> shifts_px;
  std::optional<OrAuto<Shift>> shift_scale;
  std::optional<Index> shift_binning;

  [[nodiscard]] bool per_view() const { return vectors_file || matrices_file || rtk_file || vectors; }
  [[nodiscard]] bool is_parallel() const { return beam == Beam::parallel; }
  /// Says whether lengths are counted in pixels, for want of their size.
  [[nodiscard]] bool is_in_pixels() const { return is_parallel() && !pixel_mm && !pixel_at_axis_mm; }
  [[nodiscard]] bool has_angles() const { return angle_step_deg || arc_deg || angles_deg || angles_file; }
  [[nodiscard]] bool shift_scale_is_open() const {
    return shift_scale && shift_scale->automatic && (shifts_px || shifts_file);
  }
};

/// A note says how the reader of a scanner's files has taken them, or what it could not be sure of.
struct Note {
  /// A doubt becomes a warning. A remark asks nothing of the user. With a refusal, the volume would be wrong.
  enum Weight : std::uint8_t { doubt, remark, refusal };

  std::string key;  ///< This is "section.key", or empty. The note lapses if that key's value changes.
  std::string text;
  Weight weight = doubt;
};

struct StackSettings {
  FileSet scans;
  std::optional<std::vector<double>> heights_mm;
  std::optional<Use> refinement;
};

struct FrameSettings {
  std::optional<Index> views;
  std::optional<Index> step;
  std::optional<Index> index;

  /// Says whether all frames are to be made.
  [[nodiscard]] bool is_series() const { return views && !index; }
};

struct ScanSettings {
  std::filesystem::path file;    ///< Messages name this as the origin of the settings.
  std::filesystem::path folder;  ///< The settings' paths are relative to this.
  std::string format;            ///< This names the kind of scanner's file that they came from, if any.
  std::vector<Note> notes;
  std::map<std::string, Array> arrays;  ///< A pattern that is one of these names stands for the array.
  ProjectionSettings projections;
  GeometrySettings geometry;
  VolumeRequest volume;
  StackSettings stack;
  FrameSettings frames;
  Corrections corrections = all_corrections();
  MethodOptions method;
  OutputSettings output;
};

/// A key belongs to one form of giving the geometry. Forms that contradict each other cannot be mixed.
enum class Form : std::uint8_t {
  any,
  list,  ///< `list` and `table` are not forms of geometry, and contradict only each other.
  table,
  circle,
  pitch,
  pitch_at_axis,
  arc,
  angle_steps,
  angle_list,
  angle_file,
  vectors,  ///< This form and the later ones give the geometry per view.
  vector_list,
  matrices,
  rtk,
};

struct Key {
  std::string_view section;
  std::string_view name;
  std::string_view help;
  Bound bound = Bound::any;
  Form form = Form::any;
  bool one_for_all = false;  ///< A single number may stand for all of an array's.
  double usual = 0;          ///< If set, the key is an amount for which `true` means this, and `false` 0.
  bool is_record = false;    ///< It only keeps what a run has measured.

  [[nodiscard]] std::string path() const { return std::string(section) + '.' + std::string(name); }
};

/// Calls `visit` with each key and its field. `Settings` is ScanSettings, const or not.
template <class Settings, class Visit>
void for_each_setting(Settings& settings, const Visit& visit) {
  using enum Bound;
  std::string_view in = "projections";
  auto& p = settings.projections;
  visit(Key{in, "files", "a pattern, a list, or one file that holds a stack"}, p.files);
  visit(Key{in, "layout", "whether each image is a view, or the sinogram of one detector row"}, p.layout);
  visit(Key{in, "frames_per_view", "the images that were taken at each angle; they are averaged", positive},
        p.frames_per_view);
  visit(Key{in, "count", "the views that the scanner took; one more image may close the turn", positive},
        p.count);
  visit(Key{in, "values", "what the pixels hold"}, p.values);
  visit(Key{in, "inspect", "holds these settings against the projections; false takes them at their word"},
        p.inspect);
  visit(Key{in, "min_is_white", "whether the images are negatives, and are inverted"}, p.min_is_white);
  visit(Key{in, "flat", "images of the open beam; several are averaged"}, p.flat);
  visit(Key{in, "flat_after", "flats from after the scan; each view's flat lies between the two"},
        p.flat_after);
  visit(Key{in, "dark", "images with the beam off; several are averaged"}, p.dark);
  visit(Key{in, "bad_pixels", "an image in which any value but 0 marks a pixel to replace"}, p.bad_pixels);
  visit(Key{in, "white_level", "the pixel value of the open beam, used when there is no flat", positive},
        p.white_level);
  visit(Key{in, "exposure_file", "one exposure a view, relative to the flat or the white level", any,
            Form::table},
        p.exposure_file);
  visit(Key{in, "exposures", "the same, as a list", positive, Form::list}, p.exposures);
  visit(Key{in, "exposure_use", "whether the counts are divided by the exposures"}, p.exposure_use);
  visit(Key{in, "rotate_deg", "0, 90, 180 or 270: turns each image anticlockwise", not_negative},
        p.rotate_deg);
  visit(Key{in, "flip_columns", "mirrors each image left to right, after turning it"}, p.flip_columns);
  visit(Key{in, "flip_rows", "mirrors each image top to bottom, after turning it"}, p.flip_rows);
  visit(Key{in, "skip_views", "views to leave out, counted from 0", not_negative}, p.skip_views);
  visit(Key{in, "crop_px", "pixels dropped at the left, top, right and bottom", not_negative}, p.crop_px);
  visit(Key{in, "bin", "averages squares of this many pixels a side, for a quick look", positive}, p.bin);
  visit(Key{in, "view_stride", "uses only every so many views, for a quick look", positive}, p.view_stride);
  visit(Key{in, "image_size_px", "columns and rows as stored; needed for raw files", positive},
        p.image_size_px);
  visit(Key{in, "raw_type", "the type of a pixel, if the files are raw"}, p.raw_type);
  visit(Key{in, "raw_header_bytes", "bytes to skip at the start of each raw file", not_negative},
        p.raw_header_bytes);
  visit(Key{in, "raw_byte_order", "the byte order of raw files"}, p.raw_byte_order);

  in = "geometry";
  auto& g = settings.geometry;
  visit(Key{in, "beam", "a parallel beam has no distances of the source", any, Form::circle}, g.beam);
  visit(Key{in, "detector", "a curved detector is part of an upright cylinder about the source", any,
            Form::circle},
        g.detector);
  visit(Key{in, "source_to_axis_mm", "from the source to the rotation axis", positive, Form::circle},
        g.source_to_axis_mm);
  visit(Key{in, "source_to_detector_mm", "from the source to the detector", positive, Form::circle},
        g.source_to_detector_mm);
  visit(Key{in, "axis_to_detector_mm", "the distance that phase retrieval needs in a parallel beam",
            not_negative, Form::circle},
        g.axis_to_detector_mm);
  visit(Key{in, "pixel_mm", "the pitch at the detector, or [between columns, between rows]", positive,
            Form::pitch, true},
        g.pixel_mm);
  visit(Key{in, "pixel_at_axis_mm", "in place of the pitch: the voxel size that scanners quote", positive,
            Form::pitch_at_axis, true},
        g.pixel_at_axis_mm);
  visit(Key{in, "first_angle_deg", "the angle of the first view", any, Form::angle_steps}, g.first_angle_deg);
  visit(
      Key{in, "angle_step_deg", "from view to view; positive if the sample turns clockwise, seen from above",
          any, Form::angle_steps},
      g.angle_step_deg);
  visit(Key{in, "arc_deg", "how far the sample turned in all, whichever way; 360 for a full turn", positive,
            Form::arc},
        g.arc_deg);
  visit(Key{in, "angles_deg", "one angle a view", any, Form::angle_list}, g.angles_deg);
  visit(Key{in, "angles_file", "a text file with one angle a view, in degrees", any, Form::angle_file},
        g.angles_file);
  visit(Key{in, "direction", "the sign of the angles: as given, reversed, or as the projections show", any,
            Form::circle},
        g.direction);
  visit(Key{in, "axis_column_px", "the column of the rotation axis, from 0", any, Form::circle},
        g.axis_column_px);
  visit(Key{in, "axis_fallback_px", "the axis's column if \"auto\" cannot decide it", any, Form::circle},
        g.axis_fallback_px);
  visit(Key{in, "piercing_column_px", "the column that the beam meets at right angles, if not the axis's",
            any, Form::circle},
        g.piercing_column_px);
  visit(Key{in, "central_row_px", "the row that is level with the source, from 0", any, Form::circle},
        g.central_row_px);
  visit(
      Key{in, "axis_tilt_deg", "positive if the top of the axis leans right in the image", any, Form::circle},
      g.axis_tilt_deg);
  visit(Key{in, "detector_slant_deg", "positive if the detector's right edge is farther from the source", any,
            Form::circle},
        g.detector_slant_deg);
  visit(Key{in, "detector_lean_deg", "positive if the detector's top edge is farther from the source", any,
            Form::circle},
        g.detector_lean_deg);
  visit(
      Key{in, "axis_lean_deg", "for laminography: positive if the top of the axis is farther from the source",
          any, Form::circle},
      g.axis_lean_deg);
  visit(Key{in, "feed_per_turn_mm", "for a helix: how far the source rises along the axis in each turn", any,
            Form::circle},
        g.feed_per_turn_mm);
  visit(Key{in, "source_height_mm", "raises source and detector; it places each of several stacked scans"},
        g.source_height_mm);
  visit(Key{in, "vectors_file", "a line a view: source, detector centre, column step, row step", any,
            Form::vectors},
        g.vectors_file);
  visit(Key{in, "matrices_file", "a line a view: a 3 x 4 projection matrix, row by row", any, Form::matrices},
        g.matrices_file);
  visit(Key{in, "rtk_file", "the geometry XML of the Reconstruction Toolkit", any, Form::rtk}, g.rtk_file);
  visit(Key{in, "vectors", "a list a view: source, detector centre, column step, row step", any,
            Form::vector_list},
        g.vectors);
  visit(Key{in, "detector_shift_px", "added to the column and row at which every point appears"},
        g.detector_shift_px);
  visit(Key{in, "shifts_file", "a line a view: the columns and rows by which its image has moved", any,
            Form::table},
        g.shifts_file);
  visit(Key{in, "shifts_px", "the same, as a list of pairs", any, Form::list}, g.shifts_px);
  visit(Key{in, "shift_scale", "factors for the columns and the rows of those shifts, or \"auto\""},
        g.shift_scale);
  visit(Key{in, "shift_binning", "the camera's binning, if those shifts may be in unbinned pixels", positive},
        g.shift_binning);

  in = "volume";
  visit(Key{in, "size", "voxels along x, y and z", positive}, settings.volume.size);
  visit(Key{in, "voxel_mm", "the edge of a voxel, or [x, y, z]", positive, Form::any, true},
        settings.volume.voxel_mm);
  visit(Key{in, "center_mm", "the middle of the volume"}, settings.volume.center_mm);
  visit(
      Key{in, "turn_deg", "turns the volume about x, then y, then z; \"auto\" follows the sample's own axes"},
      settings.volume.turn_deg);
  visit(Key{in, "mask", "sets what lies outside the field of view to air"}, settings.volume.mask);

  in = "stack";
  visit(Key{in, "scans", "the other scans of a tall sample, which are joined with this one"},
        settings.stack.scans);
  visit(Key{in, "heights_mm", "in place of their source_height_mm: this scan's, then the others'"},
        settings.stack.heights_mm);
  visit(Key{in, "refinement", "whether their places and grey values are matched where they overlap"},
        settings.stack.refinement);

  in = "frames";
  visit(Key{in, "views", "makes a time series, with so many views in each frame", positive},
        settings.frames.views);
  visit(Key{in, "step", "the views from one frame's first to the next's", positive}, settings.frames.step);
  visit(Key{in, "index", "makes only this frame, counted from 0", not_negative}, settings.frames.index);

  in = "corrections";
  for (const Correction* correction : settings.corrections.all()) {
    for (const CorrectionKey& own : correction->description().keys) {
      const Key key{.section = in,
                    .name = own.name,
                    .help = own.help,
                    .bound = own.bound,
                    .usual = own.usual,
                    .is_record = own.is_record};
      std::visit([&](auto& field) { visit(key, field); }, settings.corrections[own.name]);
    }
  }

  in = "reconstruction";
  visit(Key{in, "method", "the algorithm; all but fdk are iterative"}, settings.method.algorithm);
  visit(Key{in, "filter", "the ramp filter; smoother ones give less noise"}, settings.method.fdk.filter);
  visit(Key{in, "allow_short_arc", "accepts less than 180 degrees"}, settings.method.fdk.allow_short_arc);
  auto& i = settings.method.iterative;
  visit(Key{in, "iterations", "of an iterative method", positive}, i.iterations);
  visit(Key{in, "start", "what the iterations start from"}, i.start);
  visit(Key{in, "subsets", "the groups of views of os-sart", positive}, i.subsets);
  visit(Key{in, "strength", "of tv: more gives flatter regions, and loses faint detail", not_negative},
        i.strength);
  visit(Key{in, "nonnegative", "keeps the values of sirt and os-sart from falling below 0"}, i.nonnegative);
  visit(Key{in, "extend", "lets the iterations work on more than the volume, where the sample does"},
        i.extend);

  in = "output";
  visit(Key{in, "type", "the type of a voxel in the file"}, settings.output.type);
  visit(Key{in, "window", "the values that become the least and the greatest whole number, or \"auto\""},
        settings.output.window);
  visit(Key{in, "compress", "compresses NRRD and TIFF files"}, settings.output.compress);
  visit(Key{in, "format", "the kind of file, where only a folder is named"}, settings.output.format);
}

// These give the words for each choice, in the order of its values.
constexpr auto words_for(Values /*type*/) { return std::array{"intensity", "line_integral"}; }
constexpr auto words_for(Beam /*type*/) { return std::array{"cone", "parallel"}; }
constexpr auto words_for(DetectorShape /*type*/) { return std::array{"flat", "curved"}; }
constexpr auto words_for(ByteOrder /*type*/) { return std::array{"little", "big"}; }
constexpr auto words_for(ImageContent /*type*/) { return std::array{"views", "sinograms"}; }
constexpr auto words_for(Turning /*type*/) { return std::array{"given", "reversed", "auto"}; }
constexpr auto words_for(Use /*type*/) { return std::array{"applied", "ignored", "auto"}; }
constexpr auto words_for(Filter /*type*/) {
  return std::array{"ram-lak", "shepp-logan", "cosine", "hamming", "hann"};
}
constexpr auto words_for(SampleType /*type*/) {
  return std::array{"uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"};
}

/// Returns every key, in the order of for_each_setting().
const std::vector<Key>& all_keys();

/// Returns the keys that are neither given nor defaulted, as "section.key". Angles count as angle_step_deg.
/// If the settings have none, it looks whether the files' names hold them.
std::vector<std::string> missing_keys(const ScanSettings& settings);

/// Throws InputError, naming the key, if one is missing or contradicts another.
void check_settings(const ScanSettings& settings);

}  // namespace recon::io
