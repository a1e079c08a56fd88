#pragma once

#include "io/system/pending_file.hpp"
#include "io/volumes/pending_series.hpp"
#include "io/volumes/stored_volume.hpp"
#include "recon/volume/sink.hpp"

namespace recon::io {

/// These are the unpublished files of one volume. The format's layout decides which of them exist.
struct VolumeFiles {
  std::unique_ptr<PendingFile> file;
  std::unique_ptr<PendingFile> data;  ///< The voxels of a detached header go here.
  std::unique_ptr<PendingSeries> series;
};

/// Takes a volume's slabs in order, converts them to the stored type, and passes them on to a format.
/// A failure to write is a ResourceError.
class FormatSink : public VolumeSink {
 public:
  explicit FormatSink(const StoredVolume& volume);

  void write(Range slices, std::span<const float> voxels) final;
  /// Completes the files after the last slab, and returns how the values fitted the window.
  Storage finish();

 protected:
  [[nodiscard]] const StoredVolume& volume() const { return *volume_; }

 private:
  /// The samples are little-endian.
  virtual void write_slice(Index slice, std::span<const std::byte> samples) = 0;
  virtual void close() {}

  template <class Number>
  void quantize(std::span<const float> values);

  const StoredVolume* volume_;
  Storage storage_;
  std::vector<std::byte> samples_;
  Index next_slice_ = 0;
};

}  // namespace recon::io
