#include "app/gui/models/viewer.hpp"

#include "app/core/runs/labels.hpp"
#include "app/gui/render/surface.hpp"
#include "app/gui/text.hpp"
#include "io/system/machine.hpp"

namespace recon::gui {

void Viewer::show(const std::filesystem::path& path, const QString& name) {
  loading_.start([this, path, name](const std::stop_token& stop, const Background::Post& post) {
    const Index room = memory_bytes_.value_or(io::free_host_memory() / 4);
    const auto loaded = std::make_shared<const app::OpenVolume>(
        path, room, stop, loading_.reporter(post),
        std::min(room / kFloatBytes, app::OpenVolume::kMostReducedVoxels));
    post([this, loaded, name] {
      const auto size = loaded->grid().size;
      if (!volume_ || volume_->grid().size != size) cursor_ = {size[0] / 2, size[1] / 2, size[2] / 2};
      if (volume_ && volume_->file().layout().hounsfield() != loaded->file().layout().hounsfield())
        automatic_ = true;
      volume_ = loaded;
      name_ = name;
      if (automatic_) window_ = app::automatic_window(volume_->sorted_values());
      Q_EMIT volume_changed();
    });
  });
}

void Viewer::clear() {
  loading_.cancel();
  volume_ = nullptr;
  automatic_ = true;
  Q_EMIT volume_changed();
}

void Viewer::export_to(std::shared_ptr<const app::OpenVolume> volume, const app::ExportRequest& request,
                       std::optional<double> threshold) {
  exporting_.start(
      [=, this, volume = std::move(volume)](const std::stop_token& stop, const Background::Post& post) {
        QStringList warnings;
        if (threshold) {
          export_surface(volume->file(), request, *threshold, stop, exporting_.reporter(post));
        } else {
          for (const std::string& warning :
               app::export_volume(volume->file(), request, stop, exporting_.reporter(post)))
            warnings << to_qt(app::with_labels(warning));
        }
        post([=, this] { Q_EMIT exported(to_qt(request.output), warnings.join(' ')); });
      });
}

void Viewer::set_cursor(VoxelIndex cursor) {
  if (!volume_) return;
  cursor = volume_->grid().nearest(cursor);
  if (std::exchange(cursor_, cursor) != cursor) Q_EMIT cursor_moved();
}

void Viewer::set_window(std::optional<app::Window> window) {
  if (!volume_ || (window && !(window->high > window->low))) return;
  automatic_ = !window;
  window_ = window.value_or(app::automatic_window(volume_->sorted_values()));
  Q_EMIT window_changed();
}

}  // namespace recon::gui
