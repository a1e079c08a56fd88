#pragma once

#include <filesystem>

#include "recon/core/context.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::app {

/// Keeps a file up to date with the middle slice of an iterative run.
class Snapshot {
 public:
  /// Throws InputError if the name is no NRRD's, or is taken and may not be replaced.
  Snapshot(std::filesystem::path path, bool replace, const VolumeGrid& grid);

  /// Writes the slice, but skips iterations that follow each other too quickly to be seen.
  void update(const Iteration& iteration);

 private:
  std::filesystem::path path_;
  VolumeGrid slice_;
  std::optional<Stopwatch> since_last_;
};

}  // namespace recon::app
