#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

#include "recon/core/stopwatch.hpp"

namespace recon::test {

Process::Process(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t n = 0; n < command.size(); ++n) words[n] = command[n].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, (streams_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, (streams_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  // A shell that runs the tests in the background leaves SIGINT ignored.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  if (posix_spawnp(&id_, words[0], &files, &attributes, words.data(), environ) != 0) id_ = -1;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

Process::~Process() {
  signal(SIGKILL);
  if (id_ > 0) waitpid(id_, nullptr, 0);
}

bool Process::wait_for_error_text(std::string_view text) const {
  for (const Stopwatch watch; watch.seconds() < 60;
       std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (read_file(streams_ / "err").find(text) != std::string::npos) return true;
  }
  return false;
}

void Process::signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

Outcome Process::wait() {
  if (id_ < 0) return {127, "", "the program was not found"};
  int status = 0;
  waitpid(std::exchange(id_, -1), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(streams_ / "out"),
          read_file(streams_ / "err")};
}

std::string recon_program() { return fs::read_symlink("/proc/self/exe").parent_path() / "recon"; }

Outcome recon(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), recon_program());
  return Process(std::move(arguments)).wait();
}

}  // namespace recon::test
