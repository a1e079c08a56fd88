#include "recon/core/context.hpp"

#include <cmath>
#include <mutex>

#include "recon/core/memory.hpp"

namespace recon {
namespace {

Observer& nobody() {
  static Observer observer;
  return observer;
}

}  // namespace

void require_memory(Index needed, MemoryLimit limit, std::string_view place) {
  if (needed <= limit.bytes) return;
  const Index least_mib = ceil_div(needed * limit.shared_by, kMiB);
  const std::string amount = format_bytes(limit.bytes * limit.shared_by);
  const std::string where =
      limit.shared_by > 1 ? fmt::format("{} for {} workers", place, limit.shared_by) : std::string(place);
  if (limit.set_by_user) {
    throw InputError(
        "a memory limit of {} is too small for this scan and volume; the least that works {} is {}MiB",
        amount, where, least_mib);
  }
  throw ResourceError(
      "this scan and volume need at least {} MiB {}, and only {} can be spared. Free some memory, or choose "
      "a narrower volume or larger voxels",
      least_mib, where, amount);
}

struct Context::Log {
  explicit Log(Observer& listener) : observer(&listener) {}

  Observer* observer;
  std::mutex mutex;
  Warnings warnings;
};

Context::Context(Observer* observer)
    : observer_(observer != nullptr ? observer : &nobody()), log_(std::make_shared<Log>(*observer_)) {}

Context Context::reserving(Index bytes) const {
  Context copy = *this;
  copy.reserved_bytes_ += bytes;
  return copy;
}

Worker Context::worker(Index number) const {
  Worker own = workers.at(number);
  if (number == 0) own.reserved.host += reserved_bytes_;
  return own;
}

Context Context::step(double from, double to) const {
  Context copy = *this;
  copy.first_share_ = std::lerp(first_share_, last_share_, from);
  copy.last_share_ = std::lerp(first_share_, last_share_, to);
  return copy;
}

Context Context::without_progress() const {
  Context copy = *this;
  copy.observer_ = &nobody();
  return copy;
}

Context Context::collecting_warnings() const {
  Context copy = *this;
  copy.log_ = std::make_shared<Log>(nobody());
  return copy;
}

void Context::warn(const std::string& warning) const {
  const std::scoped_lock lock(log_->mutex);
  if (std::ranges::count(log_->warnings, warning) > 0) return;
  log_->warnings.push_back(warning);
  log_->observer->warned(warning);
}

void Context::warn(const Warnings& warnings) const {
  for (const std::string& warning : warnings) warn(warning);
}

Warnings Context::warnings() const {
  const std::scoped_lock lock(log_->mutex);
  return log_->warnings;
}

void Context::begin_measuring(std::string_view what, Index least_bytes) const {
  require_memory(reserved_bytes_ + least_bytes, memory, fmt::format("for measuring {}", what));
  observer_->measuring(what);
}

void Context::progress(double share) const {
  observer_->progressed(std::lerp(first_share_, last_share_, share));
}

}  // namespace recon
