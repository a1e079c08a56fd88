#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>
#include <QSlider>
#include <QSpinBox>

#include "app/gui/models/viewer.hpp"
#include "app/gui/render/transfer_editor.hpp"
#include "app/gui/widgets/number_edit.hpp"

namespace recon::gui {

/// Edits how the volume's slices and its 3D view look.
class LookPanel : public QWidget {
 public:
  explicit LookPanel(Viewer& viewer);

 private:
  [[nodiscard]] QLayout* slice_controls();
  [[nodiscard]] QLayout* render_controls();
  void show_look();

  Viewer* viewer_;
  QComboBox* colours_ = new QComboBox;
  QSpinBox* slab_ = new QSpinBox;
  QComboBox* blend_ = new QComboBox;
  std::array<NumberEdit*, 3> turn_{};
  QCheckBox* crosshair_ = new QCheckBox("Show the crosshair");
  QComboBox* preset_ = new QComboBox;
  TransferEditor* transfer_;
  QSlider* opacity_;
  QComboBox* cut_ = new QComboBox;
  QPushButton* unclip_;
};

}  // namespace recon::gui
