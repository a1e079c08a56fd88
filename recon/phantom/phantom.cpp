#include "recon/phantom/phantom.hpp"

#include <limits>
#include <ranges>

namespace recon {
namespace {

/// A chord is the stretch of a ray inside a solid, in units of the ray's direction vector.
struct Chord {
  double enter = 0;
  double leave = std::numeric_limits<double>::infinity();
  const Solid* solid = nullptr;

  /// Keeps the part where |start + t direction| <= 1.
  void clip(Vec3 start, Vec3 direction) {
    const double speed_squared = dot(direction, direction);
    const double nearest = speed_squared > 0 ? -dot(start, direction) / speed_squared : 0;
    const Vec3 miss = start + nearest * direction;
    const double room = 1 - dot(miss, miss);
    if (room <= 0) {
      leave = 0;
    } else if (speed_squared > 0) {
      const double half = std::sqrt(room / speed_squared);
      enter = std::max(enter, nearest - half);
      leave = std::min(leave, nearest + half);
    }
  }
};

/// Tells at little cost that a ray from the source misses the sphere round a solid.
struct Sight {
  Vec3 to_center;
  double tangent_squared;

  /// The tangent is made shorter than any rounding could make it longer.
  Sight(Vec3 offset, double reach)
      : to_center(offset), tangent_squared((1 - 1e-12) * dot(offset, offset) - reach * reach) {}

  [[nodiscard]] bool is_missed_by(Vec3 ray) const {
    const double along = dot(to_center, ray);
    return along * along < tangent_squared * dot(ray, ray);
  }
};

/// Each shape is where some projections of the point all lie within distance 1 of the origin.
template <class Visit>
void for_each_bound(Shape shape, Visit visit) {
  if (shape == Shape::ellipsoid) {
    visit([](Vec3 v) { return v; });
    return;
  }
  visit([](Vec3 v) { return Vec3{0, 0, v.z}; });
  if (shape == Shape::cylinder) {
    visit([](Vec3 v) { return Vec3{v.x, v.y, 0}; });
    return;
  }
  visit([](Vec3 v) { return Vec3{v.x, 0, 0}; });
  visit([](Vec3 v) { return Vec3{0, v.y, 0}; });
}

/// Gives the line integral, and its photoelectric part. Each stretch between two surfaces belongs to the last
/// chord that covers it.
std::array<double, 2> integrate(const std::vector<Chord>& chords, std::vector<double>& surfaces) {
  std::array<double, 2> sums{};
  const auto add = [&](const Chord& chord, double length) {
    sums[0] += chord.solid->attenuation * length;
    sums[1] += chord.solid->attenuation * length * chord.solid->photoelectric;
  };
  if (chords.size() == 1) {
    add(chords[0], chords[0].leave - chords[0].enter);
    return sums;
  }
  surfaces.clear();
  for (const Chord& chord : chords) surfaces.insert(surfaces.end(), {chord.enter, chord.leave});
  std::ranges::sort(surfaces);
  for (std::size_t n = 1; n < surfaces.size(); ++n) {
    const auto top = std::ranges::find_if(chords.rbegin(), chords.rend(), [&](const Chord& chord) {
      return chord.enter <= surfaces[n - 1] && surfaces[n] <= chord.leave;
    });
    if (top != chords.rend()) add(*top, surfaces[n] - surfaces[n - 1]);
  }
  return sums;
}

/// Gives the share of a tube's beam that passes. The integrals are those at the beam's middle energy.
double transmission(double integral, double photoelectric) {
  struct Band {
    double energy;  // This is counted in units of the middle one.
    double share;
  };
  constexpr std::array<Band, 5> kBands{{{0.6, 0.15}, {0.8, 0.22}, {1, 0.26}, {1.3, 0.23}, {1.7, 0.14}}};
  double passed = 0;
  for (const auto [energy, share] : kBands) {
    passed += share * math::exp(-(integral - photoelectric) / std::sqrt(std::sqrt(energy)) -
                                photoelectric / math::pow(energy, 3));
  }
  return passed;
}

}  // namespace

Phantom::Phantom(const std::vector<Solid>& solids) {
  for (const Solid& solid : solids) {
    Part part{solid, {}, norm(solid.half_axes[0] + solid.half_axes[1] + solid.half_axes[2])};
    std::ranges::transform(solid.half_axes, part.to_unit.begin(),
                           [](Vec3 axis) { return 1 / dot(axis, axis) * axis; });
    parts_.push_back(part);
  }
}

std::vector<Solid> Phantom::solids() const {
  std::vector<Solid> solids(parts_.size());
  std::ranges::transform(parts_, solids.begin(), &Part::solid);
  return solids;
}

double Phantom::attenuation_at(Vec3 point) const {
  for (const Part& part : std::views::reverse(parts_)) {
    const Vec3 local = part.local(point - part.solid.center);
    bool inside = true;
    for_each_bound(part.solid.shape, [&](auto keep) { inside = inside && norm(keep(local)) <= 1; });
    if (inside) return part.solid.attenuation;
  }
  return 0;
}

std::vector<float> Phantom::sample(const VolumeGrid& grid) const {
  std::vector<float> voxels(grid.voxels());
  for (Index n = 0; n < grid.voxels(); ++n) {
    const Vec3 at = grid.position(n % grid.size[0], n / grid.size[0] % grid.size[1], n / grid.slice_voxels());
    voxels[n] = static_cast<float>(attenuation_at(at));
  }
  return voxels;
}

void Phantom::project_row(const Geometry& geometry, Index view, Index row, int rays, std::span<float> out,
                          bool spectrum) const {
  const View& at = geometry.views[view];
  const auto offset = [&](int n) { return (n + 0.5) / rays - 0.5; };
  std::vector<std::pair<const Part*, Sight>> near;
  std::vector<Chord> chords;
  std::vector<double> surfaces;
  const auto find_chords = [&](Vec3 ray) {
    chords.clear();
    for (const auto& [part, sight] : near) {
      if (sight.is_missed_by(ray)) continue;
      const Vec3 start = part->local(at.source - part->solid.center);
      const Vec3 direction = part->local(ray);
      Chord chord{.solid = &part->solid};
      for_each_bound(part->solid.shape, [&](auto keep) { chord.clip(keep(start), keep(direction)); });
      if (chord.enter < chord.leave) chords.push_back(chord);
    }
  };
  std::ranges::fill(out, 0.0F);
  for (int down = 0; down < rays; ++down) {
    const Vec3 first_ray = geometry.pixel(at, 0, static_cast<double>(row) + offset(down)) - at.source;
    const Vec3 fan_normal = unit(cross(first_ray, at.column_step));
    near.clear();
    for (const Part& part : parts_) {
      if (geometry.is_curved() || std::abs(dot(part.solid.center - at.source, fan_normal)) < part.reach)
        near.emplace_back(&part, Sight(part.solid.center - at.source, part.reach));
    }
    for (Index n = 0; n < std::ssize(out) * rays; ++n) {
      const double column = offset(static_cast<int>(n));
      const Vec3 ray = geometry.is_curved()
                           ? geometry.ray(at, column, static_cast<double>(row) + offset(down)).direction
                           : first_ray + column * at.column_step;
      find_chords(ray);
      const auto [all, photoelectric] = integrate(chords, surfaces);
      const double value =
          spectrum ? transmission(all * norm(ray), photoelectric * norm(ray)) : all * norm(ray);
      out[n / rays] += static_cast<float>(value / (rays * rays));
    }
  }
  if (spectrum)
    std::ranges::transform(out, out.begin(), [](float passed) { return -math::log(passed + 1e-30F); });
}

}  // namespace recon
