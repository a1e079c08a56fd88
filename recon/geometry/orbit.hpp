#pragma once

#include <array>
#include <span>

#include "recon/geometry/geometry.hpp"

namespace recon {

/// The orbit is the circle that the source follows.
struct Orbit {
  Vec3 center;
  Vec3 axis{0, 0, 1};  ///< It has unit length, and its largest component is positive.
  double radius_mm = 0;
};

Orbit orbit_of(const CircularScan& scan);

/// Returns the circle nearest to the points. Throws InputError if they are fewer than three or in line.
Orbit fit_orbit(std::span<const Vec3> sources);
/// For a helix, this returns the circle half-way along it.
Orbit fit_orbit(const Geometry& geometry);

/// Returns the directions of a volume's x, y and z. They are the frame's if the axis lies within
/// `tolerance_deg` of its z. Otherwise they are turned onto the axis by the shortest way.
std::array<Vec3, 3> volume_axes(const Orbit& orbit, double tolerance_deg);

/// Returns the angle of the source in each view, in radians from -pi to pi.
std::vector<double> source_angles(const Geometry& geometry, const Orbit& orbit);

/// Returns the turn and mirror after which the images' columns run along the axis, as seen from the source.
Orientation upright_turn(const Geometry& geometry, const Orbit& orbit);

/// Takes the movement along the axis out of the views, and returns its extent.
double level_out(Geometry& geometry, Orbit& orbit);

/// A beam that leans further is that of laminography.
inline constexpr double kLeastLaminographyLean = radians(20);

/// Gives the mean angle by which the beam rises out of the plane of the orbit.
double mean_lean_rad(const Geometry& geometry, const Orbit& orbit);

/// Gives the magnification where the middle of the beam passes the axis, however far the beam leans.
double level_magnification(const Geometry& geometry, const Orbit& orbit);

/// Gives the column and the row whose ray passes the axis as this pixel's does, but on the other side.
std::array<double, 2> mirrored_in_axis(const Geometry& geometry, const Orbit& orbit, const View& view,
                                       double column, double row);

/// Gives the column at which the axis crosses a row of a view.
double axis_column(const Geometry& geometry, const Orbit& orbit, Index view, double row);

/// These are means over all views.
struct ScanDistances {
  double source_to_axis_mm = 0;
  double source_to_detector_mm = 0;
  std::array<double, 2> pixel_mm{};
};

ScanDistances mean_distances(const Geometry& geometry, const Orbit& orbit);

}  // namespace recon
