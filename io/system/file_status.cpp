#include "io/system/file_status.hpp"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/input_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {

std::string file_stamp(const std::filesystem::path& file, bool with_last_change) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0)
    throw InputError("cannot watch {} for changes: {}", file.string(), last_system_error());
  if (!with_last_change) status.st_ctim = {};
  return fmt::format("{} {} {}.{} {}.{}\n", file.filename().string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool is_writable(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }

bool fits_pattern(const std::string& name, const std::string& pattern, bool any_case) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE | (any_case ? FNM_CASEFOLD : 0)) == 0;
}

}  // namespace recon::io
