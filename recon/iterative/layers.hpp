#pragma once

#include <optional>

#include "recon/iterative/section.hpp"
#include "recon/iterative/setup.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

/// The layers model a sample that is wider than the field of view, at a few heights along the axis.
struct Layers {
  struct Layer {
    Vec3 center;                     ///< This lies on the axis.
    std::optional<Section> section;  ///< It is empty if no shadow is cut off at this height.
  };

  std::vector<Layer> all;  ///< They are evenly spaced.
  std::array<Vec3, 3> axes{};
  double field_radius_mm = 0;

  /// Returns the line that the ray to a pixel follows through a layer's section.
  [[nodiscard]] LevelLine line(const Layer& layer, const Geometry& geometry, const View& view, double column,
                               double row) const;
  /// Returns the greatest radius of any outline, in those of the field.
  [[nodiscard]] double reach() const;
};

/// Fits the layers to these rows of a few of these views, which must be in order. The scan must be
/// flat-fielded.
Layers fit_layers(const Scan& scan, const IterativeSetup& setup, std::span<const Index> views, Range rows,
                  const Context& context);

}  // namespace recon
