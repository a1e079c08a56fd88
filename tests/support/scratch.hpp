#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/text/json.hpp"

namespace recon::test {

namespace fs = std::filesystem;

/// Makes a temporary folder, and removes it afterwards.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

  /// Makes the folders on the way, and returns the file's path.
  fs::path write(const fs::path& name, std::string_view bytes) const;  // NOLINT(modernize-use-nodiscard)
  /// Returns the names of what is directly inside, sorted.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Simulates a small scan with a flat and a dark into the sub-folder "scan", and returns that.
  [[nodiscard]] fs::path small_scan() const;

 private:
  fs::path path_;
};

/// Switches off the inspection of a simulated scan, so that a test may put one view in the place of another.
void take_at_its_word(const fs::path& scan);

std::string read_file(const fs::path& path);
io::Json read_json(const fs::path& path);
std::vector<float> read_volume(const fs::path& path);

template <class Value>
std::string bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

/// Returns the checkout: where it was when the tests were built, or else the working folder.
fs::path source_folder();

}  // namespace recon::test
