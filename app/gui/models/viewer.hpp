#pragma once

#include "app/core/viewing/export_volume.hpp"
#include "app/core/viewing/open_volume.hpp"
#include "app/gui/models/background.hpp"
#include "recon/volume/difference.hpp"

namespace recon::gui {

/// Holds the volume on view, with the crosshair and the grey window that all its views share.
class Viewer : public QObject {
  Q_OBJECT

 public:
  /// A volume larger than `memory_bytes` is read from disk as it is needed. The default is a quarter of the
  /// free memory.
  explicit Viewer(std::optional<Index> memory_bytes) : memory_bytes_(memory_bytes) {}

  /// The volume that was shown stays until the new one has loaded. On the same grid, so does the crosshair.
  void show(const std::filesystem::path& path, const QString& name);
  void clear();
  /// Exports the volume, or its surface if a threshold is given.
  void export_to(std::shared_ptr<const app::OpenVolume> volume, const app::ExportRequest& request,
                 std::optional<double> threshold);

  /// Returns null if there is none.
  [[nodiscard]] const std::shared_ptr<const app::OpenVolume>& volume() const { return volume_; }
  [[nodiscard]] const QString& name() const { return name_; }

  [[nodiscard]] VoxelIndex cursor() const { return cursor_; }
  void set_cursor(VoxelIndex cursor);

  [[nodiscard]] app::Window window() const { return window_; }
  /// If no window is given, it is chosen from the values, now and for later volumes.
  void set_window(std::optional<app::Window> window);

  [[nodiscard]] Background& loading() { return loading_; }
  [[nodiscard]] Background& exporting() { return exporting_; }

 Q_SIGNALS:
  void volume_changed();
  void cursor_moved();
  void window_changed();
  void exported(const QString& file, const QString& warnings);

 private:
  std::optional<Index> memory_bytes_;
  std::shared_ptr<const app::OpenVolume> volume_;
  QString name_;
  VoxelIndex cursor_{};
  app::Window window_;
  bool automatic_ = true;
  Background loading_;
  Background exporting_;
};

}  // namespace recon::gui
