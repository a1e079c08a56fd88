#include "app/gui/pages/projections_page.hpp"

#include <QPainter>

#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

constexpr int kFrameMs = 40;
/// A turn takes about this many frames, however many views it has.
constexpr int kFramesATurn = 180;

void draw_marked_row(QPainter& painter, const ImageView& view, double row) {
  painter.setPen(QPen(kAxisColours[2], 1, Qt::DotLine));
  painter.drawLine(view.to_widget({-0.5, row}),
                   view.to_widget({static_cast<double>(view.frame().size.columns) - 0.5, row}));
}

/// The settings count columns (0) and rows (1) before cropping and binning.
Index whole_image_pixel(const app::LiveScan& live, int axis, Index shown) {
  const io::ProjectionSettings& settings = live.scan().settings.projections;
  return shown * settings.bin + settings.crop_px[axis];
}

}  // namespace

ProjectionsPage::ProjectionsPage(Workspace& workspace)
    : Page(workspace),
      view_(slider("View", "Which projection is shown")),
      play_(button("Play", "Runs through the projections")),
      readout_(label("", "muted")) {
  play_->setCheckable(true);
  named(corrected_, "Corrected", "Shows line integrals, after flat, dark and every correction but Paganin's");
  readout_->setFixedWidth(fontMetrics().horizontalAdvance("column 8888, row 8888: 88888"));
  QSplitter* below = splitter(Qt::Horizontal, {{sinogram_, 1}, {sketch_, 1}});
  setLayout(column({holder(row({play_, {view_, 1}, corrected_, readout_}, 6, 10)),
                    {splitter(Qt::Vertical, {{projection_, 3}, {below, 2}}), 1}},
                   0, 0));
  projection_->set_overlay([this](QPainter& painter) { draw_over_projection(painter); });
  sinogram_->set_overlay([this](QPainter& painter) { draw_over_sinogram(painter); });

  connect(&workspace.document, &ScanDocument::analysed, this, &Page::invalidate);
  connect(&workspace.document, &ScanDocument::replaced, this, [this] {
    row_ = -1;
    view_->setValue(0);
    for (ImageView* view : {projection_, sinogram_}) view->set_camera({});
    invalidate();
  });
  connect(corrected_, &QCheckBox::toggled, this, &Page::invalidate);
  connect(view_, &QSlider::valueChanged, this, &ProjectionsPage::load_projection);
  connect(&projection_work_, &Background::failed, projection_, &ImageView::show_message);
  connect(&sinogram_work_, &Background::failed, sinogram_, &ImageView::show_message);
  connect_gestures();
}

void ProjectionsPage::connect_gestures() {
  connect(play_, &QPushButton::toggled, this,
          [this](bool playing) { playing ? clock_.start(kFrameMs) : clock_.stop(); });
  connect(&clock_, &QTimer::timeout, this, [this] {
    if (!projection_work_.busy())
      view_->setValue((view_->value() + 1 + view_->maximum() / kFramesATurn) % (view_->maximum() + 1));
  });
  const auto step_view = [this](int steps) { view_->setValue(view_->value() + steps); };
  const auto choose_row = [this](Index row) {
    row_ = std::clamp<Index>(row, 0, projection_->frame().size.rows - 1);
    projection_->update();
    load_sinogram();
  };
  connect(projection_, &ImageView::stepped, this, step_view);
  connect(projection_, &ImageView::dragged, this, [=](QLineF drag) { choose_row(std::lround(drag.y2())); });
  connect(projection_, &ImageView::nudged, this,
          [=, this](int across, int down) { down != 0 ? choose_row(row_ + down) : step_view(across); });
  connect(projection_, &ImageView::hovered, this, &ProjectionsPage::describe);
  connect(sinogram_, &ImageView::stepped, this, [=, this](int steps) { choose_row(row_ - steps); });
  connect(sinogram_, &ImageView::dragged, this, [this](QLineF drag) { view_->setValue(qRound(drag.y2())); });
}

