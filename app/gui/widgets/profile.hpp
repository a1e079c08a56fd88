#pragma once

#include "app/gui/widgets/legends.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Gives the plot of values along a line, which are in `unit`.
inline Plot::Series profile_series(std::vector<double> values, double length_mm, const QString& unit) {
  const LengthUnit scale = length_mm < 1 ? LengthUnit{"µm", 1000} : LengthUnit{"mm", 1};
  return {QString("Along %1, in %2").arg(scale.format(length_mm), unit.startsWith('/') ? "1" + unit : unit),
          std::move(values), 0, length_mm * scale.per_mm, scale.name};
}

}  // namespace recon::gui
