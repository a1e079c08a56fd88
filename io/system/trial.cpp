#include "io/system/trial.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"

namespace recon::io {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): a signal handler has nothing else
bool is_trial_process = false;
std::atomic<Index> trial_step_seconds = 0;
std::atomic<Index> trial_step_bytes = 0;
// NOLINTEND(*-avoid-non-const-global-variables)

/// Returns the processor's seconds and the most bytes of memory that this process has used so far.
std::pair<Index, Index> trial_usage() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {usage.ru_utime.tv_sec + usage.ru_stime.tv_sec, usage.ru_maxrss * 1024};
}

/// The memory is watched, not limited: after an allocation that failed, the work would take another course
/// than it will in the parent.
void end_trial_if_past_limits(int /*signal*/) {
  const auto [seconds, bytes] = trial_usage();
  if (seconds - trial_step_seconds >= kMostTrialSeconds || bytes - trial_step_bytes > kMostTrialBytes)
    _exit(1);
}

[[noreturn]] void run_trial(const std::function<void()>& work, const Descriptor& verdict) {
  is_trial_process = true;
  note_trial_progress();
  // A crash is to leave no core file and no message, and to call no handler of the parent's.
  prctl(PR_SET_DUMPABLE, 0);
  close(STDERR_FILENO);
  for (const int crash : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) std::signal(crash, SIG_DFL);

  std::signal(SIGPROF, end_trial_if_past_limits);
  sigset_t others{};
  sigfillset(&others);
  sigdelset(&others, SIGPROF);
  pthread_sigmask(SIG_SETMASK, &others, nullptr);
  constexpr timeval kTick{0, 2000};
  constexpr itimerval kTimer{kTick, kTick};
  setitimer(ITIMER_PROF, &kTimer, nullptr);

  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the parent will meet the same error
  }
  _exit(write(verdict.get(), "y", 1) == 1 ? 0 : 1);
}

}  // namespace

bool survives_trial(const std::function<void()>& work) {
  // The verdict comes through a pipe, since a program that embeds this one may take or ignore exit statuses.
  std::array<int, 2> ends{};
  if (is_trial_process || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return true;
  const Descriptor from_child(ends[0]);
  const Descriptor to_parent(ends[1]);
  const pid_t child = fork();
  if (child < 0) return true;
  if (child == 0) run_trial(work, to_parent);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  char verdict = 0;
  return read(from_child.get(), &verdict, 1) == 1;
}

void note_trial_progress() {
  if (is_trial_process) std::tie(trial_step_seconds, trial_step_bytes) = trial_usage();
}

}  // namespace recon::io
