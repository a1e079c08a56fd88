#pragma once

#include <QImage>
#include <QStringList>

#include "app/core/viewing/picture.hpp"

namespace recon::gui {

/// `difference` is for a window about zero. Zero is black, and any other value is visibly red or blue,
/// however small.
enum class ColourMap : std::uint8_t { grey, inverted, heat, blue_to_yellow, difference };

/// Lists those that a user may choose, in their order.
inline QStringList colour_map_names() { return {"Grey", "Inverted grey", "Heat", "Blue to yellow"}; }

/// Returns the picture as a view shows it through that window.
QImage coloured_image(const app::Picture& picture, app::Window window, ColourMap map = ColourMap::grey);

/// Returns a column of the map's colours, with that of the highest value at the top.
QImage colour_ramp(ColourMap map);

}  // namespace recon::gui
