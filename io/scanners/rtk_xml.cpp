#include "io/scanners/rtk_xml.hpp"

#include <fmt/ranges.h>

#include "io/text/text_file.hpp"
#include "io/text/xml_file.hpp"
#include "recon/core/math.hpp"

namespace recon::io {
namespace {

constexpr Vec3 kAlongX{1, 0, 0};
constexpr Vec3 kAlongY{0, 1, 0};
constexpr Vec3 kAlongZ{0, 0, 1};

struct RtkView {
  double to_axis = 0;
  double to_detector = 0;
  double gantry_deg = 0;
  double out_of_plane_deg = 0;
  double in_plane_deg = 0;
  double source_x = 0;
  double source_y = 0;
  double offset_x = 0;
  double offset_y = 0;

  [[nodiscard]] Vec3 to_world(Vec3 v) const {
    v = rotated(v, kAlongZ, radians(in_plane_deg));
    return rotated(rotated(v, kAlongX, radians(out_of_plane_deg)), kAlongY, radians(gantry_deg));
  }

  [[nodiscard]] View frame() const {
    return {to_world({source_x, source_y, to_axis}), to_world({offset_x, offset_y, to_axis - to_detector}),
            to_world(kAlongX), to_world(kAlongY)};
  }

  static RtkView of(const View& frame) {
    const Vec3 u = frame.column_step;
    const Vec3 v = frame.row_step;
    const Vec3 w = cross(u, v);
    return {.to_axis = dot(frame.source, w),
            .to_detector = dot(frame.source - frame.center, w),
            .gantry_deg = degrees(math::atan2(w.x, w.z)),
            .out_of_plane_deg = degrees(math::atan2(-w.y, math::hypot(w.x, w.z))),
            .in_plane_deg = degrees(math::atan2(u.y, v.y)),
            .source_x = dot(frame.source, u),
            .source_y = dot(frame.source, v),
            .offset_x = dot(frame.center, u),
            .offset_y = dot(frame.center, v)};
  }

