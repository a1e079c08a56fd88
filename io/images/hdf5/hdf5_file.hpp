#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/images/image_file.hpp"

namespace recon::io {

/// Throws InputError if this reading of the file does not survive a trial.
void try_out_hdf5(const std::filesystem::path& path, const std::function<void()>& reading);

/// A damaged file can make the library crash, loop or take gigabytes, so a reading is first tried out in
/// another process. It is therefore called twice, and must change nothing but this process's memory.
template <class Reading>
auto read_hdf5_guarded(const std::filesystem::path& path, const Reading& reading) {
  try_out_hdf5(path, reading);
  return reading();
}

/// Any thread may use an HDF5 file, and every failure is an InputError that names it. Open it, and ask it for
/// all but frames, within read_hdf5_guarded().
class Hdf5File {
 public:
  explicit Hdf5File(std::filesystem::path path);
  ~Hdf5File();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // What is absent, or of another kind, is empty. What is there but cannot be read throws.
  [[nodiscard]] std::vector<std::string> children(const std::string& group) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& dataset) const;
  [[nodiscard]] std::string text(const std::string& dataset) const;
  [[nodiscard]] std::string attribute(const std::string& object, const char* name) const;
  /// The attribute must be a number or a short vector.
  [[nodiscard]] std::vector<double> attribute_numbers(const std::string& object, const char* name) const;

  /// Tells whether there is a link of this name, even one that leads nowhere.
  [[nodiscard]] bool has(const std::string& name) const;
  /// Lists the other files that hold a dataset's values: through a link, or as the parts of a virtual one.
  [[nodiscard]] std::vector<std::filesystem::path> data_files(const std::string& dataset) const;

  /// The dataset has frames, rows and columns, or is one frame.
  [[nodiscard]] ImageLayout layout(const std::string& dataset) const;
  /// The layout must have been asked for.
  void read(const std::string& dataset, Index frame, Range rows, std::span<std::byte> out) const;
  /// Frees the chunks that reading has left in memory.
  void release(const std::string& dataset) const;
  /// Counts the frames that have been written, if a writer in SWMR mode has not closed a file of the stack.
  [[nodiscard]] std::optional<Index> frames_if_unclosed(const std::string& dataset) const;

 private:
  /// The library would take an absent part of a virtual dataset for zeros. `content` is for the message.
  void require_data_files(const std::string& dataset, std::string_view content) const;

  struct Handles;
  std::filesystem::path path_;
  std::unique_ptr<Handles> handles_;
};

}  // namespace recon::io
