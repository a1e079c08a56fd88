#include "recon/core/threads.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>

namespace recon {

int available_cores() { return tbb::info::default_concurrency(); }

struct Threads::Arena {
  std::optional<tbb::global_control> oversubscription;
  tbb::task_arena tasks;
};

Threads::Threads(int count) : count_(count), arena_(std::make_unique<Arena>()) {
  if (count > available_cores()) {
    arena_->oversubscription.emplace(tbb::global_control::max_allowed_parallelism, count);
  }
  arena_->tasks.initialize(count);
}

Threads::~Threads() = default;

void Threads::for_each(Index items, const std::function<void(Index)>& task) const {
  arena_->tasks.execute([&] { tbb::parallel_for(Index{0}, items, task); });
}

int Threads::worker() { return tbb::this_task_arena::current_thread_index(); }

}  // namespace recon
