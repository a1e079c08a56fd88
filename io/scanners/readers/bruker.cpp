// A Bruker SkyScan is read from the log of an acquisition, or that of a reconstruction, which repeats it.

#include <fmt/ranges.h>

#include <set>

#include "io/scanners/reader.hpp"
#include "io/text/key_value_file.hpp"
#include "io/text/tables/number_table.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

/// The first part of a connected scan also has a log without its number.
ImageNaming bruker_naming(const std::filesystem::path& log, const KeyValueFile& file) {
  ImageNaming naming{"", {4, 8}};
  if (const auto digits = file.find("Acquisition/Filename Index Length"))
    naming.digits = {std::lround(*digits)};
  const std::string stated = file.text("Acquisition/Filename Prefix");
  for (const std::string& prefix :
       {stated, log.stem().string(), file.text("Dataset Prefix"), stated + "00", stated + "~00"}) {
    naming.prefix = prefix;
    if (!prefix.empty() && !naming.names_in(log.parent_path()).empty()) return naming;
  }
  naming.prefix = stated.empty() ? log.stem().string() : stated;
  return naming;
}

/// It is written as in "2x2".
Index bruker_binning(const KeyValueFile& file) {
  const std::string text = lower_case(file.text("Camera binning"));
  return std::lround(
      std::clamp(parse_number(trimmed(text.substr(0, text.find('x')))).value_or(1), 1.0, 64.0));
}

/// The log's pixel at the object has been calibrated, but may be rounded to three digits.
double bruker_pitch_mm(ScanSettings& scan, const KeyValueFile& file, double magnification) {
  const double calibrated = file.need("Image Pixel Size (um)") * magnification;
  const double camera =
      file.find("Camera Pixel Size (um)").value_or(0) * static_cast<double>(bruker_binning(file));
  const double apart = std::abs(camera / calibrated - 1);
  if (camera > 0 && apart > 0.01) {
    add_note(scan, Note::doubt, "geometry.pixel_mm",
             "the log's Image Pixel Size means a pitch of {:.4g} um, which is used, but its "
             "Camera Pixel Size {:.4g} um. Check the scale",
             calibrated, camera);
  }
  return round_to_digits((apart < 0.003 ? camera : calibrated) / 1000);
}

/// Returns the columns Y1, Y2 and so on, in that order. Without titles, it returns all but the one that
/// counts the rows.
std::vector<NumberColumn> bruker_curves(const std::filesystem::path& table, std::size_t wanted) {
  std::vector<NumberColumn> columns = read_number_table(table, "y1").columns;
  std::erase_if(columns, [](const NumberColumn& column) { return !column.plain; });
  const auto curve = [](const NumberColumn& column) {
    return lower_case(column.title).starts_with('y') ? lower_case(column.title) : "";
  };
  std::ranges::stable_sort(columns, {}, curve);
  if (!columns.empty() && !curve(columns.back()).empty()) {
    std::erase_if(columns, [&](const NumberColumn& column) { return curve(column).empty(); });
  } else if (columns.size() > wanted) {
    columns.erase(columns.begin());
  }
  if (columns.size() < wanted)
    throw InputError("{} needs {} columns of numbers, Y1 to Y{}. Look for a cell that is empty or no number",
                     table.string(), wanted, wanted);
  return columns;
}

/// The table has a row for each image but the last, with how far to move it right and up.
std::vector<Shift> bruker_listed_moves(const std::filesystem::path& table, Index images) {
  const std::vector<NumberColumn> curves = bruker_curves(table, 2);
  const Index rows = std::ssize(curves.front().values);
  if (curves.size() != 2 || (rows != images && rows != images - 1)) {
    throw InputError("{} has {} rows of {} shifts, but the log's {} images need a row each, with two shifts",
                     table.string(), rows, curves.size(), images);
  }
  std::vector<Shift> moves(images);
  for (Index image = 0; image < images; ++image) {
    const Index row = std::min(image, rows - 1);
    moves[image] = {curves[0].values[row], curves[1].values[row]};
  }
  return moves;
}

