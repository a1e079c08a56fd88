#include "app/core/jobs/sweep.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"
#include "recon/calibration/sharpness.hpp"
#include "recon/core/math.hpp"

namespace recon::app {
namespace {

const io::Key& sweepable_key(const io::GeometrySettings& geometry, std::string_view name) {
  std::vector<std::string_view> names;
  for (const io::Key* key : sweepable_keys(geometry)) {
    if (key->name == name) return *key;
    names.push_back(key->name);
  }
  throw InputError("geometry.{} cannot be swept. For this scan, these can: {}", name, fmt::join(names, ", "));
}

io::Json given_value(const io::OpenScan& scan, std::string_view key) {
  return io::setting_in(io::to_json(scan.settings), sweepable_key(scan.settings.geometry, key));
}

std::size_t swept_part(const io::OpenScan& scan, std::string_view key) {
  return key == "detector_shift_px" ? scan.across_the_axis() : 0;
}

double given_number(const io::OpenScan& scan, std::string_view key) {
  const io::Json given = given_value(scan, key);
  const io::Json number = given.is_array() ? given[swept_part(scan, key)] : given;
  return number.is_number() ? number.get<double>() : 0;
}

Scan scan_with(const Resolved& resolved, const std::string& key, double value) {
  io::ScanSettings settings = resolved.open.settings;
  io::read_settings({{"geometry", {{key, swept_value(resolved.open, key, value)}}}}, settings);
  const Acquisition moved = io::with_geometry(resolved.open, settings.geometry).acquisition;
  return resolved.scan.with(resolved.scan.corrections().moved(moved.geometry), moved.orbit);
}

}  // namespace

Sweep Sweep::parse(std::string_view text) {
  const std::size_t equals = std::min(text.find('='), text.size());
  std::string_view key = io::trimmed(text.substr(0, equals));
  if (constexpr std::string_view kSection = "geometry."; key.starts_with(kSection))
    key.remove_prefix(kSection.size());
  std::vector<double> numbers;
  for (std::string_view word : io::split(text.substr(std::min(equals + 1, text.size())), ':')) {
    word = io::trimmed(word);
    if (word.starts_with('+')) word.remove_prefix(1);
    double& number = numbers.emplace_back(NAN);
    if (std::from_chars(word.begin(), word.end(), number).ptr != word.end()) number = NAN;
  }
  if (numbers.size() != 3 || !std::isfinite(numbers[0] + numbers[1] + numbers[2])) {
    throw InputError(
        "--sweep takes geometry.KEY=FIRST:LAST:STEP, such as geometry.axis_column_px=170:180:0.5, not \"{}\"",
        text);
  }
  return over(key, numbers[0], numbers[1], numbers[2]);
}

Sweep Sweep::over(std::string_view key, double first, double last, double step) {
  step = std::copysign(step, last - first);
  const double steps = std::floor((last - first) / step + 1e-6);
  if (!(steps >= 1 && steps < kMostSteps)) {
    throw InputError("a sweep must have from 2 to {} slices, and {:g} to {:g} in steps of {:g} does not",
                     kMostSteps, first, last, std::abs(step));
  }
  return {std::string(key), first, step, std::lround(steps) + 1};
}

Sweep Sweep::around(const io::OpenScan& scan, std::string_view key) {
  constexpr Index kEachSide = 10;
  const double middle = given_number(scan, key);
  const auto digit = [](double size) { return math::pow(10, std::round(math::log10(std::abs(size)))); };
  double step = 0.5 * static_cast<double>(scan.settings.projections.bin);
  const bool is_feed = key == "feed_per_turn_mm";
  if (key.ends_with("_mm") && middle != 0) step = digit(middle / (is_feed ? 300 : 50));
  if (key == "central_row_px") step = std::ceil(static_cast<double>(scan.size.rows) / 100);
  if (key == "axis_tilt_deg") step = 0.2;
  if (key == "angle_step_deg") step = digit(middle / 300);
  const double lowest = key.ends_with("_mm") && !is_feed ? step : -HUGE_VAL;
  return {std::string(key), std::max((std::round(middle / step) - kEachSide) * step, lowest), step,
          2 * kEachSide + 1};
}

double Sweep::value(Index n) const {
  // Sums such as 0.1 + 0.2 come out as they would be typed.
  const double sum = first + static_cast<double>(n) * step;
  return std::abs(sum) < 1e-9 * std::abs(step) ? 0 : with_digits(sum, 12);
}

std::vector<const io::Key*> sweepable_keys(const io::GeometrySettings& geometry) {
  std::vector<const io::Key*> keys;
  for (const io::Key& key : io::all_keys()) {
    const bool of_cone = key.name.starts_with("source_to_");
    if (key.name == "direction" || key.name == "axis_fallback_px" || key.name == "beam" ||
        key.name == "detector" || (of_cone && geometry.is_parallel()) ||
        (key.name == "axis_to_detector_mm" && !geometry.is_parallel()) ||
        (key.name == "piercing_column_px" && !geometry.piercing_column_px))
      continue;
    const bool applies =
        ((key.form == io::Form::circle || key.form == io::Form::pitch) && !geometry.per_view()) ||
        (key.form == io::Form::angle_steps && geometry.angle_step_deg);
    if (applies || key.name == "detector_shift_px") keys.push_back(&key);
  }
  return keys;
}

io::Json swept_value(const io::OpenScan& scan, std::string_view key, double value) {
  io::Json given = given_value(scan, key);
  if (!given.is_array()) return value;
  if (key == "pixel_mm") given[1] = value * (given[1].get<double>() / given[0].get<double>());
  given[swept_part(scan, key)] = value;
  return given;
}

void run_sweep(const Sweep& sweep, const Resolved& resolved, Index slice, const Context& context,
               const std::function<void(SweptSlice)>& deliver) {
  // The scan itself has passed, and a trial's smaller step between views may leave its arc a little short.
  MethodOptions options = resolved.method->options();
  options.fdk.allow_short_arc = true;
  const std::shared_ptr<const Method> lenient = resolved.make_method(options);
  const Method& method = *lenient;
  const VolumeGrid& whole = resolved.grid;
  const ImageSize size{whole.size[0], whole.size[1]};
  VolumeGrid part = whole.slice(slice);
  part.masked = false;
  std::vector<VoxelRun> seen(size.rows);
  method.field_of_view(resolved.scan, whole).fill({slice, slice + 1}, seen);
  const float air = resolved.scan.outline().scale.air;
  const double own_step = (given_number(resolved.open, sweep.key) - sweep.first) / sweep.step;
  const Index nearest = std::lround(std::clamp(own_step, 0.0, static_cast<double>(sweep.count - 1)));

  const auto trial = [&](Index step) {
    try {
      Scan scan = scan_with(resolved, sweep.key, sweep.value(step));
      std::ignore = method.lay_out(scan, request_for(part), context.muted());
      return scan;
    } catch (const InputError& error) {
      throw InputError("at {:g} in the sweep: {}", sweep.value(step), error.what());
    }
  };
  trial(sweep.count - 1);  // A range that is too wide should fail at once.
  for (Index step = 0; step < sweep.count; ++step) {
    std::vector<float> voxels = reconstruct_part(
        trial(step), method, whole, part, step == nearest ? context.without_progress() : context.muted());
    const double sharp = sharpness(voxels, size, seen);
    for (Index j = 0; whole.masked && j < size.rows; ++j)
      seen[j].mask(std::span(voxels).subspan(j * size.columns, size.columns), air);
    deliver({step, std::move(voxels), sharp});
    context.progress(static_cast<double>(step + 1) / static_cast<double>(sweep.count));
  }
}

}  // namespace recon::app
