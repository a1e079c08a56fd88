#pragma once

#include <span>

#include "recon/core/index.hpp"

namespace recon {

/// Takes finished slices, in any order, from one thread at a time.
class VolumeSink {
 public:
  virtual ~VolumeSink() = default;
  virtual void write(Range slices, std::span<const float> voxels) = 0;
};

}  // namespace recon
