#include "app/gui/render/render_view.hpp"

#include <QPainter>
#include <future>

#include "app/gui/theme.hpp"
#include "app/gui/widgets/legends.hpp"
#include "recon/core/error.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::gui {
namespace {

constexpr double kQuickSeconds = 0.08;
constexpr double kFineSeconds = 2;
/// A fine frame cannot be interrupted, so it waits this long for a further change.
constexpr double kPauseSeconds = 0.2;

}  // namespace

RenderView::RenderView(QString graphics_problem)
    : OrbitView("3D view", {}), problem_(std::move(graphics_problem)) {
  if (problem_.isEmpty()) surface_.create();
  connect(&work_, &Background::failed, this, [this](const QString& message) {
    problem_ = message;
    update();
  });
}

RenderView::~RenderView() {
  std::promise<void> released;
  work_.start([&](const auto& /*stop*/, const auto& /*post*/) {
    renderer_.reset();
    released.set_value();
  });
  released.get_future().wait();
}

void RenderView::show_volume(std::shared_ptr<const app::OpenVolume> volume, const RenderStyle& style,
                             const QString& unit) {
  if (volume == volume_ && style == style_) return;
  style_ = style;
  unit_ = unit;
  if (!volume || !volume_ || volume->grid().size != volume_->grid().size) {
    reset_camera();
    frame_ = {};
    work_.cancel();
    quick_frame_due_ = figure_due_ = false;
  }
  volume_ = std::move(volume);
  redraw();
}

VolumeRenderer& RenderView::renderer() {
  if (!renderer_) renderer_ = std::make_unique<VolumeRenderer>(surface_);
  return *renderer_;
}

void RenderView::draw_figure(const FigureOptions& options, const std::function<void(QImage)>& deliver) {
  if (!volume_ || !problem_.isEmpty()) throw InputError("there is no 3D view to save");
  QImage ramp(1, 256, QImage::Format_RGB32);
  for (int row = 0; row < ramp.height(); ++row)
    ramp.setPixelColor(0, row, style_.transfer.colour_at(1 - row / 255.0));
  const QSizeF canvas = options.canvas() - QSizeF(options.colour_bar ? kColourBarRoom : 0, 0);
  figure_due_ = true;
  work_.start(
      [=, this, volume = volume_, style = style_, camera = camera()](const auto& /*stop*/, const auto& post) {
        const QSize size = (canvas * (options.size.height() / canvas.height())).toSize();
        post([=, this, frame = renderer().draw(volume, style, camera, size)] {
          quick_frame_due_ = figure_due_ = false;
          deliver(options.draw([&](QPainter& painter) {
            painter.drawImage(QRectF({}, canvas), frame.image);
            if (options.scale_bar) ScaleBar(canvas, canvas.height() / frame.height_mm).draw(painter);
            if (options.colour_bar) draw_colour_bar(painter, options.canvas(), ramp, style.window, unit_);
          }));
          redraw();
        });
      });
}

void RenderView::redraw() {
  update();
  if (!volume_ || !problem_.isEmpty() || !isVisible() || figure_due_) return;
  // A quick frame is allowed to finish, or a steady drag would never show one.
  stale_ = std::exchange(quick_frame_due_, true);
  if (!stale_) start_frame(kQuickSeconds);
}

QSize RenderView::frame_size(double seconds) const {
  const QSizeF full = QSizeF(size()) * devicePixelRatio();
  const double scale = std::sqrt(seconds / seconds_per_pixel_ / (full.width() * full.height()));
  return (full * std::clamp(scale, std::min(64 / full.height(), 1.0), 1.0)).toSize();
}

void RenderView::start_frame(double seconds) {
  work_.start([this, seconds, volume = volume_, style = style_, camera = camera(),
               size = frame_size(seconds)](const std::stop_token& stop, const Background::Post& post) {
    for (const Stopwatch waited; seconds == kFineSeconds && waited.seconds() < kPauseSeconds;) {
      if (stop.stop_requested()) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    VolumeRenderer& ready = renderer();
    const Stopwatch watch;
    const RenderedFrame frame = ready.draw(volume, style, camera, size);
    post([this, frame, took = watch.seconds()] {
      frame_ = frame;
      seconds_per_pixel_ = took / (frame.image.width() * frame.image.height());
      quick_frame_due_ = false;
      update();
      // Set-up costs make a first estimate too high, so refining goes on while it gains.
      const int finer = frame_size(kFineSeconds).height();
      const int full = qRound(height() * devicePixelRatio());
      if (stale_) {
        redraw();
      } else if (finer > 1.2 * frame.image.height() || (finer == full && frame.image.height() < full)) {
        start_frame(kFineSeconds);
      }
    });
  });
}

void RenderView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), kCanvas);
  painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
  if (!problem_.isEmpty() || frame_.image.isNull()) {
    painter.setPen(kCanvasText);
    painter.drawText(rect().adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     problem_.isEmpty() ? "Drawing…" : problem_);
    return;
  }
  QRectF target({}, QSizeF(frame_.image.size()).scaled(size(), Qt::KeepAspectRatioByExpanding));
  target.moveCenter(QRectF(rect()).center());
  painter.drawImage(target, frame_.image);
  ScaleBar(size(), target.height() / frame_.height_mm).draw(painter, 76);

  const QPointF compass(38, height() - 38);
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 along = VolumeGrid{}.axes[axis];
    const QPointF arm(dot(along, camera().right()), -dot(along, camera().up()));
    painter.setPen(QPen(kAxisColours[axis], 1.5));
    painter.drawLine(compass, compass + 20 * arm);
    painter.drawText(QRectF(compass + 28 * arm - QPointF(10, 10), QSizeF(20, 20)), Qt::AlignCenter,
                     QString("xyz"[axis]));
  }
}

}  // namespace recon::gui