/// The table has a row for each of a few images: its number, and the same two moves. The images between get
/// theirs in proportion, as in the full tables. What the further curves hold is not published.
std::vector<Shift> bruker_sampled_moves(const std::filesystem::path& table, Index images) {
  const std::vector<NumberColumn> curves = bruker_curves(table, 3);
  const std::vector<double>& at = curves[0].values;
  if (std::ranges::adjacent_find(at, std::greater_equal{}) != at.end() || at.front() != 0 ||
      at.back() > static_cast<double>(images))
    throw InputError("{} must have rising numbers of images in Y1, which start at 0 and end by {}",
                     table.string(), images - 1);
  std::vector<Shift> moves;
  for (Index image = 0; image < images; ++image) {
    const double place = std::min(static_cast<double>(image), at.back());
    const Index after = std::ranges::lower_bound(at, place) - at.begin();
    const Index before = std::max<Index>(after - 1, 0);
    const double share = after == 0 ? 0 : (place - at[before]) / (at[after] - at[before]);
    const auto move = [&](const NumberColumn& curve) {
      return round_to_digits(std::lerp(curve.values[before], curve.values[after], share), 6);
    };
    moves.push_back({move(curves[1]), move(curves[2])});
  }
  return moves;
}

/// Public readers disagree on the signs, and on whether the pixels are binned ones.
void take_bruker_shifts(ScanSettings& scan, const KeyValueFile& file, const std::string& prefix,
                        Index images) {
  const auto table = first_existing(scan.folder, {prefix + "_TS.csv", prefix + "_2DTransform.csv"});
  if (table.empty()) return;
  const std::string name = table.filename().string();
  // The first part of a connected scan also has a log without its number, and only its own is kept up.
  const auto own_log = first_existing(scan.folder, {prefix + ".log"});
  if (!file.text("TS modified at").empty() ||
      (!own_log.empty() && !KeyValueFile(own_log).text("TS modified at").empty())) {
    add_note(scan, Note::remark, "geometry.shifts_px",
             "{} is left out, since the log says that the images have been moved by it already", name);
    return;
  }
  require_at_most(scan.file, images, kMostPages, "images");
  std::vector<Shift> shifts = name_of(table).ends_with("_ts.csv") ? bruker_listed_moves(table, images)
                                                                  : bruker_sampled_moves(table, images);
  if (std::ranges::count(shifts, Shift{}) == images) return;
  for (Shift& shift : shifts) shift[0] = 0.0 - shift[0];
  GeometrySettings& g = scan.geometry;
  g.shifts_px = std::move(shifts);
  g.shift_scale = OrAuto<Shift>{.automatic = true};
  g.shift_binning = bruker_binning(file);
  add_note(scan, Note::remark, "geometry.shift_scale",
           "the signs and the size of the shifts in {} are held against the projections", name);
}

/// The first part stands for all. A later part lies higher in the sample.
void take_bruker_parts(ScanSettings& scan, const KeyValueFile& file, const std::string& prefix) {
  const Index parts = std::min(std::lround(file.find("Number of connected scans").value_or(1)), 100L);
  if (parts < 2) return;
  const bool numbered =
      prefix.size() > 1 && prefix.find_first_not_of("0123456789", prefix.size() - 2) == std::string::npos;
  const std::string own = numbered ? prefix : prefix + "~00";
  std::vector<std::string> logs(parts);
  for (Index n = 0; n < parts; ++n) logs[n] = fmt::format("{}{:02}.log", own.substr(0, own.size() - 2), n);
  const auto position = [](const KeyValueFile& log) {
    const std::string text = log.text("Scanning position");
    return text.empty() ? log.find("Vertical Object Position (mm)")
                        : parse_number(text.substr(0, text.find(' ')));
  };
  std::vector<double> heights;
  for (const std::string& name : logs) {
    const auto log = name == logs.front() ? scan.file : first_existing(scan.folder, {name});
    if (const auto at = log.empty() ? std::nullopt : position(KeyValueFile(log))) heights.push_back(*at);
  }
  if (std::ssize(heights) < parts || !own.ends_with("00")) {
    add_note(scan, Note::doubt, "stack.scans",
             "this is only {} of a connected scan. To join its parts, open the first of {}, all of which "
             "must be there",
             own, fmt::join(logs, ", "));
    return;
  }
  const double middle = heights[(parts - 1) / 2];
  for (double& height : heights) height = round_to_digits(height - middle, 7);
  scan.stack = {{"", {logs.begin() + 1, logs.end()}}, std::move(heights), Use::automatic};
}

