#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "recon/core/index.hpp"

namespace recon::io {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] int release();

 private:
  int number_;
};

/// Opens an existing file to read and write it. The descriptor is negative if that fails, with errno set.
Descriptor open_for_update(const std::filesystem::path& path);

/// Returns the number of bytes, which is short only at the end of the file; or -1, with errno set.
Index read_all(const Descriptor& file, Index offset, std::span<std::byte> out);

/// Returns what errno says.
std::string last_system_error();

/// Throws the error for a file that could not be opened, going by errno.
[[noreturn]] void throw_cannot_open(const std::filesystem::path& path);

/// Several threads may read this file at once. Every failure is an InputError that names it.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  [[nodiscard]] Index size() const { return size_; }
  void read(Index offset, std::span<std::byte> out) const;
  [[nodiscard]] std::string bytes_at(Range range) const;
  /// Returns the first bytes, or all if there are fewer.
  [[nodiscard]] std::string start(Index bytes) const;
  /// Reads a little-endian number.
  template <class Number>
  [[nodiscard]] Number number_at(Index offset) const {
    Number number{};
    read(offset, std::as_writable_bytes(std::span(&number, 1)));
    return number;
  }

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  Index size_ = 0;
};

/// Decodes up to four bytes.
std::uint32_t whole_number(std::string_view bytes, bool big_endian);

[[noreturn]] void throw_damaged(const std::filesystem::path& path);

/// Throws the error for a file that ends before its data do.
[[noreturn]] void throw_cut_off(const std::filesystem::path& path, Index size, Index needed);

}  // namespace recon::io
