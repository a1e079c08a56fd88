#pragma once

#include <filesystem>
#include <string_view>

#include "io/system/input_file.hpp"

namespace recon::io {

/// The many files of an output wait in this folder, beside it, until all are whole. It goes with this object.
/// If the process is killed, the next one for that output clears it away.
class HiddenFolder {
 public:
  /// Throws InputError if another run has one for the same output.
  explicit HiddenFolder(std::filesystem::path output);
  ~HiddenFolder();
  HiddenFolder(const HiddenFolder&) = delete;
  HiddenFolder& operator=(const HiddenFolder&) = delete;

  /// It is empty at first, and only its owner may look in, since what it replaces may be private.
  [[nodiscard]] std::filesystem::path path() const { return hidden_ / "slices"; }

 private:
  std::filesystem::path output_;
  std::filesystem::path hidden_;
  Descriptor lock_;
};

}  // namespace recon::io
