#pragma once

#include <QStyle>

namespace recon::gui {

/// Returns the Fusion style with arrows in the theme's colours. Fusion's own are black in both themes.
QStyle* make_style();

}  // namespace recon::gui