  /// The matrix takes a point in space to the detector's coordinates. RTK refuses a file in which it
  /// disagrees.
  [[nodiscard]] std::string matrix_text() const {
    const Vec3 w = to_world(kAlongZ);
    std::string text;
    const auto add_row = [&](Vec3 v, double last) {
      text += fmt::format("      {} {} {} {}\n", v.x, v.y, v.z, last);
    };
    for (const auto& [axis, source, offset] :
         {std::tuple{kAlongX, source_x, offset_x}, {kAlongY, source_y, offset_y}})
      add_row(-to_detector * to_world(axis) + (source - offset) * w,
              to_detector * source - (source - offset) * to_axis);
    add_row(w, -to_axis);
    return text;
  }
};

constexpr std::array<std::pair<std::string_view, double RtkView::*>, 9> kRtkTags{{
    {"SourceToIsocenterDistance", &RtkView::to_axis},
    {"SourceToDetectorDistance", &RtkView::to_detector},
    {"GantryAngle", &RtkView::gantry_deg},
    {"OutOfPlaneAngle", &RtkView::out_of_plane_deg},
    {"InPlaneAngle", &RtkView::in_plane_deg},
    {"SourceOffsetX", &RtkView::source_x},
    {"SourceOffsetY", &RtkView::source_y},
    {"ProjectionOffsetX", &RtkView::offset_x},
    {"ProjectionOffsetY", &RtkView::offset_y},
}};

/// A value holds until it is next given.
void take_tag(const XmlFile& xml, pugi::xml_node node, RtkView& view) {
  for (const auto& [tag, field] : kRtkTags) {
    if (is_named(node, tag)) view.*field = xml.number(node);
  }
  if (is_named(node, "Angle")) view.gantry_deg = xml.number(node);
  if (is_named(node, "RadiusCylindricalDetector") && xml.number(node) != 0) {
    throw InputError(
        "{} describes a curved detector, of radius {:g}, and recon reconstructs cone-beam scans from flat "
        "ones only. Resample the projections onto a plane first",
        xml.path().string(), xml.number(node));
  }
}

/// This is the inverse of place_pixels().
View frame_of(const View& view, const View& pixels) {
  const Vec3 a = pixels.column_step;
  const Vec3 b = pixels.row_step;
  const double scale = 1 / (a.x * b.y - a.y * b.x);
  const Vec3 u = scale * (b.y * view.column_step - a.y * view.row_step);
  const Vec3 v = scale * (a.x * view.row_step - b.x * view.column_step);
  constexpr double kTolerance = 1e-4;
  if (std::max({std::abs(norm(u) - 1), std::abs(norm(v) - 1), std::abs(dot(u, v))}) > kTolerance)
    throw InputError("RTK's XML cannot hold pixels that are skewed, or whose size changes from view to view");
  return {view.source, view.center - pixels.center.x * u - pixels.center.y * v, unit(u),
          unit(flattened(v, unit(u)))};
}

}  // namespace

std::vector<View> read_rtk_xml(const std::filesystem::path& path) {
  const XmlFile xml(path);
  if (!is_named(xml.root(), "RTKThreeDCircularGeometry"))
    throw InputError("{} is no geometry of RTK's: it lacks the tag RTKThreeDCircularGeometry", path.string());
  if (const double version = xml.attribute(xml.root(), "version").value_or(3); version != 2 && version != 3)
    throw InputError("{} has version {:g} of RTK's format, and recon reads 2 and 3", path.string(), version);
  std::vector<View> frames;
  RtkView view;
  for (const pugi::xml_node node : xml.root()) {
    take_tag(xml, node, view);
    if (!is_named(node, "Projection")) continue;
    for (const pugi::xml_node tag : node) take_tag(xml, tag, view);
    if (view.to_detector == 0)
      throw InputError(
          "{} has no SourceToDetectorDistance, which means a parallel beam. Describe that in a scan file, "
          "with geometry.beam",
          path.string());
    frames.push_back(view.frame());
  }
  return frames;
}

View rtk_pixels(const std::optional<VolumeGrid>& header,
                const std::optional<std::array<double, 2>>& pitch_mm) {
  const auto agrees = [&](int axis) {
    return !pitch_mm || std::abs(header->voxel_mm[axis] / (*pitch_mm)[axis] - 1) < 1e-6;
  };
  if (header && agrees(0) && agrees(1))
    return {{}, header->center_mm - header->middle(2) * header->step(2), header->step(0), header->step(1)};
  const auto [across, down] = pitch_mm.value_or(std::array{1.0, 1.0});
  return {{}, {}, across * kAlongX, down * kAlongY};
}

View place_pixels(const View& pixels, const View& frame) {
  const auto in_space = [&](Vec3 v) { return v.x * frame.column_step + v.y * frame.row_step; };
  return {frame.source, frame.center + in_space(pixels.center), in_space(pixels.column_step),
          in_space(pixels.row_step)};
}

std::string rtk_xml_text(const Geometry& stored, const Orbit& orbit,
                         const std::optional<VolumeGrid>& header) {
  const std::array pitch = mean_distances(stored, orbit).pixel_mm;
  const View pixels = rtk_pixels(header, pitch);
  const Vec3 first = Geometry{stored.size, {}}.pixel(pixels, 0, 0);
  std::string text = fmt::format(
      "<?xml version=\"1.0\"?>\n<!DOCTYPE RTKGEOMETRY>\n"
      "<!-- For the images as they are stored, with spacing {} and origin {} {} -->\n"
      "<RTKThreeDCircularGeometry version=\"3\">\n",
      fmt::join(pitch, " "), first.x, first.y);
  const auto to_rtk = [&](Vec3 v) {
    if (orbit.axis.y >= std::max(orbit.axis.x, orbit.axis.z)) return v;
    return orbit.axis.z >= orbit.axis.x ? Vec3{v.x, v.z, -v.y} : Vec3{-v.y, v.x, v.z};
  };
  for (const View& own : stored.views) {
    const View turned{to_rtk(own.source), to_rtk(own.center), to_rtk(own.column_step), to_rtk(own.row_step)};
    const RtkView view = RtkView::of(frame_of(turned, pixels));
    text += "  <Projection>\n";
    for (const auto& [tag, field] : kRtkTags)
      text += fmt::format("    <{0}>{1}</{0}>\n", tag, view.*field + 0.0);
    text += fmt::format("    <Matrix>\n{}    </Matrix>\n  </Projection>\n", view.matrix_text());
  }
  return text + "</RTKThreeDCircularGeometry>\n";
}

}  // namespace recon::io
