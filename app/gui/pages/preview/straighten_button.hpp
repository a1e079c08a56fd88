#pragma once

#include <QPushButton>

#include "app/gui/models/scan_document.hpp"

namespace recon::gui {

/// Measures the sample's own axes, and turns the volume to follow them. A second click stops the measuring.
class StraightenButton : public QPushButton {
 public:
  explicit StraightenButton(ScanDocument& document);

  [[nodiscard]] const Background& work() const { return work_; }

 private:
  void measure();
  void refresh();

  ScanDocument* document_;
  Background work_;
};

}  // namespace recon::gui
