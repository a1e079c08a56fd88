#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <stop_token>

namespace recon {

/// Keeps the first failure of tasks that run side by side, and stops the others.
class FirstFailure {
 public:
  explicit FirstFailure(const std::stop_token& outer) : forward_(outer, [this] { stop_.request_stop(); }) {}

  /// The token requests a stop when the outer one does, or when a task fails.
  [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }

  void guard(const std::function<void()>& task) {
    try {
      task();
    } catch (...) {
      {
        const std::scoped_lock lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      stop_.request_stop();
    }
  }

  /// Call this once all tasks have ended.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forward_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace recon
