#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "io/input_file.hpp"

namespace recon::io {

/// An output that appears under its name only when published. Until then it has no name at all, so that even
/// a killed process leaves nothing; on a file system that cannot do that, it has a hidden one.
class PendingFile {
 public:
  /// Throws InputError if the name is taken and may not be replaced, or if the folder does not exist.
  PendingFile(std::filesystem::path target, bool replace);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  /// Throws ResourceError unless the disk has this much room for `what`.
  void require_room(Index bytes, std::string_view what) const;

  void write(Index offset, std::span<const std::byte> bytes);
  void write_text(std::string_view text) { write(0, std::as_bytes(std::span(text))); }

  /// A path by which this process, and the libraries in it, can open the file before it is published.
  [[nodiscard]] std::filesystem::path working_path() const;

  void publish();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path target_;
  bool replace_;
  std::filesystem::path hidden_;
  bool hidden_exists_ = false;
  Descriptor file_;
};

/// Throws InputError if `output` has a name, and it ends otherwise.
void require_extension(const std::filesystem::path& output, std::string_view extension);

/// Throws InputError if `output` is one of `inputs`, under any name.
void refuse_overwriting(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs);

/// A name beside `target` that no other process or call uses, and that listings hide.
std::filesystem::path hidden_name_for(const std::filesystem::path& target);

}  // namespace recon::io
