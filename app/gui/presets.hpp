#pragma once

// Presets are partial scan files in a folder of the user's, so `recon --settings` takes them too.

#include <QDir>
#include <QWidget>

#include "app/gui/models/scan_document.hpp"

namespace recon::gui {

QDir preset_folder();
QStringList saved_presets();
QString preset_path(const QString& name);

/// Asks for a name, and which settings to keep. Returns the file, or nothing if the user cancels. Throws if
/// it cannot be written.
QString save_preset(QWidget& parent, const ScanDocument& document);

/// Applies the preset as one step of the undo history. Throws if the file is wrong.
void apply_preset(ScanDocument& document, const QString& path);

}  // namespace recon::gui
