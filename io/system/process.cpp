#include "io/system/process.hpp"

#include <dlfcn.h>
#include <sys/utsname.h>

#include "recon/core/error.hpp"

namespace recon::io {
namespace {

void* require_loaded(void* address) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps one message for each thread.
  if (address == nullptr) throw InputError("{}", dlerror());
  return address;
}

}  // namespace

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::filesystem::path installation_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

SharedLibrary::SharedLibrary(const std::filesystem::path& path, SymbolScope scope)
    : handle_(require_loaded(
          dlopen(path.c_str(), RTLD_NOW | (scope == SymbolScope::global ? RTLD_GLOBAL : RTLD_LOCAL)))) {}

void* SharedLibrary::symbol(const char* name) const { return require_loaded(dlsym(handle_, name)); }

}  // namespace recon::io
