#pragma once

// These functions draw what a reader needs to judge a picture. `canvas` is the size of all that is being
// drawn.

#include <QPainter>

#include "app/core/viewing/picture.hpp"

namespace recon::gui {

struct LengthUnit {
  const char* name;
  double per_mm;

  [[nodiscard]] QString format(double mm) const;
};

/// A scale bar has a round length that suits the canvas.
class ScaleBar {
 public:
  ScaleBar(QSizeF canvas, double pixels_per_mm);

  [[nodiscard]] LengthUnit unit() const;
  /// Draws it along the bottom, from `left`.
  void draw(QPainter& painter, double left = 10) const;

 private:
  QSizeF canvas_;
  double pixels_per_mm_;
  double length_mm_;
};

/// A figure leaves so much room for the colour bar, at its right.
inline constexpr double kColourBarRoom = 76;

/// Gives an end of the window with the digits that tell it from the other, and at least three.
QString end_label(double value, app::Window window);

/// Draws the ramp along the right edge, with the window's ends. An empty window has no bar.
void draw_colour_bar(QPainter& painter, QSizeF canvas, const QImage& ramp, app::Window window,
                     const QString& unit);

}  // namespace recon::gui
