#pragma once

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSlider>

#include "app/core/previews/uncorrected.hpp"
#include "app/gui/models/previews.hpp"
#include "app/gui/pages/page.hpp"
#include "app/gui/pages/preview/preview_pane.hpp"
#include "app/gui/widgets/plot.hpp"
#include "app/gui/widgets/tool_row.hpp"

namespace recon::gui {

/// Shows one slice of the volume to come, or three, redrawn as the settings change. The first may stand
/// beside the same slice without a correction. The user turns and crops the volume on them, and chooses the
/// export's range.
class PreviewPage : public Page {
 public:
  explicit PreviewPage(Workspace& workspace);

 protected:
  void refresh() override;

 private:
  [[nodiscard]] bool shows_three() const { return plane_->currentIndex() == 3; }
  [[nodiscard]] int first_plane() const { return shows_three() ? 0 : plane_->currentIndex(); }
  [[nodiscard]] PreviewTool tool() const { return tools_->chosen<PreviewTool>(); }

  void arrange();
  void connect_controls();
  void connect_pane(PreviewPane& pane);
  void follow_document();
  void restart_worker();
  void choose_tool();
  void list_corrections();
  void show_sliders();

  /// Orders the slices of the settings as they stand, or as a guess while they are being analysed.
  void order_slices();
  void show_delivery(const Previews::Delivery& delivery);
  void show_before(const Previews::Delivery& delivery, const QString& badge);
  void show_message(const QString& message);
  void show_profile(const PreviewPane& pane);

  void move_position(int axis, double share);
  void level(const PreviewPane& pane);
  void crop(const PreviewPane& pane, const app::VoxelBox& box, bool finished);
  void choose_export_range();

  GreyWindow grey_;
  std::array<std::vector<float>, 3> samples_;  // Each pane's values go into the one histogram.
  std::array<PreviewPane*, 3> panes_{};
  ImageView* before_ = new ImageView("Before");
  QWidget* lower_ = nullptr;
  Plot* profile_ = new Plot("Preview profile");
  ToolRow* tools_;
  QComboBox* plane_ = new QComboBox;
  QComboBox* compare_ = new QComboBox;
  QString compared_;  // This is the last choice, kept in case that correction is turned off for a moment.
  std::vector<app::NamedCorrection> corrections_;
  QSlider* slice_;
  QSlider* frame_;
  QLabel* frame_label_;
  QLabel* hint_;
  QPushButton* whole_;
  QPushButton* upright_;
  QPushButton* range_;
  std::array<double, 3> position_{0.5, 0.5, 0.5};
  bool shows_full_guess_ = false;  // A coarse slice of the same settings would then be a step back.
  QString device_;
  Previews previews_;
};

}  // namespace recon::gui
