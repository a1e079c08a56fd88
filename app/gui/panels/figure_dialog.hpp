#pragma once

#include <optional>

#include "app/gui/widgets/view.hpp"

namespace recon::gui {

/// Asks how large a figure of the view is to be, and what it shows. Returns nothing if the user cancels.
std::optional<FigureOptions> ask_for_figure(QWidget& parent, const View& view);

}  // namespace recon::gui
