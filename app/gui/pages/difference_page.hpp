#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTimer>

#include "app/gui/pages/page.hpp"
#include "app/gui/widgets/image_view.hpp"
#include "app/gui/widgets/number_edit.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Shows a slice beside its difference from the other volume's, and the largest difference in each slice.
class DifferencePage : public Page {
 public:
  explicit DifferencePage(Workspace& workspace);

 protected:
  void refresh() override;

 private:
  /// Returns null unless there are two volumes.
  [[nodiscard]] const app::Comparison* comparison() const;
  [[nodiscard]] Plane plane() const { return kPlanes[plane_->currentIndex()]; }
  void link(ImageView& view, ImageView& twin);
  void move_to(VoxelIndex voxel);
  void go_to_worst(const Difference& difference);
  void load_slices();
  void show_side();
  void show_range();
  void describe();

  ImageView* slice_ = new ImageView("Compared slice");
  ImageView* map_ = new ImageView("Difference map");
  Plot* profile_ = new Plot("Difference by slice");
  QComboBox* plane_ = new QComboBox;
  NumberEdit* range_ = new NumberEdit(0);
  QCheckBox* flicker_ = new QCheckBox("Flicker");
  QTimer flicker_clock_;
  std::array<std::shared_ptr<const app::Picture>, 2> sides_;
  std::array<QString, 2> names_;
  std::size_t side_ = 0;
  ImageFrame frame_;
  app::Window window_;
  QPushButton* worst_;
  QLabel* readout_;
  VoxelIndex cursor_{};
  Background work_;
};

}  // namespace recon::gui
