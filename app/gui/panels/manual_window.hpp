#pragma once

#include <QWidget>
#include <filesystem>

namespace recon::gui {

/// Shows the manual in a window of its own, at the app's page. `folder` holds its pages.
void show_manual(QWidget& parent, const std::filesystem::path& folder);

}  // namespace recon::gui
