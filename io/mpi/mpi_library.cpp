#include "io/mpi/mpi_library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "recon/core/error.hpp"

namespace recon::mpi {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = "libmpi.so.40";

std::vector<fs::path> folders_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  std::vector<fs::path> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

/// mpirun, or its daemon on this node, among this process's ancestors. Empty if there is none.
fs::path own_launcher() {
  std::error_code ignored;
  for (pid_t process = getppid(); process > 1;) {
    const fs::path folder = fmt::format("/proc/{}", process);
    fs::path program = fs::read_symlink(folder / "exe", ignored);
    for (const char* name : {"mpirun", "orterun", "orted", "prte", "prted"}) {
      if (program.filename() == name) return program;
    }
    process = 0;
    std::ifstream status(folder / "status");
    for (std::string word; status >> word && !(word == "PPid:" && status >> process);) {
    }
  }
  return {};
}

/// Empty if the installation of that program has none.
fs::path library_of(const fs::path& program) {
  std::error_code ignored;
  const fs::path prefix = fs::canonical(program, ignored).parent_path().parent_path();
  for (const char* folder : {"lib", "lib64", "lib/x86_64-linux-gnu"}) {
    if (!prefix.empty() && fs::exists(prefix / folder / kName, ignored)) return prefix / folder / kName;
  }
  return {};
}

/// A library of another version than the launcher's fails, or takes each rank to be alone.
fs::path find_library() {
  if (const char* named = std::getenv("RECON_MPI_LIBRARY"); named != nullptr && *named != 0) return named;
  if (fs::path found = library_of(own_launcher()); !found.empty()) return found;
  for (const fs::path& folder : folders_in("LD_LIBRARY_PATH")) {
    if (std::error_code ignored; fs::exists(folder / kName, ignored)) return folder / kName;
  }
  for (const fs::path& folder : folders_in("PATH")) {
    if (fs::path found = library_of(folder / "mpirun"); !found.empty()) return found;
  }
  return kName;
}

}  // namespace

MpiLibrary::MpiLibrary() : path_(find_library()) {
  // Open MPI's plug-ins look for its symbols among the global ones.
  constexpr int kFlags = RTLD_NOW | RTLD_GLOBAL;
  // Version 4's other parts, which the loader would first seek among this program's own libraries.
  for (const char* part : {"libopen-pal.so.40", "libopen-rte.so.40"}) {
    if (path_.has_parent_path()) dlopen((path_.parent_path() / part).c_str(), kFlags);
  }
  handle_ = dlopen(path_.c_str(), kFlags);
  if (handle_ == nullptr) {
    throw InputError(
        "--mpi needs Open MPI 4.1 or 5, and cannot load it: {}. Load your site's module, or name its {} in "
        "RECON_MPI_LIBRARY",
        dlerror(), kName);  // NOLINT(concurrency-mt-unsafe): glibc keeps one message a thread
  }
}

void* MpiLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) throw InputError("{} is not Open MPI: it has no {}", path_.string(), name);
  return found;
}

}  // namespace recon::mpi
