#pragma once

#include "app/core/runs/origin.hpp"
#include "app/core/viewing/export_volume.hpp"
#include "app/core/viewing/open_volume.hpp"
#include "app/core/viewing/turn.hpp"
#include "app/gui/models/background.hpp"
#include "app/gui/models/grey_window.hpp"
#include "app/gui/render/transfer_function.hpp"
#include "app/gui/widgets/colour_map.hpp"
#include "recon/volume/difference.hpp"

namespace recon::gui {

/// Says how a volume is shown.
struct Look {
  ColourMap colours = ColourMap::grey;
  app::ThickSlab slab;
  bool crosshair = true;
  app::TurnDeg turn_deg{};  ///< The slices are oblique unless this is zero.

  TransferFunction transfer = TransferFunction::preset(0);
  double opacity = 0.5;
  std::optional<app::VoxelBox> clip;  ///< The 3D view shows only these voxels.
  int cut_axis = -1;                  ///< Unless this is negative, it is also cut open at the crosshair.

  bool operator==(const Look&) const = default;
};

/// Holds the volume on view, with the crosshair, the grey window and the look that all its views share.
class Viewer : public QObject {
  Q_OBJECT

 public:
  /// A volume larger than `memory_bytes` is read from disk as it is needed. The default is a quarter of the
  /// free memory, up to 8 GiB.
  Viewer(QUndoStack& history, std::optional<Index> memory_bytes)
      : history_(&history), memory_bytes_(memory_bytes), grey_(history) {}

  /// The volume that was shown stays until the new one has loaded. On the same grid, so does the crosshair.
  void show(const std::filesystem::path& path, const QString& name);
  /// Shows another of frames(), through the same window.
  void show_frame(Index frame);
  void clear();
  /// Exports the volume, or its surface if a threshold is given.
  void export_to(std::shared_ptr<const app::OpenVolume> volume, const app::ExportRequest& request,
                 std::optional<double> threshold);

  /// Returns null if there is none.
  [[nodiscard]] const std::shared_ptr<const app::OpenVolume>& volume() const { return volume_; }
  [[nodiscard]] const QString& name() const { return name_; }
  /// This is in seconds since 1970, if the volume's report is there to say.
  [[nodiscard]] std::optional<std::int64_t> finished_at() const { return finished_at_; }
  [[nodiscard]] const app::FrameSeries& frames() const { return frames_; }

  /// The slices and the crosshair are on this grid. It is the volume's own unless the look turns it.
  [[nodiscard]] const VolumeGrid& slice_grid() const { return slice_grid_; }
  [[nodiscard]] VoxelIndex cursor() const { return cursor_; }
  void set_cursor(VoxelIndex cursor);
  /// These give the crosshair in millimetres.
  [[nodiscard]] Vec3 cursor_mm() const { return slice_grid_.position(cursor_[0], cursor_[1], cursor_[2]); }
  void move_cursor_to(Vec3 point);

  [[nodiscard]] GreyWindow& grey() { return grey_; }
  [[nodiscard]] app::Window window() const { return grey_.window(); }
  [[nodiscard]] const Look& look() const { return look_; }
  /// Changes one part of the look, as a step of the history.
  template <class Value>
  void set_look(const QString& step, Value Look::* part, const std::type_identity_t<Value>& value) {
    Look changed = look_;
    changed.*part = value;
    change_look(step, changed);
  }
  /// Returns the voxels that the clip box holds.
  [[nodiscard]] app::VoxelBox clip_box() const;

  [[nodiscard]] Background& loading() { return loading_; }
  [[nodiscard]] Background& exporting() { return exporting_; }

 Q_SIGNALS:
  void volume_changed();
  /// The same volume now has a better reduced copy.
  void volume_refined();
  void cursor_moved();
  void look_changed();
  void exported(const QString& file, const QString& warnings);

 private:
  void take(std::shared_ptr<const app::OpenVolume> volume);
  void take_values();
  void change_look(const QString& step, const Look& look);
  void apply_look(const Look& look);

  QUndoStack* history_;
  std::optional<Index> memory_bytes_;
  std::shared_ptr<const app::OpenVolume> volume_;
  QString name_;
  app::FrameSeries frames_;
  std::optional<std::int64_t> finished_at_;
  VolumeGrid slice_grid_;
  VoxelIndex cursor_{};
  GreyWindow grey_;
  Look look_;
  Background loading_;
  Background exporting_;
};

/// Returns the voxel of a grid that is nearest to a point.
VoxelIndex voxel_near(const VolumeGrid& grid, Vec3 point);

}  // namespace recon::gui
