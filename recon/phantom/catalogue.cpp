#include "recon/phantom/catalogue.hpp"

#include "recon/core/math.hpp"

namespace recon {
namespace {

constexpr Vec3 kUp{0, 0, 1};

Vec3 toward(double angle_deg) { return {math::cos(radians(angle_deg)), math::sin(radians(angle_deg)), 0}; }

Solid disc(Vec3 center, double radius, double half_height, double attenuation) {
  return {Shape::cylinder, center, {Vec3{radius, 0, 0}, Vec3{0, radius, 0}, half_height * kUp}, attenuation};
}

/// Places a solid at `distance` from the axis. `half` is measured outwards, round the axis and along it.
Solid radial(Shape shape, double angle_deg, double distance, Vec3 half, double attenuation) {
  const Vec3 out = toward(angle_deg);
  return {shape, distance * out, {half.x * out, half.y * cross(kUp, out), half.z * kUp}, attenuation};
}

/// Leans solids of unit size about x, and scales them.
Phantom placed(std::vector<Solid> solids, double radius_mm, double lean_deg) {
  const double c = math::cos(radians(lean_deg));
  const double s = math::sin(radians(lean_deg));
  const auto place = [&](Vec3 v) { return radius_mm * Vec3{v.x, c * v.y - s * v.z, s * v.y + c * v.z}; };
  for (Solid& solid : solids) {
    solid.center = place(solid.center);
    for (Vec3& axis : solid.half_axes) axis = place(axis);
    // Denser materials have heavier atoms: this gives a fifth for the plastic, and nearly all for steel.
    solid.photoelectric = 1 / (1 + 2.6 / (solid.attenuation * solid.attenuation + 1e-9));
    solid.attenuation /= radius_mm;
  }
  return Phantom(solids);
}

/// This is a plastic rod with three dense parts. Between two of them lies a pore, a crack begins at the
/// third, and a ball in the middle is a little lighter than the plastic.
Phantom rod_with_parts(double radius_mm, double part_radius, double attenuation) {
  std::vector<Solid> solids{disc({}, 0.9, 4, 0.8), Solid::ball({}, 0.11, 0.72),
                            Solid::ball(0.27 * toward(150), 0.045, 0),
                            radial(Shape::box, 330, 0.62 + part_radius, {0.12, 0.011, 0.15}, 0)};
  for (const double angle_deg : {90, 210, 330})
    solids.push_back(disc(0.5 * toward(angle_deg), part_radius, 0.25, attenuation));
  return placed(std::move(solids), radius_mm, 0);
}

}  // namespace

Phantom pins_phantom(double radius_mm) { return rod_with_parts(radius_mm, 0.06, 30); }

Phantom inserts_phantom(double radius_mm) { return rod_with_parts(radius_mm, 0.18, 2.6); }

Phantom discs_phantom(double radius_mm) {
  std::vector<Solid> solids;
  for (int number = -3; number <= 3; ++number) solids.push_back(disc(0.22 * number * kUp, 0.7, 0.065, 0.8));
  solids.push_back(Solid::ball({0.3, 0, 0.44}, 0.04, 0));
  solids.push_back({Shape::box, {-0.3, 0, 0.44}, {Vec3{0.011, 0, 0}, Vec3{0, 0.15, 0}, 0.07 * kUp}, 0});
  return placed(std::move(solids), radius_mm, 0);
}

Phantom bearing_phantom(double radius_mm) {
  constexpr double kCasting = 0.7;
  constexpr double kSteel = 1.5;
  constexpr double kCage = 0.3;
  constexpr int kTeeth = 18;
  constexpr int kBalls = 9;

  std::vector<Solid> solids{disc({}, 0.83, 0.2, kCasting)};
  for (int tooth = 0; tooth < kTeeth; ++tooth) {
    solids.push_back(radial(Shape::cylinder, tooth * 360.0 / kTeeth, 0.8, {0.17, 0.075, 0.2}, kCasting));
  }
  solids.push_back(disc({}, 0.6, 0.17, kSteel));
  solids.push_back(disc({}, 0.53, 0.21, 0));
  for (const double side : {-1, 1}) solids.push_back(disc(side * 0.2 * kUp, 0.6, 0.03, 0));
  solids.push_back(disc({}, 0.46, 0.04, kCage));
  solids.push_back(disc({}, 0.36, 0.05, 0));
  solids.push_back(disc({}, 0.29, 0.26, kSteel));
  solids.push_back(disc({}, 0.17, 0.27, 0));
  solids.push_back(radial(Shape::box, 60, 0.17, {0.06, 0.05, 0.27}, 0));
  for (int ball = 0; ball < kBalls; ++ball) {
    solids.push_back(Solid::ball(0.41 * toward(ball * 360.0 / kBalls), 0.11, kSteel));
  }
  solids.push_back(Solid::ball(0.41 * toward(0), 0.05, 0));

  solids.push_back(radial(Shape::box, 181, 0.84, {0.012, 0.06, 0.21}, 0));
  solids.push_back(Solid::ball(0.71 * toward(168), 0.045, 0));
  solids.push_back(Solid::ball(0.74 * toward(157) + 0.05 * kUp, 0.03, 0));
  solids.push_back(Solid::ball(0.69 * toward(150) - 0.08 * kUp, 0.025, 0));
  solids.push_back(Solid::ball(0.72 * toward(285) + 0.1 * kUp, 0.04, 0));
  solids.push_back(Solid::ball(0.73 * toward(10), 0.03, 2 * kSteel));
  return placed(std::move(solids), radius_mm, 6);
}

Phantom balls_phantom(double radius_mm) {
  return placed({Solid::ball({0.02, -0.03, 0.01}, 0.95, 0.8), Solid::ball({0.45, 0.15, 0.2}, 0.2, 1.6),
                 Solid::ball({-0.2, 0.5, -0.05}, 0.17, 0.2), Solid::ball({-0.35, -0.35, 0.35}, 0.14, 2),
                 Solid::ball({0.2, -0.45, -0.3}, 0.15, 1.2), Solid::ball({-0.05, -0.05, 0}, 0.08, 0)},
                radius_mm, 0);
}

Phantom rod_phantom(double radius_mm) {
  constexpr int kBallsEachWay = 16;
  std::vector<Solid> solids{disc({}, 0.95, 4, 0.8)};
  for (int ball = -kBallsEachWay; ball <= kBallsEachWay; ++ball) {
    // Towards the ends of a cone beam's field of view, only what is near the axis is seen.
    const double distance = std::max(0.7 - 0.055 * std::abs(ball), 0.05);
    solids.push_back(
        Solid::ball(distance * toward(100 * ball) + 0.09 * ball * kUp, 0.07, ball % 2 == 0 ? 1.6 : 0.2));
  }
  return placed(std::move(solids), radius_mm, 0);
}

}  // namespace recon
