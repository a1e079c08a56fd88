#include "app/gui/models/viewer.hpp"

#include "app/core/runs/labels.hpp"
#include "app/gui/models/undo_step.hpp"
#include "app/gui/render/surface.hpp"
#include "app/gui/text.hpp"
#include "io/system/machine.hpp"

namespace recon::gui {

VoxelIndex voxel_near(const VolumeGrid& grid, Vec3 point) {
  const auto [i, j, k] = app::indices_of(grid, point);
  return grid.nearest({std::lround(i), std::lround(j), std::lround(k)});
}

void Viewer::show(const std::filesystem::path& path, const QString& name) {
  loading_.start([this, path, name](const std::stop_token& stop, const Background::Post& post) {
    const Index room = memory_bytes_.value_or(std::min(io::free_host_memory() / 4, 8192 * kMiB));
    bool is_shown = false;
    const auto present = [&](const std::shared_ptr<const app::OpenVolume>& volume) {
      if (std::exchange(is_shown, true)) {
        post([this, volume] {
          volume_ = volume;
          take_values();
          Q_EMIT volume_refined();
        });
        return;
      }
      post(
          [=, this, frames = app::frames_beside(volume->file()), time = app::finishing_time(volume->file())] {
            name_ = name;
            frames_ = frames;
            finished_at_ = time;
            take(volume);
          });
    };
    present(std::make_shared<const app::OpenVolume>(path, room, stop, loading_.reporter(post), present));
  });
}

void Viewer::take_values() {
  grey_.set_values({volume_->sorted_values().begin(), volume_->sorted_values().end()},
                   QString(volume_->unit_suffix()).trimmed());
}

void Viewer::take(std::shared_ptr<const app::OpenVolume> volume) {
  const VolumeGrid& grid = volume->grid();
  if (!volume_ || volume_->grid().size != grid.size) {
    cursor_ = {grid.size[0] / 2, grid.size[1] / 2, grid.size[2] / 2};
    look_.turn_deg = {};
    look_.clip.reset();
  }
  volume_ = std::move(volume);
  slice_grid_ = app::turned_grid(grid, look_.turn_deg);
  cursor_ = slice_grid_.nearest(cursor_);
  take_values();
  Q_EMIT volume_changed();
  Q_EMIT look_changed();
}

void Viewer::show_frame(Index frame) {
  grey_.hold();
  const std::filesystem::path& path = frames_.frames.at(frame);
  show(path, to_qt(path.filename()));
}

void Viewer::clear() {
  loading_.cancel();
  volume_ = nullptr;
  frames_ = {};
  grey_.reset();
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
  cursor = slice_grid_.nearest(cursor);
  if (std::exchange(cursor_, cursor) != cursor) Q_EMIT cursor_moved();
}

void Viewer::move_cursor_to(Vec3 point) {
  if (volume_) set_cursor(voxel_near(slice_grid_, point));
}

void Viewer::change_look(const QString& step, const Look& look) {
  if (look == look_) return;
  take_step(
      *history_, step, Step::gesture, [this, look] { apply_look(look); },
      [this, before = look_] { apply_look(before); });
}

void Viewer::apply_look(const Look& look) {
  if (std::exchange(look_, look).turn_deg != look.turn_deg && volume_) {
    const Vec3 point = cursor_mm();
    slice_grid_ = app::turned_grid(volume_->grid(), look.turn_deg);
    cursor_ = voxel_near(slice_grid_, point);
  }
  Q_EMIT look_changed();
}

app::VoxelBox Viewer::clip_box() const {
  // A step of the history may have been meant for a larger volume.
  app::VoxelBox box = look_.clip.value_or(volume_->grid().all());
  for (int axis = 0; axis < 3; ++axis) box[axis] = box[axis].clamped(volume_->grid().size[axis]);
  return box;
}

}  // namespace recon::gui
