#include "io/system/command.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace recon::io {

Command::Command(const std::string& program, const std::vector<std::string>& arguments) : words_{program} {
  words_.insert(words_.end(), arguments.begin(), arguments.end());
  for (std::string& word : words_) pointers_.push_back(word.data());
  pointers_.push_back(nullptr);
}

void Command::replace_process() const {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  execv(pointers_.front(), pointers_.data());
}

void Command::replace_child() const {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGPIPE, SIG_DFL);
  replace_process();
}

bool standard_error_is_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace recon::io
