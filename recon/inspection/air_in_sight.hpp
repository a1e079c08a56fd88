#pragma once

// Air is the brightest part of a view, and is level. But the brightest part of a sample that fills the
// detector is no air, and must not be taken for the open beam.

#include "recon/inspection/sample.hpp"

namespace recon {

struct AirInSight {
  std::vector<float> plateaus;  ///< Each sampled view whose brightest part is level gives its transmission.
  std::vector<Index> plateau_views;  ///< These are those views' places in the scan.
  Index views = 0;                   ///< This many were sampled.
  float unevenness = 0;              ///< The plateau varies by this share from place to place, noise aside.
  bool round_a_sample = false;       ///< In nearly all views, a sample stands out against the plateau.
  bool is_open_beam = false;         ///< The plateau is certainly not the shadow of something wide and thin.
};

AirInSight look_for_air(const Thumbnails& small);

}  // namespace recon
