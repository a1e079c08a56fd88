#include "io/scanners/reader.hpp"

#include <fmt/ranges.h>

#include <map>

#include "io/scan/discover.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/system/input_file.hpp"
#include "io/text/tables/number_table.hpp"
#include "io/text/text_file.hpp"
#include "io/text/units.hpp"
#include "recon/core/math.hpp"

namespace recon::io {
namespace {

/// Returns the stacks that have a page for each view.
std::vector<std::string> stacks_of(const std::filesystem::path& folder, Index views) {
  constexpr Index kMostCandidates = 64;
  Paths files = match_files(folder, "*");
  std::erase_if(files, std::not_fn(is_named_as_image));
  std::vector<std::string> found;
  for (const auto& file : std::ssize(files) <= kMostCandidates ? files : Paths{}) {
    try {
      if (views > 1 && open_image_file(file)->layout().pages == views)
        found.push_back(file.filename().string());
    } catch (const InputError&) {
      continue;  // It may have nothing to do with the scan.
    }
  }
  const auto unnamed = [](const std::string& name) {
    return lower_case(name).find("proj") == std::string::npos;
  };
  if (!std::ranges::all_of(found, unnamed)) std::erase_if(found, unnamed);
  return found;
}

}  // namespace

std::string name_of(const std::filesystem::path& file) { return lower_case(file.filename().string()); }

bool mentions(const std::filesystem::path& file, std::string_view words) {
  constexpr Index kStartBytes = 16384;
  try {
    std::string start = lower_case(InputFile(file).start(kStartBytes));
    std::erase(start, '\0');  // UTF-16 has these between its letters.
    return start.find(words) != std::string::npos;
  } catch (const Error&) {
    return false;
  }
}

std::filesystem::path first_existing(const std::filesystem::path& folder,
                                     std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    std::error_code ignored;
    if (auto path = resolve_path(folder, name); is_regular_file(path, ignored)) return path;
  }
  return {};
}

std::vector<std::string> ImageNaming::names_in(const std::filesystem::path& folder) const {
  const std::filesystem::path whole = resolve_path(folder, prefix + '0');
  const std::filesystem::path place = whole.parent_path().lexically_proximate(folder);
  std::string start = name_of(whole);
  start.pop_back();
  std::map<std::pair<std::string, Index>, std::vector<std::string>> series;
  for (const auto& file : match_files(whole.parent_path(), "*")) {
    const std::string stem = lower_case(file.stem().string());
    if (!stem.starts_with(start) || std::ranges::count(extensions, extension_of(file)) == 0) continue;
    const std::string number = stem.substr(start.size());
    if (number.empty() || number.find_first_not_of("0123456789") != std::string::npos) continue;
    Index length = digits.empty() ? 0 : std::ssize(number);
    const auto own = series.find({extension_of(file), length - 1});
    if (own != series.end() && number[0] != '0' &&
        std::ssize(own->second) + 1 >= std::lround(math::pow(10, length - 1)))
      --length;
    if (digits.empty() || std::ranges::count(digits, length) > 0)
      series[{extension_of(file), length}].push_back((place / file.filename()).lexically_normal().string());
  }
  if (series.empty()) return {};
  return std::ranges::max_element(series, {}, [](const auto& entry) { return entry.second.size(); })->second;
}

FileSet ImageNaming::files_in(const std::filesystem::path& folder) const {
  const std::vector<std::string> names = names_in(folder);
  if (!names.empty()) {
    FileSet loose = file_set(names, folder);
    if (loose.list.empty() || digits.empty()) return loose;
  }
  std::string start = prefix;
  std::ranges::replace(start, '\\', '/');
  const std::size_t name_at = start.rfind('/') + 1;
  std::string pattern = start.substr(0, name_at) + literal_pattern(start.substr(name_at));
  const std::filesystem::path first = names.empty() ? "" : names.front();
  const Index length =
      names.empty() ? 0 : std::ssize(first.stem().string()) - std::ssize(start.substr(name_at));
  for (Index n = 0; n < length; ++n) pattern += "[0-9]";
  if (names.empty()) pattern += "[0-9]*";
  pattern += names.empty() ? std::string(extensions.front()) : first.extension().string();
  return names.empty() || match_files(folder, pattern).size() == names.size() ? FileSet{pattern, {}}
                                                                              : FileSet{"", names};
}

void take_numbered_images(ScanSettings& scan, const ImageNaming& naming, Index first) {
  scan.projections.files = naming.files_in(scan.folder);
  const std::vector<std::string> names = naming.names_in(scan.folder);
  if (names.empty()) return;
  const std::string stem = std::filesystem::path(names.front()).stem().string();
  const std::size_t prefix = naming.prefix.size() - (naming.prefix.find_last_of("/\\") + 1);
  if (parse_number(stem.substr(std::min(prefix, stem.size()))) == static_cast<double>(first)) return;
  add_note(scan, Note::doubt, "projections.files",
           "the images begin with {}, though this format counts from {}. If one is "
           "missing there, or does not belong, each view gets its neighbour's angle",
           names.front(), first);
}

