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

/// What errno says.
std::string last_system_error();

/// Throws the error for a file that could not be opened, going by errno.
[[noreturn]] void throw_cannot_open(const std::filesystem::path& path);

/// A file that several threads may read at once. Every failure is an InputError that names it.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  [[nodiscard]] Index size() const { return size_; }
  void read(Index offset, std::span<std::byte> out) const;

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  Index size_ = 0;
};

/// Throws the error for a file that ends before its data do.
[[noreturn]] void throw_cut_off(const std::filesystem::path& path, Index size, Index needed);

}  // namespace recon::io
