#include <unistd.h>

#include <csignal>

#include "app/cli/commands.hpp"
#include "io/system/input_file.hpp"

namespace recon::cli {

void open_desktop(const std::filesystem::path& subject) {
  constexpr std::string_view kInstead = "Use: recon --batch SCAN -o FILE.nrrd, or see 'recon --help'";
  std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("recon-app");
  std::string argument = subject.empty() ? "" : std::filesystem::absolute(subject);
  if (!subject.empty() && !std::filesystem::exists(subject)) {
    throw InputError("{} is no command, file or folder. See 'recon --help'", subject.string());
  }
  if (!std::filesystem::exists(program)) throw InputError("this build has no desktop app. {}", kInstead);

  // The app would inherit the signals that this program blocks.
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  const std::array<char*, 3> words{program.data(), argument.empty() ? nullptr : argument.data(), nullptr};
  execv(program.c_str(), words.data());
  throw ResourceError("cannot start {}: {}. {}", program, io::last_system_error(), kInstead);
}

}  // namespace recon::cli
