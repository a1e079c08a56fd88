#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace recon::io {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, so that the work unwinds and leaves nothing
/// behind. A second signal ends the process at once. Must exist before any other thread does.
class Interrupts {
 public:
  Interrupts();
  ~Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }
  /// SIGUSR1 requests a stop on this token.
  [[nodiscard]] std::stop_token finish_early() const { return finish_early_.get_token(); }

  /// Returns the status that a shell reports for a process that the signal ended.
  [[nodiscard]] int status() const { return 128 + signal_; }
  /// Ends the process by the signal that arrived, so that a calling script stops too.
  [[noreturn]] void pass_on() const;

 private:
  std::stop_source stop_;
  std::stop_source finish_early_;
  std::atomic<int> signal_ = 0;
  std::jthread listener_;
};

}  // namespace recon::io
