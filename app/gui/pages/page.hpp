#pragma once

#include <QWidget>

#include "app/gui/models/workspace.hpp"

namespace recon::gui {

/// A page is a tab that does its work only while it is shown.
class Page : public QWidget {
 public:
  explicit Page(Workspace& workspace) : workspace_(&workspace) {}

  /// Marks the page as out of date. It is refreshed now, or when it is next shown.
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
