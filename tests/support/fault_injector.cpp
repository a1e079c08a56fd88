// This library for LD_PRELOAD makes one of a program's calls on files go wrong.
//
//   FAULT_CALLS  which functions count, such as "pwrite rename"
//   FAULT_UNDER  only calls on paths that hold this text count
//   FAULT_AT     which of those calls it is, from 1
//   FAULT        "errno N" for that call and all later ones, "once N" for it alone, "signal N",
//                "lose" to do nothing and report success, "hang", or "remove PATH"
//   FAULT_LOG    a file that is made when it strikes
//   FAULT_TRACE  a file that gets a line for each call that counts
//   FAULT_DISK   "plain" for a disk without links, exchanges or nameless files, such as a stick; "smb" for
//                one whose locks are mandatory too, so that no other descriptor reaches what flock() has
//                locked
//   FAULT_NODE   replaces the machine's name, for the program alone

// Fortification is off because the C library would otherwise define open() in its header.
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <thread>

namespace {

std::atomic<int> calls = 0;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

int number_in(std::string_view text) { return std::stoi(std::string(text)); }

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

int fail_with(int error) {
  errno = error;
  return -1;
}

bool has_links() { return setting("FAULT_DISK").empty(); }

/// Returns whether a share would refuse to let a new descriptor use the file.
bool is_barred(int file) {
  if (setting("FAULT_DISK") != "smb") return false;
  if (flock(file, LOCK_SH | LOCK_NB) != 0) return true;
  flock(file, LOCK_UN);
  return false;
}

/// Returns `success` if the call is lost, and otherwise what `real` gives.
template <class Result, class Real>
Result intercept(std::string_view call, std::string_view path, Result success, const Real& real) {
  constexpr auto kAbsent = std::string_view::npos;
  if ((" " + std::string(setting("FAULT_CALLS")) + " ").find(" " + std::string(call) + " ") == kAbsent ||
      path.find(setting("FAULT_UNDER")) == kAbsent)
    return real();
  if (FILE* trace = std::fopen(std::string(setting("FAULT_TRACE")).c_str(), "a")) {
    std::fputs((std::string(call) + " " + std::string(path) + "\n").c_str(), trace);
    std::fclose(trace);
    return real();
  }
  const std::string_view fault = setting("FAULT");
  const std::string_view argument = fault.substr(fault.find(' ') + 1);
  const int late = ++calls - number_in(setting("FAULT_AT"));
  if (late == 0 && !setting("FAULT_LOG").empty())
    close(creat(std::string(setting("FAULT_LOG")).c_str(), 0600));
  if ((late >= 0 && fault.starts_with("errno")) || (late == 0 && fault.starts_with("once"))) {
    return fail_with(number_in(argument));
  }
  if (late != 0) return real();
  if (fault == "lose") return success;
  if (fault == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
  if (fault.starts_with("remove")) unlinkat(AT_FDCWD, std::string(argument).c_str(), 0);
  if (fault.starts_with("signal")) {
    kill(getpid(), number_in(argument));
    usleep(20000);  // The pause lets the signal be handled at this stage.
  }
  return real();
}

template <class Result, class... Arguments>
Result pass_on(const char* call, std::string_view path, Result success, Arguments... arguments) {
  return intercept(call, path, success, [&] {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, call))(arguments...);
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t count, off_t offset) {
  return pass_on("pwrite", path_of(file), static_cast<ssize_t>(count), file, bytes, count, offset);
}

ssize_t write(int file, const void* bytes, size_t count) {
  return pass_on("write", path_of(file), static_cast<ssize_t>(count), file, bytes, count);
}

ssize_t pread(int file, void* bytes, size_t count, off_t offset) {
  return pass_on("pread", path_of(file), static_cast<ssize_t>(count), file, bytes, count, offset);
}

int fallocate(int file, int mode, off_t offset, off_t length) {
  return pass_on("fallocate", path_of(file), 0, file, mode, offset, length);
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  if (!has_links()) return fail_with(EPERM);
  return pass_on("linkat", to, 0, from_folder, from, to_folder, to, flags);
}

int link(const char* from, const char* to) noexcept {
  return has_links() ? pass_on("link", to, 0, from, to) : fail_with(EPERM);
}

int symlink(const char* way, const char* name) noexcept {
  return has_links() ? pass_on("symlink", name, 0, way, name) : fail_with(EPERM);
}

int unlink(const char* name) noexcept { return pass_on("unlink", name, 0, name); }

int fsync(int file) { return pass_on("fsync", path_of(file), 0, file); }

int open(const char* path, int flags, ...) {
  const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = nameless || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (nameless && !has_links()) return fail_with(EOPNOTSUPP);
  const int file = openat(AT_FDCWD, path, flags, mode);
  if (file < 0 || !is_barred(file)) return file;
  close(file);
  return fail_with(EACCES);
}

int rename(const char* from, const char* to) noexcept { return pass_on("rename", to, 0, from, to); }

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) noexcept {
  if (!has_links() && flags == RENAME_EXCHANGE) return fail_with(EINVAL);
  return pass_on("renameat2", to, 0, from_folder, from, to_folder, to, flags);
}

int uname(utsname* system) noexcept {
  const auto status = static_cast<int>(syscall(SYS_uname, system));
  const std::string_view node = setting("FAULT_NODE");
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  if (!node.empty() && std::string_view(caller.dli_fname).ends_with("/recon"))
    system->nodename[node.copy(system->nodename, sizeof system->nodename - 1)] = 0;
  return status;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
