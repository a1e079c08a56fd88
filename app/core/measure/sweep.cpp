#include "app/core/measure/sweep.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"
#include "recon/calibration/sharpness.hpp"
#include "recon/pipeline/pipeline.hpp"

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
  const io::Json given = given_value(scan, key);
  const io::Json number = given.is_array() ? given[swept_part(scan, key)] : given;
  const double middle = number.is_number() ? number.get<double>() : 0;
  const auto digit = [](double size) { return std::pow(10, std::round(std::log10(std::abs(size)))); };
  double step = 0.5 * static_cast<double>(scan.settings.projections.bin);
  if (key.ends_with("_mm")) step = digit(middle / 50);
  if (key == "central_row_px") step = std::ceil(static_cast<double>(scan.size.rows) / 100);
  if (key == "axis_tilt_deg") step = 0.2;
  if (key == "angle_step_deg") step = digit(middle / 300);
  const double lowest = key.ends_with("_mm") ? step : -HUGE_VAL;
  return {std::string(key), std::max((std::round(middle / step) - kEachSide) * step, lowest), step,
          2 * kEachSide + 1};
}

double Sweep::value(Index n) const {
  // Sums such as 0.1 + 0.2 come out as they would be typed.
  const double sum = first + static_cast<double>(n) * step;
  return std::abs(sum) < 1e-9 * std::abs(step) ? 0 : std::stod(fmt::format("{:.12g}", sum));
}

std::vector<const io::Key*> sweepable_keys(const io::GeometrySettings& geometry) {
  std::vector<const io::Key*> keys;
  for (const io::Key& key : io::all_keys()) {
    if (key.name == "direction" || key.name == "axis_fallback_px" ||
        (key.name == "piercing_column_px" && !geometry.piercing_column_px))
      continue;
    const bool applies =
        ((key.way == io::Way::circle || key.way == io::Way::pitch) && !geometry.per_view()) ||
        (key.way == io::Way::angle_steps && geometry.angle_step_deg);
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

void run_sweep(const Sweep& sweep, const SweepWork& work, const std::stop_token& stop,
               const std::function<void(SweptSlice)>& deliver) {
  const VolumeGrid& whole = work.volume->grid;
  const ImageSize size{whole.size[0], whole.size[1]};
  const Range slices{work.slice, work.slice + 1};
  const Vec3 center = whole.part({Range{0, size.columns}, Range{0, size.rows}, slices}).center_mm;
  const VolumeRequest request{
      {{size.columns, size.rows, 1}}, whole.voxel_mm, {{center.x, center.y, center.z}}, false};
  std::vector<VoxelRun> kept(size.rows);
  work.volume->mask.fill(slices, kept);
  std::vector<VoxelRun> seen(size.rows);
  VolumeMask(whole, FieldOfView(work.scan->acquisition.geometry, work.volume->weights.open_edge()))
      .fill(slices, seen);

  const auto set_up = [&](Index step) {
    io::Json document{{"geometry", {{sweep.key, swept_value(*work.scan, sweep.key, sweep.value(step))}}}};
    try {
      io::OpenScan scan = *work.scan;
      io::ScanSettings settings = scan.settings;
      io::read_settings(document, settings);
      io::set_geometry(scan, settings.geometry);
      FdkSetup setup = set_up_fdk(scan.acquisition.geometry, scan.acquisition.orbit, request, settings.fdk);
      return std::pair(std::move(scan.acquisition), std::move(setup));
    } catch (const InputError& error) {
      throw InputError("at {:g} in the sweep: {}", sweep.value(step), error.what());
    }
  };
  set_up(sweep.count - 1);  // so that a range which is too wide fails at once
  for (Index step = 0; step < sweep.count; ++step) {
    const auto [scan, setup] = set_up(step);
    std::vector<float> voxels =
        reconstruct_in_memory(scan, *work.survey(scan), setup, *work.backend, work.budget, stop);
    const double sharp = sharpness(voxels, size, seen);
    const float air = scan.corrections.value_scale().air;
    for (Index j = 0; j < size.rows; ++j)
      kept[j].mask(std::span(voxels).subspan(j * size.columns, size.columns), air);
    deliver({step, std::move(voxels), sharp});
  }
}

}  // namespace recon::app
