#pragma once

#include <QWidget>

#include "app/gui/models/workspace.hpp"

namespace recon::gui {

/// A tab that does its work only while it is shown.
class Page : public QWidget {
 public:
  explicit Page(Workspace& workspace) : workspace_(&workspace) {}

  /// What is shown no longer holds.
  void invalidate() {
    stale_ = !isVisible();
    if (!stale_) refresh();
  }

 protected:
  virtual void refresh() = 0;
  [[nodiscard]] Workspace& workspace() const { return *workspace_; }

  void showEvent(QShowEvent* /*event*/) override {
    if (std::exchange(stale_, false)) refresh();
  }

 private:
  Workspace* workspace_;
  bool stale_ = true;
};

}  // namespace recon::gui
