#include "io/system/file_status.hpp"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "io/system/input_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

std::string own_stamp(const std::filesystem::path& file, bool with_last_change) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0)
    throw InputError("cannot watch {} for changes: {}", file.string(), last_system_error());
  if (!with_last_change) status.st_ctim = {};
  return fmt::format("{} {} {}.{} {}.{}\n", file.filename().string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace

std::string file_stamp(const std::filesystem::path& file, bool with_last_change) {
  std::error_code error;
  if (!is_directory(file, error)) return own_stamp(file, with_last_change);
  std::set<std::filesystem::path> files;
  for (std::filesystem::recursive_directory_iterator entry(file, error); !error && entry != end(entry);
       entry.increment(error)) {
    // The Finder leaves this wherever it has looked.
    if (std::error_code gone; !entry->is_directory(gone) && entry->path().filename() != ".DS_Store")
      files.insert(*entry);
  }
  if (error) throw InputError("cannot watch {} for changes: {}", file.string(), error.message());
  std::string stamps = file.filename().string() + '\n';
  for (const auto& each : files) stamps += own_stamp(each, with_last_change);
  return stamps;
}

Index stored_bytes(const std::filesystem::path& path, Index enough) {
  const auto size_of = [](const std::filesystem::path& file) {
    struct stat status{};
    return stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  };
  Index bytes = size_of(path);
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(path, error);
       !error && entry != end(entry) && bytes < enough; entry.increment(error))
    bytes += size_of(*entry);
  return bytes;
}

bool is_writable(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }

bool fits_pattern(const std::string& name, const std::string& pattern, bool any_case) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE | (any_case ? FNM_CASEFOLD : 0)) == 0;
}

}  // namespace recon::io
