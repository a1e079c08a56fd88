#pragma once

#include "recon/artefacts/scout.hpp"

namespace recon {

/// A part that is so many times as dense as the rest counts as metal.
inline constexpr float kLeastMetalRatio = 5;

/// Gives 0 up to `from`, 1 from `to` on, and a straight line between.
inline float ramp(float value, float from, float to) {
  return std::clamp((value - from) / (to - from), 0.0F, 1.0F);
}

/// These are the grey values of a sample's one or two main materials.
struct Materials {
  float light = 0;  ///< This is 0 if the sample has no thick part.
  float dense = 0;  ///< This is 0 if it has one material.

  /// Gives the level of air or of a material for a value near it, and stretches what lies between to meet
  /// that. Values far above the densest stay as they are.
  [[nodiscard]] float snapped(float value) const;
  /// Gives how much of a value belongs to the dense material, above the light one's level.
  [[nodiscard]] float dense_excess(float value) const;
};

/// `smooth` must come from Scout::smooth(). Cupping and haze make no material, since they have no edge.
Materials find_materials(const Scout& scout, const Voxels& smooth);

}  // namespace recon
