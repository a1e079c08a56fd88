#pragma once

#include <QTimer>

#include "app/core/runs/scan_watcher.hpp"
#include "app/gui/models/background.hpp"

namespace recon::gui {

/// Looks for new scans in a folder, off the window's thread, since a share may be slow to answer.
class WatchedFolder : public QObject {
  Q_OBJECT

 public:
  /// `overrides` gives the settings that the scans will be run with. Throws InputError if the folder is not
  /// one to watch.
  WatchedFolder(const std::filesystem::path& folder, const std::filesystem::path& output,
                std::function<std::vector<std::string>()> overrides);

 Q_SIGNALS:
  void arrived(const std::filesystem::path& scan);
  void failed(const QString& message);

 private:
  void look();

  app::ScanWatcher watcher_;  // Only the background's thread uses it.
  std::function<std::vector<std::string>()> overrides_;
  QTimer timer_;
  Background work_;
};

}  // namespace recon::gui
