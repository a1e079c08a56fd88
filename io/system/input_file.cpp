#include "io/system/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "recon/core/error.hpp"

namespace recon::io {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

int Descriptor::release() { return std::exchange(number_, -1); }

Descriptor open_for_update(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

Index read_all(const Descriptor& file, Index offset, std::span<std::byte> out) {
  Index done = 0;
  while (done < std::ssize(out)) {
    const Index count = pread(file.get(), &out[done], out.size() - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    done += std::max<Index>(count, 0);
  }
  return done;
}

std::string last_system_error() { return std::generic_category().message(errno); }

void throw_cannot_open(const std::filesystem::path& path) {
  if (errno == EMFILE || errno == ENFILE) {
    throw ResourceError("cannot open {}: too many files are open. Lower --threads, or raise ulimit -n",
                        path.string());
  }
  throw InputError("cannot open {}: {}", path.string(), last_system_error());
}

InputFile::InputFile(std::filesystem::path path)
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) {
    throw_cannot_open(path_);
  }
  if (!S_ISREG(status.st_mode)) throw InputError("{} is not a file", path_.string());
  size_ = status.st_size;
}

void InputFile::read(Index offset, std::span<std::byte> out) const {
  const Index count = read_all(descriptor_, offset, out);
  if (count < 0) throw InputError("cannot read {}: {}", path_.string(), last_system_error());
  if (count < std::ssize(out))
    throw_cut_off(path_, std::min(offset + count, size_), offset + std::ssize(out));
}

std::string InputFile::bytes_at(Range range) const {
  std::string text(range.size(), '\0');
  read(range.begin, std::as_writable_bytes(std::span(text)));
  return text;
}

std::string InputFile::start(Index bytes) const { return bytes_at({0, std::min(size_, bytes)}); }

std::uint32_t whole_number(std::string_view bytes, bool big_endian) {
  std::uint32_t number = 0;
  for (std::size_t n = 0; n < bytes.size(); ++n)
    number = number << 8 | static_cast<std::uint8_t>(bytes[big_endian ? n : bytes.size() - 1 - n]);
  return number;
}

void throw_damaged(const std::filesystem::path& path) {
  throw InputError("{} is damaged or cut off. Copy it again", path.string());
}

void throw_cut_off(const std::filesystem::path& path, Index size, Index needed) {
  throw InputError("{} is cut off: it has {} bytes, and its data need {}. Copy it again", path.string(), size,
                   needed);
}

}  // namespace recon::io
