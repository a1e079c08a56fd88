#pragma once

#include <QWidget>

namespace recon::gui {

/// Undo belongs to the settings as a whole, and the wheel to the panel unless the field has the focus. This
/// keeps a field from taking either.
void guard_field(QWidget& field);

}  // namespace recon::gui
