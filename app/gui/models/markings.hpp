#pragma once

#include "app/core/measuring/measure.hpp"
#include "app/gui/models/notebook.hpp"
#include "app/gui/models/viewer.hpp"

namespace recon::gui {

/// Holds the markings of the volume on view, and measures them off the window's thread.
class Markings : public QObject {
  Q_OBJECT

 public:
  Markings(Viewer& viewer, Notebook& notebook);

  [[nodiscard]] const std::vector<app::Marking>& all() const { return all_; }
  [[nodiscard]] Index count() const { return std::ssize(all_); }
  /// Returns null while the marking is being measured.
  [[nodiscard]] const app::MarkingFigures* measured(Index index) const;

  /// This is -1 if none is selected.
  [[nodiscard]] Index selected() const { return selected_; }
  void select(Index index);

  /// Puts a marking in the place of one, or with count() after the last, and selects it. One that has no name
  /// gets one. Nothing is saved until commit().
  void draft(Index index, app::Marking marking);
  void commit(const QString& step);
  void remove_selected();

  [[nodiscard]] Background& work() { return work_; }

 Q_SIGNALS:
  void changed();

 private:
  void load();
  void measure_all();

  Viewer* viewer_;
  Notebook* notebook_;
  std::vector<app::Marking> all_;
  Index selected_ = -1;
  std::vector<std::pair<app::Marking, app::MarkingFigures>> results_;
  Background work_;
};

}  // namespace recon::gui
