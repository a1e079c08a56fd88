#pragma once

#include <QVariantMap>
#include <QWidget>
#include <optional>

#include "app/gui/models/viewer.hpp"

namespace recon::gui {

struct ExportChoice {
  app::ExportRequest request;
  std::optional<double> threshold;  ///< This is set for a surface.
};

/// Holds the dialog's fields as the last export left them, by their names.
using ExportFields = QVariantMap;

/// Asks which part of the viewer's volume to export, in what form, and where to. Returns nothing if the user
/// cancels. The dialog starts from the last export's format, then the scan's `usual` output, and then
/// `earlier`, which is brought up to date.
std::optional<ExportChoice> ask_for_export(QWidget& parent, const Viewer& viewer,
                                           const io::OutputSettings& usual, ExportFields& earlier,
                                           const QString& suggested_name);

}  // namespace recon::gui
