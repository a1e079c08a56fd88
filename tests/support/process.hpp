#pragma once

#include <sys/types.h>

#include "tests/support/scratch.hpp"

namespace recon::test {

struct Outcome {
  int status = 0;  ///< If a signal ended the process, this is 128 + its number.
  std::string out;
  std::string err;
};

/// Runs a program, which is found on the PATH if its name has no slash.
class Process {
 public:
  explicit Process(std::vector<std::string> command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Returns false if a minute passes first.
  [[nodiscard]] bool wait_for_error_text(std::string_view text) const;
  void signal(int number) const;
  Outcome wait();

 private:
  Scratch streams_;
  pid_t id_ = -1;
};

/// Returns the program that was built with the tests.
std::string recon_program();

Outcome recon(std::vector<std::string> arguments);

}  // namespace recon::test
