#include "io/scanners/ctsimu_scene.hpp"

#include <nlohmann/json.hpp>

#include "io/images/image_file.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/text/tables/number_table.hpp"
#include "io/text/text_file.hpp"
#include "io/text/units.hpp"

namespace recon::io {
namespace {

/// The result is null if the member is absent.
const Json& member(const Json& object, const char* name) {
  static const Json none;
  return object.contains(name) ? object[name] : none;
}

double unit_of(const Json& parameter, double fallback) {
  const Json& unit = member(parameter, "unit");
  if (unit.is_null() || unit == "px") return fallback;
  const std::string name = unit.get<std::string>();
  const auto size = length_unit_mm(name) ? length_unit_mm(name) : angle_unit_deg(name);
  if (!size) throw InputError("\"{}\" is no unit of length or angle", name);
  return *size;
}

}  // namespace

struct CtsimuScene::Frame {
  Vec3 center;
  std::array<Vec3, 3> axes = VolumeGrid{}.axes;

  void turn(Vec3 axis, Vec3 pivot, double angle_deg) {
    center = pivot + rotated(center - pivot, axis, radians(angle_deg));
    for (Vec3& own : axes) own = rotated(own, axis, radians(angle_deg));
  }
  [[nodiscard]] Vec3 seen_from_inside(Vec3 v) const {
    return {dot(v, axes[0]), dot(v, axes[1]), dot(v, axes[2])};
  }
};

CtsimuScene::CtsimuScene(const Json& scenario, std::filesystem::path folder)
    : scenario_(&scenario), folder_(std::move(folder)) {
  const double count = value(scenario.at("acquisition").at("number_of_projections"));
  if (!(count >= 1 && count <= kMostPages)) throw InputError("number_of_projections is {:g}", count);
  count_ = std::lround(count);
}

bool CtsimuScene::is_known(const Json& item) {
  const bool known = member(item, "known_to_reconstruction") != false;
  has_unknown_deviations_ = has_unknown_deviations_ || !known;
  return known;
}

double CtsimuScene::drift(const Json& component, double unit, Index view) {
  const Json& listed = member(component, "value");
  std::vector<double> own;
  for (const Json& number : listed) own.push_back(number.get<double>());
  const std::vector<double>* values = &own;
  if (const Json& file = member(component, "file"); own.empty() && file.is_string()) {
    std::vector<double>& read = drift_files_[file.get<std::string>()];
    if (read.empty()) read = read_first_column(resolve_path(folder_, file.get<std::string>()));
    values = &read;
  }
  if (values->empty()) return 0;
  const Index last = std::ssize(*values) - 1;
  const double at = static_cast<double>(view * last) / static_cast<double>(std::max<Index>(count_ - 1, 1));
  const auto before = static_cast<Index>(at);
  return unit_of(component, unit) *
         std::lerp((*values)[before], (*values)[std::min(before + 1, last)], at - std::floor(at));
}

double CtsimuScene::value(const Json& parameter, Index view) {
  if (!parameter.is_object()) return parameter.is_null() ? 0 : parameter.get<double>();
  const double unit = unit_of(parameter, 1);
  double sum = member(parameter, "value").is_null() ? 0 : unit * parameter["value"].get<double>();
  for (const Json& component : member(parameter, "drifts")) {
    if (is_known(component)) sum += drift(component, unit, view);
  }
  return sum;
}

/// A vector is given by the name of an axis, or by its parts along x, y and z, or along the object's own u, v
/// and w.
Vec3 CtsimuScene::vector(const Json& parts, const Frame& local, Index view) {
  Vec3 sum;
  for (std::size_t n = 0; const char* name : {"x", "y", "z", "u", "v", "w"}) {
    const Vec3 axis = n < 3 ? Frame{}.axes[n] : local.axes[n - 3];
    sum = sum + (parts == name ? 1 : value(member(parts, name), view)) * axis;
    ++n;
  }
  return sum;
}

CtsimuScene::Frame CtsimuScene::placed(const Json& object, double turn_deg, Index view) {
  if (object.contains("deviation") && !object["deviation"].is_null())
    throw InputError(
        R"(it has the "deviation" of a format before 1.0, which is not read. Convert it to "deviations")");
  const Vec3 u = unit(vector(object.at("vector_u"), {}, view));
  const Vec3 w = unit(vector(object.at("vector_w"), {}, view));
  if (!(std::abs(dot(u, w)) < 1e-3)) throw InputError("a vector_u and its vector_w are not at right angles");
  Frame frame{vector(object.at(object.contains("centre") ? "centre" : "center"), {}, view),
              {u, cross(w, u), w}};
  frame.turn(w, frame.center, turn_deg);
  for (const Json& deviation : member(object, "deviations")) {
    if (!is_known(deviation)) continue;
    const Vec3 axis = unit(vector(deviation.at("axis"), frame, view));
    const double amount = value(deviation.at("amount"), view);
    const Json& pivot = member(deviation, "pivot");
    if (deviation.at("type") == "translation") {
      frame.center = frame.center + amount * axis;
    } else {
      frame.turn(axis, vector(pivot, frame, view) + (pivot.contains("x") ? Vec3{} : frame.center), amount);
    }
  }
  return frame;
}

std::vector<ViewNumbers> CtsimuScene::views() {
  const Json& geometry = scenario_->at("geometry");
  const Json& acquisition = scenario_->at("acquisition");
  const Json& pitch = scenario_->at("detector").at("pixel_pitch");
  const auto binned = [&](const char* axis, Index view) {
    return value(pitch.at(axis), view) *
           std::max(value(member(member(acquisition, "pixel_binning"), axis)), 1.0);
  };
  const double start = value(acquisition.at("start_angle"));
  const Index steps =
      std::max<Index>(count_ - (member(acquisition, "include_final_angle") == true ? 1 : 0), 1);
  const double step = (value(acquisition.at("stop_angle")) - start) / static_cast<double>(steps);
  const Json& direction = member(acquisition, "direction");
  const std::string turns = direction.is_null() ? "ccw" : lower_case(direction.get<std::string>());
  if (turns != "cw" && turns != "ccw")
    throw InputError("its direction is \"{}\", and neither CW nor CCW", turns);
  const double sign = turns == "cw" ? -1 : 1;
  std::vector<ViewNumbers> rows;
  for (Index n = 0; n < count_; ++n) {
    const Frame stage = placed(geometry.at("stage"), sign * (start + static_cast<double>(n) * step), n);
    const Frame detector = placed(geometry.at("detector"), 0, n);
    rows.push_back(
        numbers_of({stage.seen_from_inside(placed(geometry.at("source"), 0, n).center - stage.center),
                    stage.seen_from_inside(detector.center - stage.center),
                    stage.seen_from_inside(binned("u", n) * detector.axes[0]),
                    stage.seen_from_inside(binned("v", n) * detector.axes[1])}));
  }
  return rows;
}

}  // namespace recon::io
