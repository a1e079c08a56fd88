#include "app/gui/models/markings.hpp"

namespace recon::gui {

Markings::Markings(Viewer& viewer, Notebook& notebook) : viewer_(&viewer), notebook_(&notebook) {
  connect(&viewer, &Viewer::volume_changed, this, [this] {
    results_.clear();
    selected_ = -1;
    load();
  });
  connect(&notebook, &Notebook::changed, this, [this](const std::filesystem::path& volume) {
    if (viewer_->volume() && viewer_->volume()->file().path() == volume) load();
  });
}

void Markings::load() {
  all_.clear();
  if (viewer_->volume()) all_ = notebook_->of(viewer_->volume()->file().path()).markings;
  selected_ = std::min(selected_, count() - 1);
  measure_all();
}

const app::MarkingFigures* Markings::measured(Index index) const {
  const auto found =
      std::ranges::find_if(results_, [&](const auto& result) { return result.first == all_[index]; });
  return found == results_.end() ? nullptr : &found->second;
}

void Markings::measure_all() {
  std::erase_if(results_, [&](const auto& result) { return std::ranges::count(all_, result.first) == 0; });
  std::vector<app::Marking> waiting;
  for (Index n = 0; n < count(); ++n) {
    if (measured(n) == nullptr) waiting.push_back(all_[n]);
  }
  // Lines take no time, so they do not wait for large regions.
  std::ranges::stable_partition(waiting, std::not_fn(&app::Marking::is_region));
  work_.start(
      [this, waiting, volume = viewer_->volume()](const std::stop_token& stop, const Background::Post& post) {
        for (const app::Marking& marking : waiting) {
          post([this, marking, found = app::measure(marking, volume->voxels(), stop)] {
            results_.emplace_back(marking, found);
            Q_EMIT changed();
          });
        }
      });
  Q_EMIT changed();
}

void Markings::select(Index index) {
  if (std::exchange(selected_, index) != index) Q_EMIT changed();
}

void Markings::draft(Index index, app::Marking marking) {
  for (int number = 1; marking.name.empty(); ++number) {
    const std::string name = fmt::format("{} {}", marking.kind_name(), number);
    if (std::ranges::count(all_, name, &app::Marking::name) == 0) marking.name = name;
  }
  selected_ = std::min(index, count());
  if (selected_ == count()) all_.emplace_back();
  all_[selected_] = std::move(marking);
  measure_all();
}

void Markings::commit(const QString& step) {
  if (!viewer_->volume()) return;
  notebook_->edit(viewer_->volume()->file().path(), step,
                  [this](app::VolumeNotes& notes) { notes.markings = all_; });
}

void Markings::remove_selected() {
  if (selected_ < 0) return;
  all_.erase(all_.begin() + std::exchange(selected_, -1));
  commit("Delete a measurement");
}

}  // namespace recon::gui
