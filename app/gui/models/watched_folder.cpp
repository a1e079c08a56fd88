#include "app/gui/models/watched_folder.hpp"

#include "app/gui/text.hpp"

namespace recon::gui {

WatchedFolder::WatchedFolder(const std::filesystem::path& folder, const std::filesystem::path& output,
                             std::function<std::vector<std::string>()> overrides)
    : watcher_(folder, output, {}), overrides_(std::move(overrides)) {
  connect(&work_, &Background::failed, this, &WatchedFolder::failed);
  connect(&timer_, &QTimer::timeout, this, &WatchedFolder::look);
  timer_.start(static_cast<int>(1000 * app::ScanWatcher::kSecondsBetweenLooks));
}

void WatchedFolder::look() {
  if (work_.busy()) return;
  try {
    work_.start(
        [this, overrides = overrides_()](const std::stop_token& /*stop*/, const Background::Post& post) {
          for (const std::filesystem::path& scan : watcher_.look(overrides))
            post([this, scan] { Q_EMIT arrived(scan); });
        });
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(error.what()));
  }
}

}  // namespace recon::gui