void ProjectionsPage::refresh() {
  live_ = workspace().document.live();
  window_.reset();
  if (!live_ || !live_->scan().has_images()) {
    projection_work_.cancel();
    sinogram_work_.cancel();
    projection_->show_message(
        live_ ? "The images cannot be shown until the settings marked in red are put right." : "Opening…");
    sinogram_->show_message("");
    sketch_->show_scan(live_ = nullptr, 0);
    return;
  }
  const Geometry& geometry = live_->scan().acquisition.geometry;
  if (row_ < 0 || row_ >= geometry.size.rows) row_ = geometry.size.rows / 2;
  view_->setMaximum(static_cast<int>(geometry.view_count() - 1));
  load_projection();
  load_sinogram();
}

void ProjectionsPage::load_projection() {
  if (!live_) return;
  const Index view = view_->value();
  sketch_->show_scan(live_, view);
  sinogram_->update();
  projection_work_.start([this, live = live_, view, corrected = corrected_->isChecked(), held = window_](
                             const auto& stop, const auto& post) {
    const auto picture =
        std::make_shared<const app::Picture>(live->projection(view, corrected, app::host_context({}, stop)));
    const app::Window window = held ? *held : app::automatic_window(app::sorted_sample(picture->values));
    post([=, this] {
      const Acquisition& scan = live->scan().acquisition;
      const recon::View& at = scan.geometry.views[view];
      // A detector of a few rows would be a hairline, so it is stretched.
      const bool thin = picture->size.columns > 20 * picture->size.rows;
      window_ = window;
      projection_->show_picture(
          picture, {picture->size, {thin ? 0 : at.pixel_mm()[0], at.pixel_mm()[1]}, false, {}}, window);
      projection_->set_caption(
          text("{} ({} of {})", scan.projections->name(view), view + 1, scan.geometry.view_count()));
    });
  });
}

void ProjectionsPage::load_sinogram() {
  if (!live_) return;
  if (sinogram_->picture() == nullptr) sinogram_->show_message("Reading the sinogram…");
  sinogram_work_.start([this, live = live_, row = row_, corrected = corrected_->isChecked()](
                           const auto& stop, const auto& post) {
    const auto picture =
        std::make_shared<const app::Picture>(live->sinogram(row, corrected, app::host_context({}, stop)));
    post([=, this, window = app::automatic_window(app::sorted_sample(picture->values))] {
      sinogram_->show_picture(picture, {picture->size, {}, false, {}}, window);
      sinogram_->set_caption(text("Sinogram of row {}", whole_image_pixel(*live, 1, row)));
    });
  });
}

void ProjectionsPage::draw_over_projection(QPainter& painter) const {
  if (!live_) return;
  const auto axis_at = [&](double row) {
    return projection_->to_widget({axis_column(live_->resolved().scan.whole().geometry(),
                                               live_->resolved().scan.orbit(), view_->value(), row),
                                   row});
  };
  draw_marked_row(painter, *projection_, static_cast<double>(row_));
  painter.setPen(QPen(kMarker, 1.2, Qt::DashLine));
  painter.drawLine(axis_at(-0.5), axis_at(static_cast<double>(projection_->frame().size.rows) - 0.5));
}

void ProjectionsPage::draw_over_sinogram(QPainter& painter) const {
  if (!live_) return;
  const Index views = live_->scan().acquisition.geometry.view_count();
  QPolygonF axis;
  for (Index view = 0; view < views; view += ceil_div(views, sinogram_->height())) {
    axis << sinogram_->to_widget(
        {axis_column(live_->resolved().scan.whole().geometry(), live_->resolved().scan.orbit(), view,
                     static_cast<double>(row_)),
         static_cast<double>(view)});
  }
  draw_marked_row(painter, *sinogram_, view_->value());
  painter.setPen(QPen(kMarker, 1.2, Qt::DashLine));
  painter.drawPolyline(axis);
}

void ProjectionsPage::describe(std::optional<QPointF> position) {
  readout_->clear();
  if (!position || !live_) return;
  readout_->setText(text("column {}, row {}: {:.5g}",
                         whole_image_pixel(*live_, 0, std::lround(position->x())),
                         whole_image_pixel(*live_, 1, std::lround(position->y())),
                         projection_->picture()->at(position->x(), position->y())));
}

}  // namespace recon::gui
