#pragma once

#include <QWidget>
#include <optional>

#include "app/gui/models/viewer.hpp"

namespace recon::gui {

struct ExportChoice {
  app::ExportRequest request;
  std::optional<double> threshold;  ///< for a surface
};

/// Asks which part of the viewer's volume, in what form, and where to. Empty if the user cancels.
std::optional<ExportChoice> ask_for_export(QWidget& parent, const Viewer& viewer,
                                           const io::OutputSettings& usual, const QString& suggested_name);

/// A save dialog that adds the suffix and remembers the folder. Empty if the user cancels.
QString ask_for_file_to_write(QWidget& parent, const QString& title, const QString& suggested,
                              const QString& kind);

}  // namespace recon::gui
