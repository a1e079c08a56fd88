#pragma once

#include <QComboBox>
#include <QPushButton>
#include <QSlider>

#include "app/core/viewing/uncorrected.hpp"
#include "app/gui/pages/page.hpp"
#include "app/gui/widgets/image_view.hpp"

namespace recon::gui {

/// Shows one slice of the volume to come, redrawn as the settings change. A box dragged on it becomes the
/// volume. The same slice without a correction may stand beside it.
class PreviewPage : public Page {
 public:
  explicit PreviewPage(Workspace& workspace);

 protected:
  void refresh() override;

 private:
  [[nodiscard]] Plane plane() const { return kPlanes[plane_->currentIndex()]; }
  void list_corrections();
  /// Returns null unless a comparison is wanted.
  [[nodiscard]] io::Json settings_before() const;
  void reconstruct_slice();
  void show_before(const std::shared_ptr<const app::Picture>& picture, app::Window own, app::Window after,
                   const QString& badge);
  void drag_region(QLineF drag, bool finished);

  ImageView* image_ = new ImageView("Preview");
  ImageView* before_ = new ImageView("Before");
  QComboBox* plane_ = new QComboBox;
  QComboBox* compare_ = new QComboBox;
  QString compared_;  // This is the last choice, kept in case that correction is turned off for a moment.
  std::vector<app::NamedCorrection> corrections_;
  std::shared_ptr<const app::LiveScan> live_before_;  // This is kept for the pixels that it has read.
  QSlider* slice_;
  QPushButton* whole_;
  /// The position along each axis is a share of the volume, so that the slice stays put when the voxels
  /// change.
  std::array<double, 3> position_{0.5, 0.5, 0.5};
  std::optional<std::array<Range, 2>> box_;
  VolumeGrid shown_grid_;
  Plane shown_plane_{};
  Background work_;
};

}  // namespace recon::gui
