#pragma once

#include <optional>
#include <string>

#include "app/core/viewing/turn.hpp"

namespace recon::app {

/// A marking is a shape that a user has drawn on a slice, to measure the volume there.
struct Marking {
  enum class Kind : std::uint8_t { ruler, angle, profile, circle, box, sphere };
  static constexpr std::array kKindNames{"Ruler", "Angle", "Profile", "Circle", "Box", "Sphere"};

  Kind kind = Kind::ruler;
  std::string name;
  /// These are in millimetres: a line's ends, an angle's ends with its vertex between them, a box's opposite
  /// corners, or a centre and a point of the rim.
  std::vector<Vec3> points;
  TurnDeg turn_deg{};  ///< It was drawn on the volume turned by this, and on this one of kPlanes.
  int plane = 0;
  double depth_mm = 0;  ///< A circle or a box reaches half of this to each side of its slice.
  std::optional<double>
      threshold;  ///< A region's voxels from this value on are material, and the others pores.

  [[nodiscard]] const char* kind_name() const { return kKindNames[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] bool is_region() const { return kind >= Kind::circle; }
  [[nodiscard]] bool is_round() const { return kind == Kind::circle || kind == Kind::sphere; }
  [[nodiscard]] bool has_depth() const { return kind == Kind::circle || kind == Kind::box; }
  [[nodiscard]] Vec3 center() const;

  bool operator==(const Marking&) const = default;
};

/// This is the solid of a circle, a box or a sphere.
class MarkedRegion {
 public:
  MarkedRegion(const Marking& marking, const VolumeGrid& volume);

  /// These are along the slice's two axes, and through it.
  [[nodiscard]] const std::array<double, 3>& half_sizes_mm() const { return half_mm_; }
  [[nodiscard]] bool contains(Vec3 point) const;
  /// Returns indices that take in all of the grid's voxels within the region. They may be empty.
  [[nodiscard]] std::array<Range, 3> bounds_in(const VolumeGrid& grid) const;
  /// Returns the corners of its section with the plane through `point` that two unit vectors span.
  [[nodiscard]] std::vector<Vec3> section(Vec3 point, Vec3 across, Vec3 up) const;

 private:
  Marking::Kind kind_;
  Vec3 center_;
  std::array<Vec3, 3> axes_;
  std::array<double, 3> half_mm_{};
};

}  // namespace recon::app
