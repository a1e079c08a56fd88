#pragma once

#include <QStringList>
#include <memory>

#include "app/core/viewing/open_volume.hpp"
#include "app/gui/widgets/view.hpp"

namespace recon::gui {

/// Why this display cannot draw a volume; empty if it can.
QString find_graphics_problem();

/// The volume in 3D. The only part of the app that knows VTK.
class RenderView : public View {
 public:
  /// With a problem, it shows that in the place of a volume.
  explicit RenderView(const QString& graphics_problem);
  ~RenderView() override;

  struct Style {
    int preset = 0;
    double opacity = 0.5;  ///< from 0 to 1; a half leaves the preset as it is
    app::Window window;
    int clip_axis = -1;    ///< none if negative
    Index clip_index = 0;  ///< the side of it that faces the first camera is cut away
  };

  [[nodiscard]] static QStringList preset_names();

  void show_volume(std::shared_ptr<const app::OpenVolume> volume);
  void set_style(const Style& style);
  [[nodiscard]] QImage snapshot() override;

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Scene;
  std::unique_ptr<Scene> scene_;
};

}  // namespace recon::gui
