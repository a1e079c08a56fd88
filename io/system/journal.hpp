#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "io/system/input_file.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// Records what a resumable run has written. One line of JSON says what made it; each further line has a
/// slice's index and digest. Nothing is flushed, since whoever reads it checks each slice against its digest.
class Journal {
 public:
  /// Reads the file if there is one. A line that was cut off is left out.
  explicit Journal(std::filesystem::path path);

  static std::filesystem::path path_for(std::filesystem::path output) { return output += ".journal"; }

  /// The origin is null if there is no journal.
  [[nodiscard]] const Json& origin() const { return origin_; }
  [[nodiscard]] const std::map<Index, std::string>& digests() const { return digests_; }

  /// Goes on with the slices that are `kept`, and forgets the others.
  void begin(const Json& origin, const std::function<bool(Index)>& kept);
  void add(Index slice, std::string_view digest);

 private:
  std::filesystem::path path_;
  Json origin_;
  std::map<Index, std::string> digests_;
  Descriptor file_;
  Index end_ = 0;
};

}  // namespace recon::io
