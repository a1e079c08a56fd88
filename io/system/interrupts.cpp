#include "io/system/interrupts.hpp"

#include <pthread.h>

#include <csignal>
#include <cstdlib>

namespace recon::io {
namespace {

/// Wakes the listener when the program ends. It is ignored by default, so a stray one does no harm.
constexpr int kWake = SIGURG;

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, kWake}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    // A signal that was inherited as ignored, as under nohup, stays ignored.
    if (signal == kWake || inherited.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

}  // namespace

Interrupts::Interrupts() {
  // These become errors of the call that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const sigset_t signals = awaited_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  listener_ = std::jthread([this, signals](const std::stop_token& ended) {
    for (int signal = 0; sigwait(&signals, &signal) == 0 && !ended.stop_requested();) {
      if (signal == SIGUSR1) finish_early_.request_stop();
      if (signal == kWake || signal == SIGUSR1) continue;
      signal_ = signal;
      if (!stop_.request_stop()) pass_on();
    }
  });
}

Interrupts::~Interrupts() {
  listener_.request_stop();
  pthread_kill(listener_.native_handle(), kWake);
}

void Interrupts::pass_on() const {
  const sigset_t signals = awaited_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal_);
  std::_Exit(status());
}

}  // namespace recon::io
