#pragma once

#include <array>
#include <span>
#include <vector>

#include "recon/core/vec3.hpp"
#include "recon/geometry/orientation.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon {

/// A view places source and detector for one projection, in millimetres. docs/frame.md has the drawing.
struct View {
  Vec3 source;
  Vec3 center;       ///< This is the detector's centre.
  Vec3 column_step;  ///< This leads from a pixel to the one in the next column.
  Vec3 row_step;

  /// Adds to the pixel coordinates at which every point appears.
  void shift_image(double columns, double rows) { center = center - columns * column_step - rows * row_step; }
  /// Gives the distances between columns and between rows.
  [[nodiscard]] std::array<double, 2> pixel_mm() const { return {norm(column_step), norm(row_step)}; }
};

/// A ray starts at the source, and `origin + direction` lies on the detector.
struct Ray {
  Vec3 origin;
  Vec3 direction;
};

/// A parallel beam is held as a cone whose source is so far away that no float can tell the two apart.
enum class Beam : std::uint8_t { cone, parallel };
/// A curved detector is part of a cylinder along z, about the source. Its views describe it unrolled, in the
/// plane that touches it, so that shifting, cropping and binning are as for a flat one.
enum class DetectorShape : std::uint8_t { flat, curved };

struct Geometry {
  ImageSize size;
  std::vector<View> views;
  Beam beam = Beam::cone;
  DetectorShape shape = DetectorShape::flat;

  [[nodiscard]] Index view_count() const { return std::ssize(views); }
  [[nodiscard]] bool is_curved() const { return shape == DetectorShape::curved; }

  /// Returns the point of the detector's plane at these pixel coordinates. Pixel centres lie at integers.
  [[nodiscard]] Vec3 pixel(const View& view, double column, double row) const {
    return view.center + (column - static_cast<double>(size.columns - 1) / 2) * view.column_step +
           (row - static_cast<double>(size.rows - 1) / 2) * view.row_step;
  }

  /// Returns the column and the row at which the ray through a point meets that plane.
  [[nodiscard]] std::array<double, 2> locate(const View& view, Vec3 point) const;

  /// Returns the outer corners in that plane: top left, top right, bottom right, bottom left.
  [[nodiscard]] std::array<Vec3, 4> corners(const View& view) const;
  /// Returns the corners of the flat detector that has the same fan.
  [[nodiscard]] std::array<Vec3, 4> outline(const View& view) const;
  /// Gives the rays to those corners, in their order.
  [[nodiscard]] std::array<Ray, 4> corner_rays(const View& view) const;

  /// This and pixel_hit_by() are each other's inverse, and follow a detector's curve.
  [[nodiscard]] Ray ray(const View& view, double column, double row) const;
  [[nodiscard]] std::array<double, 2> pixel_hit_by(const View& view, Vec3 direction) const;

  /// Lists the views that see any part of a box.
  [[nodiscard]] std::vector<Index> views_for(const VolumeGrid& box) const;
  /// Gives the rows on which a box, with a voxel to spare all round, appears in any view.
  [[nodiscard]] Range rows_for(const VolumeGrid& box) const;

  /// Gives the detector pixels that are so many times as wide and as high, and keeps its centre.
  void rescale_pixels(ImageSize new_size, double across, double down);
  /// Moves source and detector alike, in every view.
  void translate(Vec3 step);
  void reorient(Orientation orientation);
  void crop(Crop edges);
  /// Adds to the pixel coordinates at which every point appears.
  void shift_image(double columns, double rows);
};

struct CircularScan {
  double source_to_axis_mm = 0;
  double source_to_detector_mm = 0;
  std::array<double, 2> pixel_mm{};
  double axis_column_px = 0;
  double central_row_px = 0;
  double axis_tilt_deg = 0;
  double detector_slant_deg = 0;
  double detector_lean_deg = 0;
  double axis_lean_deg = 0;
  double feed_per_turn_mm = 0;
  Beam beam = Beam::cone;
  DetectorShape shape = DetectorShape::flat;

  /// Makes the beam parallel. `pixel_mm` must be the size at the sample, and the detector have so many
  /// pixels.
  void move_source_far_away(ImageSize size, double axis_to_detector_mm);
};

Geometry circular_geometry(const CircularScan& scan, ImageSize size, std::span<const double> angles_deg);

}  // namespace recon
