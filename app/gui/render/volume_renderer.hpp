#pragma once

#include <QImage>
#include <QOffscreenSurface>
#include <QStringList>
#include <memory>

#include "app/core/viewing/open_volume.hpp"
#include "app/gui/render/transfer_function.hpp"
#include "app/gui/widgets/orbit_view.hpp"

namespace recon::gui {

/// Returns why this display cannot draw a volume, or an empty string if it can. Call it before any window is
/// made.
QString find_graphics_problem();

struct RenderStyle {
  TransferFunction transfer;
  double opacity = 0.5;  ///< This runs from 0 to 1, and 0.5 leaves the transfer function as it is.
  app::Window window;
  app::VoxelBox box;  ///< All else is cut away.

  bool operator==(const RenderStyle&) const = default;
};

/// The view has no perspective, so that one scale holds for all of it.
struct RenderedFrame {
  QImage image;
  double height_mm = 1;
};

/// Draws volumes with VTK, in an OpenGL context of its own. It must be made, used and destroyed on one
/// thread, which need not be the window's. Throws Error if there is no context to be had.
class VolumeRenderer {
 public:
  explicit VolumeRenderer(QOffscreenSurface& surface);
  ~VolumeRenderer();
  VolumeRenderer(const VolumeRenderer&) = delete;
  VolumeRenderer& operator=(const VolumeRenderer&) = delete;

  RenderedFrame draw(const std::shared_ptr<const app::OpenVolume>& volume, const RenderStyle& style,
                     const OrbitCamera& camera, QSize size);

 private:
  class Scene;
  std::unique_ptr<Scene> scene_;
};

}  // namespace recon::gui
