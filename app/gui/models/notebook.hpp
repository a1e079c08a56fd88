#pragma once

#include <QUndoStack>

#include "app/core/measuring/volume_notes.hpp"

namespace recon::gui {

/// Edits the notes of any volume. Each edit is saved at once, and can be undone.
class Notebook : public QObject {
  Q_OBJECT

 public:
  explicit Notebook(QUndoStack& history) : history_(&history) {}

  /// Returns empty notes if they cannot be read, and reports that.
  [[nodiscard]] app::VolumeNotes of(const std::filesystem::path& volume);
  void edit(const std::filesystem::path& volume, const QString& step,
            const std::function<void(app::VolumeNotes&)>& change);

 Q_SIGNALS:
  void changed(const std::filesystem::path& volume);
  void failed(const QString& message);

 private:
  void store(const std::filesystem::path& volume, const app::VolumeNotes& notes);

  QUndoStack* history_;
  std::map<std::filesystem::path, app::VolumeNotes> unsaved_;  // These last until the app ends.
};

}  // namespace recon::gui
