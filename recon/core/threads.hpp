#pragma once

#include <functional>
#include <memory>

#include "recon/core/index.hpp"

namespace recon {

/// Returns how many cores this process may use.
int available_cores();

/// This is a team of worker threads. No result may depend on its size, or on which worker ran which item.
class Threads {
 public:
  explicit Threads(int count);
  ~Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  [[nodiscard]] int count() const { return count_; }

  /// Calls `task` for each item in [0, items) and rethrows the first exception.
  void for_each(Index items, const std::function<void(Index)>& task) const;

  /// Inside a task, this returns a number below count() that no other running task of the team has.
  static int worker();

 private:
  struct Arena;
  int count_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace recon
