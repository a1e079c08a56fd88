#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "recon/core/index.hpp"

namespace recon::io {

/// Reads lines of "key = value" or "key : value", under optional [sections]. Letter case and spaces in names
/// do not count, and other lines are passed over. Every failure is an InputError that names the file and the
/// key.
///
/// A key is asked for as "Section/Key", or as "Key" to take the first section that has it. An empty value
/// counts as none.
class KeyValueFile {
 public:
  explicit KeyValueFile(std::filesystem::path path);

  [[nodiscard]] std::string text(std::string_view key) const;
  /// A unit may follow the number.
  [[nodiscard]] std::optional<double> find(std::string_view key) const;
  [[nodiscard]] double need(std::string_view key) const;
  /// The value must be a whole number above 0.
  [[nodiscard]] Index need_count(std::string_view key) const;

 private:
  struct Entry {
    std::string section;
    std::string key;
    std::string value;
    std::size_t line = 0;
  };
  [[nodiscard]] const Entry* entry(std::string_view key) const;

  std::filesystem::path path_;
  std::vector<Entry> entries_;
};

}  // namespace recon::io
