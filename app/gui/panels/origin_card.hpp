#pragma once

#include <QLabel>
#include <QPushButton>

#include "app/gui/models/viewer.hpp"

namespace recon::gui {

/// Shows how the volume on view was made, as far as its file says.
class OriginCard : public QWidget {
 public:
  OriginCard(const Viewer& viewer, const std::function<void()>& open_scan);

 private:
  void refresh();

  const Viewer* viewer_;
  QLabel* facts_;
  QLabel* settings_;
  QPushButton* open_;
};

}  // namespace recon::gui
