#pragma once

#include <QColor>
#include <QStringList>
#include <vector>

namespace recon::gui {

/// Says how each value looks in the 3D view. Between its points it is linear, and beyond them constant.
struct TransferFunction {
  struct Point {
    double place;  ///< This is 0 at the grey window's black, and 1 at its white.
    QColor colour;
    double opacity;

    bool operator==(const Point&) const = default;
  };

  std::vector<Point> points;  ///< There are at least two, in rising order.
  bool maximum = false;       ///< Each ray then shows its greatest value, and no surface.

  static QStringList preset_names();
  static TransferFunction preset(int index);

  [[nodiscard]] QColor colour_at(double place) const;

  bool operator==(const TransferFunction&) const = default;
};

}  // namespace recon::gui
