#pragma once

#include <string>
#include <vector>

namespace recon::io {

/// A command is a program and its arguments, ready to be started where nothing may be allocated.
class Command {
 public:
  Command(const std::string& program, const std::vector<std::string>& arguments);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command() = default;

  /// Turns this process into the program, with no signal blocked. It returns only if that fails, with errno
  /// set.
  void replace_process() const;
  /// Does the same in a child, which is then told to end when its parent does.
  void replace_child() const;

 private:
  std::vector<std::string> words_;
  std::vector<char*> pointers_;
};

bool standard_error_is_terminal();

}  // namespace recon::io
