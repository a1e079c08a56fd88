#pragma once

// Going on with a run that was interrupted.

#include "app/core/report.hpp"
#include "io/system/journal.hpp"
#include "io/system/slice_file.hpp"

namespace recon::app {

class Resumption {
 public:
  /// Throws InputError if slices were kept by a run with other inputs or settings, or by another build or
  /// kind of device. `report` must have its scan and its device. `replace` allows overwriting files that only
  /// have the names of the kept ones.
  Resumption(const std::filesystem::path& output, const Report& report, bool replace);

  /// The slices that match the journal; never the last. They also go to
  /// `replay`, if given.
  KeptSlices recover(const io::SliceFile& file, const FdkSetup& setup, VolumeSink* replay,
                     const RunOptions& options);

  void note_written(Range slices, std::span<const Digest> digests);

 private:
  io::Journal journal_;
  io::Json origin_;
};

/// Whether an interrupted run left slices for this output.
bool can_resume(const std::filesystem::path& output);

/// Deletes the partial file and the journal, unless another run is using them.
void discard_kept(const std::filesystem::path& output);

}  // namespace recon::app
