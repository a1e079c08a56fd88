#include "recon/core/threads.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <array>
#include <optional>

// These exist only under ThreadSanitizer, which cannot see into oneTBB and must be told how it orders tasks.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_acquire(const void* token);
extern "C" [[gnu::weak]] void __tsan_release(const void* token);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace recon {
namespace {

/// Tells ThreadSanitizer that this scope follows each earlier release of `after`, and releases `before`.
class Order {
 public:
  Order(const void* after, const void* before) : before_(before) {
    if (__tsan_acquire != nullptr) __tsan_acquire(after);
  }
  ~Order() { release(before_); }
  Order(const Order&) = delete;
  Order& operator=(const Order&) = delete;

  static void release(const void* token) {
    if (__tsan_release != nullptr) __tsan_release(token);
  }

 private:
  const void* before_;
};

}  // namespace

int available_cores() { return tbb::info::default_concurrency(); }

struct Threads::Arena {
  std::optional<tbb::global_control> oversubscription;
  tbb::task_arena tasks;
  std::vector<char> worker_tokens;
};

Threads::Threads(int count) : count_(count), arena_(std::make_unique<Arena>()) {
  if (count > available_cores()) {
    arena_->oversubscription.emplace(tbb::global_control::max_allowed_parallelism, count);
  }
  arena_->tasks.initialize(count);
  arena_->worker_tokens.resize(count + 1);
}

Threads::~Threads() = default;

void Threads::for_each(Index items, const std::function<void(Index)>& task) const {
  const std::array<char, 2> tokens{};
  const auto& [begun, ended] = tokens;
  Order::release(&begun);
  const auto in_order = [&](Index item) {
    const char* own = &arena_->worker_tokens[std::min(worker(), count_)];
    const Order within_call(&begun, &ended);
    const Order within_worker(own, own);
    task(item);
  };
  try {
    arena_->tasks.execute([&] { tbb::parallel_for(Index{0}, items, in_order); });
  } catch (...) {
    const Order after_tasks(&ended, &ended);
    throw;
  }
  const Order after_tasks(&ended, &ended);
}

int Threads::worker() { return tbb::this_task_arena::current_thread_index(); }

}  // namespace recon
