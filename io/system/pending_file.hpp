#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string_view>

#include "io/system/input_file.hpp"

namespace recon::io {

class FileSwap;

/// This says what becomes of a file that is never published.
enum class Unfinished : std::uint8_t { vanishes, stays };

/// This output appears under its name only when published. Until then it has no name at all, so that even
/// a killed process leaves nothing; on a file system that cannot do that, it has a hidden one, and the
/// next file for the same target clears that away. One that stays is called partial_name_for(target), and is
/// opened again as it was left.
class PendingFile {
 public:
  /// Throws InputError if the name is taken and may not be replaced, or if the folder does not exist.
  PendingFile(std::filesystem::path target, bool replace, Unfinished unfinished = Unfinished::vanishes);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  /// Throws ResourceError unless the disk has this much room for `what`.
  void require_room(Index bytes, std::string_view what) const;

  /// Makes the file this long, with its blocks allocated where the file system can, which speeds up writing.
  void reserve(Index bytes, std::string_view what);

  void write(Index offset, std::span<const std::byte> bytes);
  void write_text(std::string_view text) { write(0, std::as_bytes(std::span(text))); }

  [[nodiscard]] Index size() const;

  /// This process, and the libraries in it, can open the file by this path before it is published.
  [[nodiscard]] std::filesystem::path working_path() const;

  /// Any process on a machine that has the folder can open this path. From now on the file has a name.
  [[nodiscard]] std::filesystem::path shared_path();

  /// Does the slow part of publishing: a file that is to replace another takes that one's permissions and
  /// reaches the disk. Whoever takes the FolderLock calls this first, so that other runs need not wait.
  void prepare();
  void publish();
  /// This replaces publish() for a file that takes its name together with others.
  void join(FileSwap& swap);

 private:
  [[noreturn]] void fail() const;
  void require_free() const;
  void open_named(int flags, mode_t mode);
  void take_hidden_name();
  void move_to(const std::filesystem::path& path);

  std::filesystem::path target_;
  bool replace_;
  Unfinished unfinished_;
  std::filesystem::path hidden_;
  bool hidden_exists_ = false;
  bool prepared_ = false;
  Descriptor file_;
};

/// Writes and publishes a whole file.
void save_text(const std::filesystem::path& target, std::string_view text, bool replace);

/// Throws InputError if `output` has a name, and it ends otherwise.
void require_extension(const std::filesystem::path& output, std::string_view extension);

/// Throws InputError if an output is one of `inputs`, under any name, holds the pixels of one, or is a folder
/// that holds one.
void refuse_overwriting(std::span<const std::filesystem::path> outputs,
                        std::span<const std::filesystem::path> inputs);
inline void refuse_overwriting(const std::filesystem::path& output,
                               std::span<const std::filesystem::path> inputs) {
  refuse_overwriting(std::span(&output, 1), inputs);
}

/// Throws InputError if the name is longer than its file system allows.
void require_name_fits(const std::filesystem::path& path);

/// Throws InputError unless the folder in which the file is to lie exists.
void require_folder_of(const std::filesystem::path& file);

/// Makes the last part of the path. Returns whether it was not there yet.
bool make_folder(const std::filesystem::path& folder);

[[noreturn]] void throw_taken(const std::filesystem::path& target);
[[noreturn]] void throw_cannot_write(const std::filesystem::path& path);

/// Returns false if it fails, with errno set.
[[nodiscard]] bool write_all(const Descriptor& file, Index offset, std::span<const std::byte> bytes);

inline std::filesystem::path partial_name_for(std::filesystem::path target) { return target += ".partial"; }

/// The prefix is the same for all hidden names of one target, and short however long its own name is.
std::string hidden_prefix_for(const std::filesystem::path& target);

/// Returns a name beside `target` that no other process or call uses, and that listings hide.
std::filesystem::path hidden_name_for(const std::filesystem::path& target);

}  // namespace recon::io