void read_bruker(ScanSettings& scan) {
  const KeyValueFile file(scan.file);
  if (const std::string path = lower_case(file.text("Scanning Trajectory"));
      path.starts_with("spiral") || path.starts_with("heli"))
    measure_feed(scan);
  const ImageNaming naming = bruker_naming(scan.file, file);
  const ImageSize size{file.need_count("Number of Columns"), file.need_count("Number of Rows")};
  const Index images = file.need_count("Number of Files");
  ProjectionSettings& p = scan.projections;
  take_numbered_images(scan, naming, 0);
  p.image_size_px = {size.columns, size.rows};
  p.white_level = file.find("Reference Intensity");
  take_bruker_parts(scan, file, naming.prefix);

  GeometrySettings& g = scan.geometry;
  g.source_to_axis_mm = file.need("Object to Source (mm)");
  g.source_to_detector_mm = file.need("Camera to Source (mm)");
  const double pitch = bruker_pitch_mm(scan, file, *g.source_to_detector_mm / *g.source_to_axis_mm);
  g.pixel_mm = {pitch, pitch};
  const bool anticlockwise = lower_case(file.text("Rotation Direction")).starts_with("cc");
  set_steps(scan, (anticlockwise ? -1 : 1) * file.need("Rotation Step (deg)"), images);
  g.piercing_column_px = middle_of(size.columns);
  measure_axis_and_direction(scan, middle_of(size.columns));
  if (const auto line = file.find("Optical Axis (line)"))
    g.central_row_px = static_cast<double>(size.rows - 1) - *line;
  add_note(scan, Note::doubt, "geometry.central_row_px",
           "the log's Optical Axis is counted from the bottom row, and its Image Rotation and X/Y Ratio "
           "are taken as already corrected; none of that is verified");
  take_bruker_shifts(scan, file, naming.prefix, images);
  note_handedness(scan, "SkyScan's images are taken for the view from the source");
}

void select_bruker_scans(Paths& logs) {
  const auto of_result = [](const std::filesystem::path& log) {
    const std::string stem = lower_case(log.stem().string());
    return stem.substr(0, stem.find_last_not_of("0123456789_") + 1).ends_with("_rec");
  };
  if (!std::ranges::all_of(logs, of_result)) std::erase_if(logs, of_result);
  // A log is dropped if the same images have one that is named after them, or if it belongs to a later part
  // of a connected scan.
  const std::set<std::filesystem::path> all(logs.begin(), logs.end());
  std::erase_if(logs, [&](const std::filesystem::path& log) {
    try {
      const auto own =
          first_existing(log.parent_path(), {bruker_naming(log, KeyValueFile(log)).prefix + ".log"});
      const std::string stem = log.stem().string();
      const bool is_later_part =
          stem.size() > 2 && !stem.ends_with("00") &&
          KeyValueFile(log).find("Number of connected scans") > 1 &&
          all.contains(first_existing(log.parent_path(), {stem.substr(0, stem.size() - 2) + "00.log"}));
      return is_later_part || (own != log && all.contains(own));
    } catch (const InputError&) {
      return false;  // Opening it says what is wrong.
    }
  });
}

bool is_bruker_log(const std::filesystem::path& file) { return mentions(file, "object to source"); }

}  // namespace

extern const Reader kBrukerReader{
    .format = "Bruker SkyScan",
    .extensions = {".log"},
    .read = read_bruker,
    .recognizes = is_bruker_log,
    .select_scans = select_bruker_scans,
    .other_files = {{".oog", "is the log of a SkyScan reference scan, of a few views that measure drift"},
                    {"_ts.csv", "holds only the shifts of a SkyScan scan"},
                    {"_2dtransform.csv", "holds only the shifts of a SkyScan scan"}}};

}  // namespace recon::io
