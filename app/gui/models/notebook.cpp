#include "app/gui/models/notebook.hpp"

#include "app/gui/models/undo_step.hpp"
#include "app/gui/text.hpp"

namespace recon::gui {

app::VolumeNotes Notebook::of(const std::filesystem::path& volume) {
  if (const auto held = unsaved_.find(volume); held != unsaved_.end()) return held->second;
  try {
    return app::VolumeNotes::of(volume);
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(error.what()));
    return {};
  }
}

void Notebook::edit(const std::filesystem::path& volume, const QString& step,
                    const std::function<void(app::VolumeNotes&)>& change) {
  const app::VolumeNotes before = of(volume);
  app::VolumeNotes after = before;
  change(after);
  if (after == before) return;
  take_step(
      *history_, step, Step::single, [=, this] { store(volume, after); },
      [=, this] { store(volume, before); });
}

void Notebook::store(const std::filesystem::path& volume, const app::VolumeNotes& notes) {
  try {
    std::ignore = app::VolumeNotes::of(volume);  // A file that cannot be read is never replaced.
    notes.save_for(volume);
    unsaved_.erase(volume);
  } catch (const std::exception& error) {
    if (unsaved_.insert_or_assign(volume, notes).second)
      Q_EMIT failed(
          text("This volume's notes and measurements are not saved, and last only until you quit: {}",
               error.what()));
  }
  Q_EMIT changed(volume);
}

}  // namespace recon::gui
