#pragma once

// These functions put measurements into words, and into a table. `unit` is what follows a voxel's value.

#include "app/core/measuring/measure.hpp"

namespace recon::app {

/// Gives the one figure that a marking is most likely for, such as "2.5 mm".
std::string main_figure(const MarkingFigures& found, std::string_view unit);

/// Gives a line for each figure, such as "Length 2.5 mm".
std::string all_figures(const MarkingFigures& found, std::string_view unit);

/// Gives a CSV file with a row for each marking. The two lists are in one order.
std::string measurement_table(std::span<const Marking> markings, std::span<const MarkingFigures> found,
                              std::string_view unit);

}  // namespace recon::app
