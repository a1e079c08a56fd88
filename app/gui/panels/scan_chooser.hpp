#pragma once

#include <QWidget>
#include <filesystem>
#include <span>

namespace recon::gui {

struct ScanChoice {
  QStringList scans;  ///< This is empty if the user cancels.
  bool for_queue = false;
};

/// Lists a folder's scans, to open one or to queue all.
ScanChoice choose_among_scans(QWidget& parent, const std::filesystem::path& folder,
                              std::span<const std::filesystem::path> scans);

}  // namespace recon::gui
