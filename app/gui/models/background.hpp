#pragma once

#include <QObject>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace recon::gui {

/// Does slow work off the window's thread, one piece at a time. A new piece cancels the one before, and
/// nothing that a cancelled piece posts is delivered.
class Background : public QObject {
  Q_OBJECT

 public:
  /// Runs a function on the window's thread.
  using Post = std::function<void(std::function<void()>)>;
  using Work = std::function<void(const std::stop_token&, const Post&)>;

  Background();
  ~Background() override;

  void start(Work work);
  void cancel();
  [[nodiscard]] bool busy() const { return busy_; }

  /// Returns a callback for the work's progress, which emits progressed() for each percent.
  [[nodiscard]] std::function<void(double)> reporter(const Post& post);

 Q_SIGNALS:
  void busy_changed();
  void progressed(double share);
  void failed(const QString& message);

 private:
  void serve(const std::stop_token& closing);
  void set_busy(bool busy);

  bool busy_ = false;
  std::mutex mutex_;  // This guards the next two members.
  Work waiting_;
  std::stop_source stop_;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

}  // namespace recon::gui
