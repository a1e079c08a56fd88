#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/images/image_file.hpp"

namespace recon::io {

/// An HDF5 file, which any thread may use. Every failure is an InputError that names it.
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
  /// Of an attribute that is a number or a short vector.
  [[nodiscard]] std::vector<double> attribute_numbers(const std::string& object, const char* name) const;

  /// Whether there is a link of this name, even one that leads nowhere.
  [[nodiscard]] bool has(const std::string& name) const;
  /// The other files that hold a dataset's values: through a link, or as the parts of a virtual one.
  [[nodiscard]] std::vector<std::filesystem::path> data_files(const std::string& dataset) const;

  /// Of a dataset of frames, rows and columns; or of one frame.
  [[nodiscard]] ImageLayout layout(const std::string& dataset) const;
  void read(const std::string& dataset, Index frame, Range rows, std::span<std::byte> out) const;
  /// Frees the chunks that reading has left in memory.
  void release(const std::string& dataset) const;
  /// If a writer in SWMR mode has not closed a file of the stack, how many of its frames have been written.
  [[nodiscard]] std::optional<Index> frames_if_unclosed(const std::string& dataset) const;

 private:
  /// The library would take an absent part of a virtual dataset for zeros. `content` is for the message.
  void require_data_files(const std::string& dataset, std::string_view content) const;

  struct Handles;
  std::filesystem::path path_;
  std::unique_ptr<Handles> handles_;
};

}  // namespace recon::io
