#pragma once

#include <QCheckBox>
#include <QLabel>
#include <QSlider>

#include "app/gui/models/scan_document.hpp"

namespace recon::gui {

/// Edits beam hardening as one amount: the weight of the line integral's square.
class HardeningSlider : public QWidget {
 public:
  explicit HardeningSlider(ScanDocument& document);

 private:
  void refresh();
  void commit(const std::string& value);

  ScanDocument* document_;
  QSlider* slider_;
  QCheckBox* automatic_ = new QCheckBox("Auto");
  QLabel* terms_;
};

}  // namespace recon::gui
