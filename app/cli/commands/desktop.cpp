

#include "app/cli/commands.hpp"
#include "io/system/command.hpp"
#include "io/system/input_file.hpp"

namespace recon::cli {

void open_desktop(const std::filesystem::path& subject) {
  constexpr std::string_view kInstead = "Use: recon --batch SCAN -o FILE.nrrd, or see 'recon --help'";
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("recon-app");

  if (!subject.empty() && !std::filesystem::exists(subject)) {
    throw InputError("{} is no command, file or folder. See 'recon --help'", subject.string());
  }
  if (!std::filesystem::exists(program))
    throw InputError("this installation has no desktop app, which is never in a Python wheel. {}", kInstead);

  std::vector<std::string> arguments;
  if (!subject.empty()) arguments.push_back(std::filesystem::absolute(subject));
  io::Command(program, arguments).replace_process();
  throw ResourceError("cannot start {}: {}. {}", program, io::last_system_error(), kInstead);
}

}  // namespace recon::cli
