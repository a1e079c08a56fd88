#include "io/output/pending_file.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <random>

#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"
#include "recon/core/memory.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kAnyoneMayWrite = 0666;  // before the umask

[[noreturn]] void throw_taken(const fs::path& target) {
  throw InputError("{} exists. Give --force to replace it, or choose another name", target.string());
}

}  // namespace

void require_extension(const fs::path& output, std::string_view extension) {
  if (!output.empty() && lower_case(output.extension().string()) != extension) {
    throw InputError("cannot write {}: the name must end in {}", output.string(), extension);
  }
}

void refuse_overwriting(const fs::path& output, std::span<const fs::path> inputs) {
  std::error_code ignored;
  const auto is_output = [&](const fs::path& input) { return fs::equivalent(input, output, ignored); };
  if (fs::exists(output, ignored) && std::ranges::any_of(inputs, is_output)) {
    throw InputError("{} is one of the inputs. Choose another name", output.string());
  }
}

fs::path hidden_name_for(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".recon-{:08x}{:08x}.partial", random(), random());
}

PendingFile::PendingFile(fs::path target, bool replace)
    : target_(std::move(target)), replace_(replace), hidden_(hidden_name_for(target_)) {
  std::error_code error;
  const fs::file_status status = fs::status(target_, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw InputError("{} is a folder or a device. Name a file to write", target_.string());
  }
  if (!replace && fs::exists(status)) throw_taken(target_);
  const fs::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  if (!fs::is_directory(folder, error)) {
    throw InputError("cannot write {}: there is no folder {}", target_.string(), folder.string());
  }
  file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kAnyoneMayWrite));
  if (file_.get() >= 0 && fs::exists(working_path(), error)) return;
  file_ = Descriptor(open(hidden_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, kAnyoneMayWrite));
  if (file_.get() < 0) fail();
  hidden_exists_ = true;
}

PendingFile::~PendingFile() {
  if (hidden_exists_) unlink(hidden_.c_str());
}

void PendingFile::fail() const {
  throw ResourceError("cannot write {}: {}", target_.string(), last_system_error());
}

void PendingFile::require_room(Index bytes, std::string_view what) const {
  struct statvfs disk{};
  // Some network and virtual file systems report no size.
  if (fstatvfs(file_.get(), &disk) != 0 || disk.f_blocks == 0) return;
  const auto room = static_cast<Index>(disk.f_bavail * disk.f_frsize);
  if (bytes > room) {
    throw ResourceError("{} needs {}, but the disk that would hold {} has {} free", what, format_bytes(bytes),
                        target_.string(), format_bytes(room));
  }
}

void PendingFile::write(Index offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const Index count = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno != EINTR) fail();
    offset += std::max<Index>(count, 0);
    bytes = bytes.subspan(std::max<Index>(count, 0));
  }
}

fs::path PendingFile::working_path() const {
  return hidden_exists_ ? hidden_ : fs::path("/proc/self/fd") / std::to_string(file_.get());
}

void PendingFile::publish() {
  if (!hidden_exists_) {
    if (linkat(AT_FDCWD, working_path().c_str(), AT_FDCWD, hidden_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail();
    hidden_exists_ = true;
  }
  // A network file system may report a lost write only now.
  if (close(file_.release()) != 0) fail();
  if (!replace_ && fs::exists(target_)) throw_taken(target_);
  if (rename(hidden_.c_str(), target_.c_str()) != 0) fail();
  hidden_exists_ = false;
}

}  // namespace recon::io
