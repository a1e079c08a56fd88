#pragma once

#include <QWidget>
#include <optional>

#include "app/core/viewing/export_volume.hpp"

namespace recon::gui {

/// Asks which part of the volume, whether compressed, and where to. Empty if the user cancels.
std::optional<app::ExportRequest> ask_for_export(QWidget& parent, const VolumeGrid& grid,
                                                 const QString& subject, const QString& suggested_name);

/// A save dialog that adds the suffix and remembers the folder. Empty if the user cancels.
QString ask_for_file_to_write(QWidget& parent, const QString& title, const QString& suggested,
                              const QString& kind);

}  // namespace recon::gui
