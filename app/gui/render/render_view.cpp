#include "app/gui/render/render_view.hpp"

#include <QPainter>
#include <future>

#include "app/gui/theme.hpp"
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

void RenderView::show_volume(std::shared_ptr<const app::OpenVolume> volume) {
  if (!volume || !volume_ || volume->grid().size != volume_->grid().size) {
    reset_camera();
    frame_ = {};
    work_.cancel();
    quick_frame_due_ = false;
  }
  volume_ = std::move(volume);
  redraw();
}

void RenderView::set_style(const RenderStyle& style) {
  style_ = style;
  redraw();
}

void RenderView::redraw() {
  update();
  if (!volume_ || !problem_.isEmpty() || !isVisible()) return;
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
    if (!renderer_) renderer_ = std::make_unique<VolumeRenderer>(surface_);
    const Stopwatch watch;
    const QImage frame = renderer_->draw(volume, style, camera, size);
    post([this, frame, took = watch.seconds()] {
      frame_ = frame;
      seconds_per_pixel_ = took / (frame.width() * frame.height());
      quick_frame_due_ = false;
      update();
      // Set-up costs make a first estimate too high, so refining goes on while it gains.
      const int finer = frame_size(kFineSeconds).height();
      const int full = qRound(height() * devicePixelRatio());
      if (stale_) {
        redraw();
      } else if (finer > 1.2 * frame.height() || (finer == full && frame.height() < full)) {
        start_frame(kFineSeconds);
      }
    });
  });
}

void RenderView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), kCanvas);
  painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
  if (!problem_.isEmpty() || frame_.isNull()) {
    painter.setPen(kCanvasText);
    painter.drawText(rect().adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     problem_.isEmpty() ? "Drawing…" : problem_);
    return;
  }
  QRectF target({}, QSizeF(frame_.size()).scaled(size(), Qt::KeepAspectRatioByExpanding));
  target.moveCenter(QRectF(rect()).center());
  painter.drawImage(target, frame_);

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
