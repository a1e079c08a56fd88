#pragma once

#include <functional>

#include "io/output/slice_file.hpp"
#include "recon/pipeline/plan.hpp"
#include "recon/volume/hash.hpp"

namespace recon::app {

struct ReadBack {
  io::SlicePlace file;
  std::span<const Digest> digests;
  Budget budget;
  VolumeSink* replay = nullptr;          ///< if given, gets each slice
  std::function<void(double)> progress;  ///< from one thread at a time; it may throw
};

/// Throws ResourceError unless each slice in the file has its digest.
void check_written_slices(const ReadBack& request);

}  // namespace recon::app
