#pragma once

// How a stack of frames lies in chunks. The caller holds the library's lock.

#include <hdf5.h>

#include "recon/core/index.hpp"

namespace recon::io {

/// Room for all chunks that one frame touches. Without it, a chunk that spans frames is read and unpacked
/// again for each of them.
class ChunkCache {
 public:
  /// Takes in a dataset, or a part of a virtual one. The library gives each part a cache of the same size.
  void add(hid_t part);

  /// For all parts together; 0 if no chunk spans frames.
  [[nodiscard]] Index bytes() const { return parts_ * bytes_each(); }
  /// Changes a list of access properties.
  void set_in(hid_t access) const;

 private:
  [[nodiscard]] Index bytes_each() const;

  Index parts_ = 0;
  Index layer_bytes_ = 0;
  Index layer_chunks_ = 0;
};

/// The frames up to the last one that has reached the file.
Index written_frames(hid_t dataset);

}  // namespace recon::io
