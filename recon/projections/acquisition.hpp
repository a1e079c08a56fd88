#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "recon/geometry/orbit.hpp"
#include "recon/projections/source.hpp"

namespace recon {

enum class Values : std::uint8_t { intensity, line_integral };

/// All that was measured: the engine's input. Every image has the geometry's size.
struct Acquisition {
  Geometry geometry;
  Orbit orbit;
  std::shared_ptr<const ProjectionSource> projections;
  Values values = Values::intensity;
  std::shared_ptr<const ProjectionSource> flats;       ///< these four are optional
  std::shared_ptr<const ProjectionSource> late_flats;  ///< taken after the scan, if `flats` were before it
  std::shared_ptr<const ProjectionSource> darks;
  std::shared_ptr<const ProjectionSource> bad_pixels;  ///< any value but 0 marks one
  std::optional<double> white_level;  ///< the raw value of the open beam; used when there is no flat
  std::vector<double> exposure;       ///< one a view, relative to the flat; or none
  std::vector<double> moments;        ///< with late flats, one a view: 0 at the start and 1 at the end
  /// If the projections are one compressed stream, this opens another reader of them.
  std::function<std::shared_ptr<const ProjectionSource>()> reopen;

  [[nodiscard]] auto sources() { return std::array{&projections, &flats, &late_flats, &darks, &bad_pixels}; }

  /// Turns images and geometry alike until the axis runs up the columns, as the reconstruction needs.
  /// Returns the turn.
  Orientation stand_upright();

  /// Whether any projections, flats or darks are tagged as negatives.
  [[nodiscard]] bool has_negatives() const;
  void invert_negatives();

  /// Averages blocks of pixels, and drops the columns and rows left over at the right and the bottom.
  void bin(ImageSize block);
  /// Keeps the views with these indices.
  void keep_views(const std::vector<Index>& views);
};

}  // namespace recon
