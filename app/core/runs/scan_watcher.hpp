#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "recon/core/stopwatch.hpp"

namespace recon::app {

/// Finds the scans that appear in a folder, once they are complete. It lists the files and keeps its own
/// time, since a network share sends no notices and has another clock.
class ScanWatcher {
 public:
  /// A folder is looked at again after so many seconds.
  static constexpr double kSecondsBetweenLooks = 1;

  /// A scan must have stayed as it is for so many seconds, and for longer if its files have come slowly.
  struct Patience {
    double whole = 3;    ///< Its settings show that no view is missing.
    double broken = 10;  ///< It does not open.
    double unsure = 60;  ///< It opens, but would do so with more views too.
  };

  /// Whatever lies in `output` is passed over. Throws InputError if `folder` is none, or lies in `output`.
  ScanWatcher(const std::filesystem::path& folder, const std::filesystem::path& output, Patience patience);

  /// Returns the scans that have come to rest, as these settings open them. Each is returned once, and again
  /// whenever it has changed and come to rest anew. That includes those that do not open, so that they can be
  /// listed.
  std::vector<std::filesystem::path> look(const std::vector<std::string>& overrides);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  struct Seen {
    std::string stamp;
    Stopwatch unchanged;
    double rested = 0;  ///< It had not changed for so many seconds when it was last looked at.
    double longest_pause = 0;
    bool returned = false;
  };
  /// A place is the watched folder's own files, or one of its folders.
  struct Place {
    std::map<std::filesystem::path, Seen> scans;
    Stopwatch unvisited;
    bool is_busy = true;
  };

  void visit(const std::filesystem::path& path, Place& place, const std::vector<std::string>& overrides,
             std::vector<std::filesystem::path>& at_rest) const;

  std::filesystem::path folder_;
  std::filesystem::path output_;
  Patience patience_;
  std::map<std::filesystem::path, Place> places_;
};

}  // namespace recon::app
