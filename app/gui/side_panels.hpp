#pragma once

#include <QDockWidget>
#include <QMainWindow>
#include <array>

namespace recon::gui {

enum class Panel : std::uint8_t { settings, runs, look, measure };

/// Places the panels beside the pages. The settings are on the left, and the others share the right as tabs.
/// Where the pictures would have too little room between them, all share the left.
class SidePanels : public QObject {
 public:
  explicit SidePanels(QMainWindow& window);

  [[nodiscard]] QDockWidget& operator[](Panel panel) const {
    return *docks_[static_cast<std::size_t>(panel)];
  }
  [[nodiscard]] const std::array<QDockWidget*, 4>& all() const { return docks_; }

  /// Call this when the window's width has changed. With `anew`, it also undoes a state that was restored.
  void place(bool anew = false);
  /// Shows those that apply.
  void show(bool has_scan, bool has_volume);
  void raise(Panel panel);
  /// Raises the settings, or else the last of the others that was raised.
  void follow_page(bool is_for_tuning);

 private:
  QMainWindow* window_;
  std::array<QDockWidget*, 4> docks_{};
  bool all_share_ = false;
  bool is_tuning_ = true;
  Panel for_viewing_ = Panel::runs;
};

}  // namespace recon::gui