double round_to_digits(double value, int digits) {
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value) + 0.0;
}

std::vector<double> in_degrees(std::vector<double> angles, std::string_view unit, std::string_view dataset,
                               std::vector<Note>& notes) {
  auto size = angle_unit_deg(unit);
  if (!size) {
    const bool small = std::ranges::all_of(angles, [](double angle) { return std::abs(angle) < 7; });
    size = small ? degrees(1) : 1;
    add_note_once(notes,
                  {"geometry.angles_deg", fmt::format("{} has no unit, and by its values is taken for {}",
                                                      dataset, small ? "radians" : "degrees")});
  }
  for (double& angle : angles) angle = round_to_digits(angle * *size);
  return angles;
}

void assume_parallel_beam(GeometrySettings& geometry, std::vector<Note>& notes) {
  geometry.beam = Beam::parallel;
  add_note_once(
      notes,
      {"geometry.beam",
       "it has no distance of the source, so its beam is taken for parallel. If it is a cone, give its "
       "distances",
       Note::remark});
}

void add_note_once(std::vector<Note>& notes, Note note) {
  if (std::ranges::count(notes, note.text, &Note::text) == 0) notes.push_back(std::move(note));
}

void set_steps(ScanSettings& scan, double step_deg, Index images) {
  const double past_a_turn = std::remainder(static_cast<double>(images - 1) * step_deg, 360);
  const bool closes = images > 2 && std::abs(past_a_turn) < 0.05 * std::abs(step_deg);
  scan.geometry.angle_step_deg = step_deg;
  scan.projections.count = images - (closes ? 1 : 0);
}

void set_orientation(ScanSettings& scan, std::array<double, 2> columns, std::array<double, 2> rows) {
  ProjectionSettings& p = scan.projections;
  const bool lying = std::abs(columns[1]) > std::abs(columns[0]);
  // A quarter turn anticlockwise makes the stored rows grow to the right, and the columns upwards.
  p.rotate_deg = lying ? 90 : 0;
  p.flip_columns = (lying ? rows[0] : columns[0]) < 0;
  p.flip_rows = (lying ? -columns[1] : rows[1]) < 0;
}

std::array<double, 2> oriented_pixel(Orientation turn, ImageSize stored, std::array<double, 2> pixel) {
  const ImageSize size = turn.applied_to(stored);
  if (turn.transpose) std::ranges::reverse(pixel);
  return {turn.flip_columns ? static_cast<double>(size.columns - 1) - pixel[0] : pixel[0],
          turn.flip_rows ? static_cast<double>(size.rows - 1) - pixel[1] : pixel[1]};
}

void measure_axis_and_direction(ScanSettings& scan, std::optional<double> column) {
  scan.geometry.axis_column_px = OrAuto<double>{.automatic = true};
  scan.geometry.axis_fallback_px = column;
  scan.geometry.direction = Turning::automatic;
  add_note(scan, Note::remark, "geometry.axis_column_px",
           "how {} gives the axis and the direction of rotation is not verified, so they are "
           "measured from the projections",
           scan.file.filename().string());
}

void measure_feed(ScanSettings& scan) {
  scan.geometry.feed_per_turn_mm = OrAuto<double>{.automatic = true};
  add_note(scan, Note::doubt, "geometry.feed_per_turn_mm",
           "this is a helical scan, and its feed is measured from the projections. Check that, and the "
           "number of turns, against the scanner's settings");
}

void note_handedness(ScanSettings& scan, std::string_view basis) {
  add_note(scan, Note::doubt, "projections.flip_columns",
           "the volume may be mirrored: {}, which is not verified on a sample of known handedness", basis);
}

void find_images_for(ScanSettings& scan, Index views) {
  ProjectionSettings& p = scan.projections;
  const std::vector<std::string> stacks = stacks_of(scan.folder, views);
  if (stacks.size() > 1) {
    add_note(scan, Note::doubt, "projections.files", "{} each have {} images", fmt::join(stacks, " and "),
             views);
    return;
  }
  try {
    p = discover_images(scan.folder);
  } catch (const InputError&) {
    p.files.pattern = "proj*";
  }
  if (!stacks.empty()) p.files = {stacks.front(), {}};
  const Paths first = match_files(scan.folder, p.files.list.empty() ? p.files.pattern : p.files.list.front());
  const bool counts = !first.empty() && is_named_as_image(first.front()) &&
                      open_image_file(first.front())->layout().type < SampleType::float32;
  if (counts || !p.flat.empty() || !p.dark.empty()) return;
  p.values = Values::line_integral;
  add_note(scan, Note::doubt, "projections.values",
           "the images are taken for line integrals, as is usual with this format. If they are "
           "intensities, set projections.values");
}

}  // namespace recon::io
