#pragma once

#include <functional>
#include <memory>

#include "recon/analytic/ray_weights.hpp"
#include "recon/geometry/volume_request.hpp"
#include "recon/projectors/filtered/kappa_window.hpp"
#include "recon/projectors/filtered/upright.hpp"

namespace recon {

/// This is what sets the filtered back-projection of one kind of path apart from the others.
struct PathSetup {
  std::string kind;
  FieldOfView field;
  std::optional<FieldOfView::Cylinder> default_field;
  std::function<double(Index view, double fan_angle)> ray_weight;  ///< This is as in FbpSpec.
  std::shared_ptr<const RayWeights> circle = nullptr;  ///< Only a circle's weights vary within a view.
  double lean = 0;                                     ///< Only laminography has one.

  /// A helix has this. It throws InputError if the feed is too fast for the grid, and turns the cameras into
  /// those of its window.
  std::function<KappaWindow(const UprightDetector& upright, const VolumeGrid& grid,
                            std::vector<Camera>& cameras)>
      make_window = nullptr;
};

// Each of these throws InputError if the scan lacks what its method needs.

/// This is the method of Feldkamp, Davis and Kress.
PathSetup set_up_circle(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc,
                        Warnings& warnings);
/// This is the same with a leaning beam. No ray then has an opposite.
PathSetup set_up_laminography(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc,
                              Warnings& warnings);
/// This is Katsevich's method.
PathSetup set_up_helix(const Geometry& geometry, const Orbit& orbit, Warnings& warnings);

}  // namespace recon
