#include "app/gui/pages/difference_page.hpp"

#include "app/core/viewing/resample.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::gui {

DifferencePage::DifferencePage(Workspace& workspace)
    : Page(workspace),
      worst_(button("Go to the worst voxel", "Moves the crosshair to the largest difference")),
      readout_(named(label("", "muted"), "Difference readout", "The voxel under the crosshair")) {
  named(plane_, "Difference plane", "The direction of the slices")->addItems(plane_names());
  profile_->setToolTip("Click to go to a slice's worst voxel");
  readout_->setMinimumWidth(1);
  map_->set_colour_map(ColourMap::difference);
  slice_->setContentsMargins(0, 0, qRound(kColourBarRoom), 0);  // Both pictures then have one scale.
  named(range_, "Difference range", "The difference that gets the brightest colour")
      ->setMinimumWidth(14 * fontMetrics().averageCharWidth());
  named(flicker_, "Flicker", "Shows the two volumes in turn, so that what differs seems to move");
  QSplitter* pair = splitter(Qt::Horizontal, {{slice_, 1}, {map_, 1}});
  setLayout(column({holder(row({plane_, flicker_, worst_, {}, label("Range ±"), range_}, 4, 10)),
                    {splitter(Qt::Vertical, {{pair, 4}, {profile_, 1}}), 1},
                    holder(row({readout_}, 4))},
                   0, 0));
  link(*slice_, *map_);
  link(*map_, *slice_);

  connect(&workspace.comparer, &Comparer::changed, this, &Page::invalidate);
  connect(plane_, &QComboBox::currentIndexChanged, this, &DifferencePage::load_slices);
  connect(worst_, &QPushButton::clicked, this, [this] { go_to_worst(comparison()->total); });
  connect(profile_, &Plot::dragged, this, [this](double /*from*/, double to) {
    const auto& slices = comparison()->slices;
    const Index k = std::clamp<Index>(std::lround(to), 0, std::ssize(slices) - 1);
    // Many slices may share a pixel of the plot, so the worst near the pointer is meant.
    const Range near =
        Range{k, k + 1}.widened(2 * std::ssize(slices) / profile_->width()).clamped(std::ssize(slices));
    const Difference there = total_difference(std::span(slices).subspan(near.begin, near.size()));
    there.worst ? go_to_worst(there) : move_to({cursor_[0], cursor_[1], k});
  });
  connect(range_, &NumberEdit::changed, this, &DifferencePage::show_range);
  connect(flicker_, &QCheckBox::toggled, this, [this](bool on) {
    constexpr int kFlickerMs = 500;
    on ? flicker_clock_.start(kFlickerMs) : flicker_clock_.stop();
    side_ = 0;
    show_side();
  });
  connect(&flicker_clock_, &QTimer::timeout, this, [this] {
    side_ = 1 - side_;
    if (isVisible()) show_side();
  });
  connect(&work_, &Background::failed, map_, &ImageView::show_message);
}

const app::Comparison* DifferencePage::comparison() const {
  const auto& verdict = workspace().comparer.verdict();
  return verdict && verdict->comparison ? &*verdict->comparison : nullptr;
}

void DifferencePage::link(ImageView& view, ImageView& twin) {
  view.set_overlay([this, &view](QPainter& painter) { view.draw_crosshair(painter, cursor_, plane()); });
  const auto moved_by = [this](Index across, Index up, Index through) {
    VoxelIndex voxel = cursor_;
    voxel[plane().across] += across;
    voxel[plane().up] += up;
    voxel[plane().normal] += through;
    move_to(voxel);
  };
  connect(&view, &ImageView::camera_moved, this, [&] { twin.set_camera(view.camera()); });
  connect(&view, &ImageView::stepped, this, [=](int steps) { moved_by(0, 0, steps); });
  connect(&view, &ImageView::nudged, this, [=](int across, int up) { moved_by(across, up, 0); });
  connect(&view, &ImageView::dragged, this, [=, this](QLineF drag) {
    moved_by(std::lround(drag.x2()) - cursor_[plane().across], std::lround(drag.y2()) - cursor_[plane().up],
             0);
  });
}

