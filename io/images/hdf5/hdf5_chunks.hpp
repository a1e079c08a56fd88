#pragma once

// These know how a stack of frames lies in chunks. The caller holds the library's lock.

#include <hdf5.h>

#include "recon/core/index.hpp"

namespace recon::io {

/// Makes room for all chunks that one frame touches. Without it, a chunk that spans frames is read and
/// unpacked again for each of them.
class ChunkCache {
 public:
  /// Takes in a dataset, or a part of a virtual one. The library gives each part a cache of the same size.
  void add(hid_t part);

  /// Counts all parts together, and is 0 if no chunk spans frames.
  [[nodiscard]] Index bytes() const { return parts_ * bytes_each(); }
  /// If frames of this height are better read in bands, as SourceInfo explains, this gives their rows, or
  /// else 0.
  [[nodiscard]] Index band_rows(Index height) const;
  [[nodiscard]] bool is_band(Range rows, Index height) const;
  /// Returns the cache that has room only for the chunks that one band of a frame touches.
  [[nodiscard]] ChunkCache for_bands() const;
  /// Changes a list of access properties.
  void set_in(hid_t access) const;

 private:
  [[nodiscard]] Index bytes_each() const;
  [[nodiscard]] Index strips_in_band() const;

  Index parts_ = 0;
  Index layer_bytes_ = 0;
  Index layer_chunks_ = 0;
  // A strip is one row of a layer's chunks. It has no rows if the parts disagree about them.
  Index strip_bytes_ = 0;
  Index strip_rows_ = 0;
  Index height_ = 0;
};

/// Throws InputError if values lie past the end of their file, where the library would read zeros. It goes
/// through the whole index of the chunks, so a trial meets any damage there before a frame is read.
void require_values_in_file(hid_t dataset);

/// Counts the frames up to the last one that has reached the file.
Index written_frames(hid_t dataset);

}  // namespace recon::io
