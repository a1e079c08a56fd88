#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "recon/core/index.hpp"

namespace recon::io {

/// An OLE compound file, read through libgsf. Streams are named "Folder/Stream", in any letter case. Any
/// thread may use it. Every failure is an InputError that names it.
class OleFile {
 public:
  explicit OleFile(const std::filesystem::path& path);
  ~OleFile();

  /// In bytes; 0 if there is no such stream.
  [[nodiscard]] Index size(std::string_view stream) const;
  void read(std::string_view stream, Index offset, std::span<std::byte> out) const;

  /// Empty if there is no such stream.
  template <class Number>
  [[nodiscard]] std::vector<Number> numbers(std::string_view stream) const {
    std::vector<Number> values(size(stream) / sizeof(Number));
    if (!values.empty()) read(stream, 0, std::as_writable_bytes(std::span(values)));
    return values;
  }
  template <class Number>
  [[nodiscard]] std::optional<Number> first(std::string_view stream) const {
    const std::vector<Number> values = numbers<Number>(stream);
    return values.empty() ? std::nullopt : std::optional(values.front());
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace recon::io
