#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "recon/geometry/geometry.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon {

enum class Shape : std::uint8_t { ellipsoid, cylinder, box };

/// A solid is a unit ball, cylinder (along its third axis) or cube, stretched and placed.
struct Solid {
  Shape shape = Shape::ellipsoid;
  Vec3 center;
  std::array<Vec3, 3> half_axes;  ///< They are at right angles to one another.
  double attenuation = 0;         ///< It is in 1/mm.
  /// This share of it is photoelectric, and falls steeply with the energy. Only a spectrum shows that.
  double photoelectric = 0;

  static Solid ball(Vec3 center, double radius, double attenuation) {
    return {
        Shape::ellipsoid, center, {Vec3{radius, 0, 0}, Vec3{0, radius, 0}, Vec3{0, 0, radius}}, attenuation};
  }
};

/// A phantom's projections are known exactly. Where its solids overlap, the later one replaces the earlier.
class Phantom {
 public:
  explicit Phantom(const std::vector<Solid>& solids);

  [[nodiscard]] std::vector<Solid> solids() const;
  [[nodiscard]] double attenuation_at(Vec3 point) const;

  /// Returns the attenuation at the centre of each voxel.
  [[nodiscard]] std::vector<float> sample(const VolumeGrid& grid) const;

  /// Computes one detector row's line integrals, each the mean of `rays` x `rays` rays through its pixel.
  /// With a tube's spectrum, the beam hardens, and it is the rays' transmissions that are averaged.
  void project_row(const Geometry& geometry, Index view, Index row, int rays, std::span<float> out,
                   bool spectrum = false) const;

 private:
  struct Part {
    Solid solid;
    std::array<Vec3, 3> to_unit;
    double reach = 0;  // No point of the solid is farther from its centre.

    [[nodiscard]] Vec3 local(Vec3 offset) const {
      return {dot(to_unit[0], offset), dot(to_unit[1], offset), dot(to_unit[2], offset)};
    }
  };

  std::vector<Part> parts_;
};

}  // namespace recon
