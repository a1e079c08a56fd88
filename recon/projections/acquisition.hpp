#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "recon/geometry/orbit.hpp"
#include "recon/projections/source.hpp"

namespace recon {

enum class Values : std::uint8_t { intensity, line_integral };

/// An acquisition is all that was measured, and is the engine's input. Every image has the geometry's size.
struct Acquisition {
  Geometry geometry;
  Orbit orbit;
  std::shared_ptr<const ProjectionSource> projections;
  Values values = Values::intensity;
  std::shared_ptr<const ProjectionSource> flats;       ///< This and the next three are optional.
  std::shared_ptr<const ProjectionSource> late_flats;  ///< These follow the scan, and `flats` precede it.
  std::shared_ptr<const ProjectionSource> darks;
  std::shared_ptr<const ProjectionSource> bad_pixels;  ///< Any value but 0 marks a bad pixel.
  std::optional<double> white_level;  ///< This raw value of the open beam is used when there is no flat.
  std::vector<double> exposure;       ///< Each view has one, relative to the flat, unless this is empty.
  std::vector<double> moments;  ///< With late flats, each view has one: 0 at the start and 1 at the end.
  /// If the projections are one compressed stream, this opens another reader of them.
  std::function<std::shared_ptr<const ProjectionSource>()> reopen;

  [[nodiscard]] auto sources() { return std::array{&projections, &flats, &late_flats, &darks, &bad_pixels}; }

  /// Turns images and geometry alike.
  void reorient(Orientation orientation);
  /// Turns them until the axis runs up the columns, as the reconstruction needs.
  /// Returns the turn.
  Orientation stand_upright();

  /// Returns whether any projections, flats or darks are tagged as negatives.
  [[nodiscard]] bool has_negatives() const;
  /// Inverts those. If none is tagged, all images of whole numbers count as negatives of 16 bits.
  void invert_negatives();

  /// Averages blocks of pixels, and drops the columns and rows left over at the right and the bottom.
  void bin(ImageSize block);
  /// Keeps the views with these indices.
  void keep_views(const std::vector<Index>& views);
};

}  // namespace recon
