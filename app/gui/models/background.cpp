#include "app/gui/models/background.hpp"

#include <utility>

#include "app/core/runs/labels.hpp"
#include "app/gui/text.hpp"

namespace recon::gui {

Background::Background() : thread_([this](const std::stop_token& closing) { serve(closing); }) {}

Background::~Background() {
  const std::scoped_lock lock(mutex_);
  waiting_ = nullptr;
  stop_.request_stop();
}

void Background::start(Work work) {
  {
    const std::scoped_lock lock(mutex_);
    std::exchange(stop_, {}).request_stop();
    waiting_ = std::move(work);
  }
  wake_.notify_one();
  set_busy(true);
}

void Background::cancel() {
  {
    const std::scoped_lock lock(mutex_);
    stop_.request_stop();
    waiting_ = nullptr;
  }
  set_busy(false);
}

void Background::set_busy(bool busy) {
  if (std::exchange(busy_, busy) != busy) Q_EMIT busy_changed();
}

std::function<void(double)> Background::reporter(const Post& post) {
  return [this, post, last = 0.0](double share) mutable {
    if (share < last + 0.01) return;
    last = share;
    post([this, share] { Q_EMIT progressed(share); });
  };
}

void Background::serve(const std::stop_token& closing) {
  for (std::unique_lock lock(mutex_); wake_.wait(lock, closing, [&] { return waiting_ != nullptr; });
       lock.lock()) {
    const Work work = std::exchange(waiting_, nullptr);
    const std::stop_token stop = stop_.get_token();
    lock.unlock();
    const Post post = [this, stop](std::function<void()> function) {
      const auto deliver = [stop, function = std::move(function)] {
        if (!stop.stop_requested()) function();
      };
      QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    };
    try {
      work(stop, post);
    } catch (const std::bad_alloc&) {
      post([this] { Q_EMIT failed("There is not enough memory."); });
    } catch (const std::exception& error) {
      post([this, message = to_qt(app::with_labels(error.what()))] { Q_EMIT failed(message); });
    }
    post([this] { set_busy(false); });
  }
}

}  // namespace recon::gui
