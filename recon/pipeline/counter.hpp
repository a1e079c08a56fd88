#pragma once

#include <condition_variable>
#include <mutex>

#include "recon/core/error.hpp"
#include "recon/core/index.hpp"

namespace recon {

/// Counts how many items one stage has finished, for another stage to wait on.
class Counter {
 public:
  void increment() {
    {
      const std::scoped_lock lock(mutex_);
      ++value_;
    }
    changed_.notify_all();
  }

  /// Throws Cancelled once a stop is requested.
  void wait_for(Index value, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return value_ >= value; });
    throw_if_stopped(stop);
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Index value_ = 0;
};

}  // namespace recon