void DifferencePage::refresh() {
  const app::Comparison* found = comparison();
  worst_->setEnabled(found != nullptr && found->grid_difference.empty() && found->total.worst);
  if (found == nullptr) {
    work_.cancel();
    const auto& verdict = workspace().comparer.verdict();
    slice_->show_message(verdict ? "These two cannot be compared voxel by voxel."
                                 : "Nothing is being compared.");
    map_->show_message(verdict ? "One of them is no longer kept. Select it, and Check makes it again."
                               : "Reconstruct twice, or pick two runs.");
    sides_ = {};
    profile_->show_series({});
    readout_->clear();
    return;
  }
  Plot::Series series{"Largest difference in each z slice",
                      {},
                      -0.5,
                      static_cast<double>(found->slices.size()) - 0.5,
                      "",
                      true};
  for (const Difference& slice : found->slices) series.values.push_back(slice.max_abs);
  profile_->show_series(std::move(series));
  if (!found->grid_difference.empty())
    profile_->show_message(
        "The grids differ, so the second volume is interpolated onto the first one's. That adds differences "
        "of its own, most of all at edges.");
  const auto size = found->grid.size;
  const auto& shown = workspace().viewer.volume();
  cursor_ = shown && shown->grid().size == size ? workspace().viewer.cursor()
                                                : VoxelIndex{size[0] / 2, size[1] / 2, size[2] / 2};
  load_slices();
}

void DifferencePage::move_to(VoxelIndex voxel) {
  const VolumeGrid& grid = comparison()->grid;
  const bool same_slice =
      std::exchange(cursor_, grid.nearest(voxel))[plane().normal] == grid.nearest(voxel)[plane().normal];
  Viewer& viewer = workspace().viewer;
  if (viewer.volume() && viewer.volume()->grid().size == grid.size) viewer.set_cursor(cursor_);
  same_slice ? describe() : load_slices();
}

void DifferencePage::go_to_worst(const Difference& difference) {
  move_to(difference.worst.value_or(cursor_));
  const auto share = [&](int axis) {
    return (static_cast<double>(cursor_[axis]) + 0.5) / static_cast<double>(comparison()->grid.size[axis]);
  };
  for (ImageView* view : {slice_, map_})
    view->set_camera({view->camera().zoom, {share(plane().across), share(plane().up)}});
}

void DifferencePage::load_slices() {
  if (comparison() == nullptr) return;
  work_.start([this, verdict = workspace().comparer.verdict(), found = comparison(), plane = plane(),
               index = cursor_[plane().normal]](const auto& stop, const auto& post) {
    const bool resampled = !found->grid_difference.empty();
    const auto a = std::make_shared<const app::Picture>(
        app::read_slice(*io::open_volume(verdict->a.volume), plane, index, stop));
    const auto other = io::open_volume(verdict->b.volume);
    const auto b = std::make_shared<const app::Picture>(
        resampled ? app::resample(app::VoxelSource::of(*other), found->grid, plane, index, {}, stop)
                  : app::read_slice(*other, plane, index, stop));
    const auto difference = std::make_shared<app::Picture>(*a);
    double largest = found->total.max_abs;
    if (resampled) largest = 0;
    std::ranges::transform(a->values, b->values, difference->values.begin(), [&](float first, float second) {
      if (resampled && second == app::kOutside) return second;
      if (resampled && std::isfinite(first - second))
        largest = std::max<double>(largest, std::abs(first - second));
      return first - second;
    });
    post([=, this, window = app::automatic_window(app::sorted_sample(a->values))] {
      sides_ = {a, b};
      names_ = {to_qt(verdict->a.name), to_qt(verdict->b.name) + (resampled ? ", resampled" : "")};
      frame_ = ImageFrame::of_slice(found->grid, plane);
      window_ = window;
      show_side();
      slice_->set_caption(to_qt(app::describe_slice(found->grid, plane, index)));
      map_->show_picture(difference, frame_, {});
      map_->set_badge(names_[0] + " − " + names_[1]);
      map_->set_caption(resampled || found->total.differing > 0 ? "" : "No difference");
      range_->set_default(largest);
      show_range();
      describe();
    });
  });
}

void DifferencePage::show_side() {
  if (!sides_[side_] || comparison() == nullptr) return;
  slice_->show_picture(sides_[side_], frame_, window_);
  slice_->set_window(window_, QString(comparison()->unit_suffix).trimmed());
  slice_->set_badge(names_[side_]);
}

void DifferencePage::show_range() {
  const double range = std::abs(range_->number_or_default().value_or(0));
  if (comparison() != nullptr)
    map_->set_window({-range, range}, QString(comparison()->unit_suffix).trimmed());
}

void DifferencePage::describe() {
  slice_->update();
  map_->update();
  profile_->set_band(static_cast<double>(cursor_[2]), static_cast<double>(cursor_[2]));
  if (slice_->picture() == nullptr || map_->picture() == nullptr) return;
  const auto column = static_cast<double>(cursor_[plane().across]);
  const auto row = static_cast<double>(cursor_[plane().up]);
  readout_->setText(
      text("Voxel {}, {}, {}: {:.7g}{}, difference {:.4g}. Red is higher, blue lower, black equal.",
           cursor_[0], cursor_[1], cursor_[2], sides_[0]->at(column, row), comparison()->unit_suffix,
           map_->picture()->at(column, row)));
}

}  // namespace recon::gui
