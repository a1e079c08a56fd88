#pragma once

#include <QImage>
#include <QOffscreenSurface>
#include <QStringList>
#include <memory>

#include "app/core/viewing/open_volume.hpp"
#include "app/gui/widgets/orbit_view.hpp"

namespace recon::gui {

/// Returns why this display cannot draw a volume, or an empty string if it can. Call it before any window is
/// made.
QString find_graphics_problem();

QStringList preset_names();

struct RenderStyle {
  int preset = 0;
  double opacity = 0.5;  ///< This runs from 0 to 1, and 0.5 leaves the preset as it is.
  app::Window window;
  int clip_axis = -1;    ///< Nothing is clipped if this is negative.
  Index clip_index = 0;  ///< The side of this slice that faces the initial camera is cut away.

  bool operator==(const RenderStyle&) const = default;
};

/// Draws volumes with VTK, in an OpenGL context of its own. It must be made, used and destroyed on one
/// thread, which need not be the window's. Throws Error if there is no context to be had.
class VolumeRenderer {
 public:
  explicit VolumeRenderer(QOffscreenSurface& surface);
  ~VolumeRenderer();
  VolumeRenderer(const VolumeRenderer&) = delete;
  VolumeRenderer& operator=(const VolumeRenderer&) = delete;

  QImage draw(const std::shared_ptr<const app::OpenVolume>& volume, const RenderStyle& style,
              const OrbitCamera& camera, QSize size);

 private:
  class Scene;
  std::unique_ptr<Scene> scene_;
};

}  // namespace recon::gui
