#pragma once

#include <deque>

#include "gpu/runtime/owners.hpp"

namespace recon::gpu {

/// Adds up, from events, the device's time on the work of one stage. Only one thread may use it.
class StageClock {
 public:
  StageClock(const Stream& stream, const char* stage) : stream_(&stream), stage_(stage) {}

  /// `enqueue` must not make the stream wait for another, or the wait is counted.
  template <class Enqueue>
  void time(const Enqueue& enqueue) {
    while (!open_.empty() && open_.front().end.done(stage_)) settle_oldest();
    const Interval& interval = open_.emplace_back();
    interval.start.record(*stream_);
    enqueue();
    interval.end.record(*stream_);
  }

  /// Blocks until no more than `count` of the timed pieces of work are unfinished.
  void wait_until_at_most(std::size_t count) {
    while (open_.size() > count) settle_oldest();
  }

  /// Waits for all the work.
  double seconds() {
    wait_until_at_most(0);
    return seconds_;
  }

 private:
  struct Interval {
    Event start;
    Event end;
  };

  void settle_oldest() {
    const Interval& oldest = open_.front();
    oldest.end.synchronize(stage_);
    seconds_ += oldest.end.seconds_since(oldest.start, stage_);
    open_.pop_front();
  }

  const Stream* stream_;
  const char* stage_;
  std::deque<Interval> open_;
  double seconds_ = 0;
};

}  // namespace recon::gpu
