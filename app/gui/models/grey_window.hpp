#pragma once

#include <QUndoStack>

#include "app/core/viewing/picture.hpp"

namespace recon::gui {

/// Holds the window through which some pictures are shown, and a sample of their values. The window follows
/// the values until the user sets it.
class GreyWindow : public QObject {
  Q_OBJECT

 public:
  explicit GreyWindow(QUndoStack& history) : history_(&history) {}

  /// Values in another unit make the window automatic again.
  void set_values(std::vector<float> sorted, const QString& unit);
  [[nodiscard]] std::span<const float> sorted_values() const { return sorted_; }
  [[nodiscard]] const QString& unit() const { return unit_; }

  [[nodiscard]] app::Window window() const { return chosen_.value_or(automatic_); }
  /// This can be undone. With no window, it is automatic again.
  void choose(std::optional<app::Window> window);
  /// The window stays as it is for later values.
  void hold() { chosen_ = window(); }
  void reset() { chosen_.reset(); }

 Q_SIGNALS:
  void values_changed();
  void changed();

 private:
  QUndoStack* history_;
  std::vector<float> sorted_;
  QString unit_;
  app::Window automatic_;
  std::optional<app::Window> chosen_;
};

}  // namespace recon::gui
