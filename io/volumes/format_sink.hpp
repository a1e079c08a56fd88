#pragma once

#include "io/system/pending_file.hpp"
#include "io/volumes/deflater.hpp"
#include "io/volumes/pending_folder.hpp"
#include "io/volumes/pending_series.hpp"
#include "io/volumes/stored_volume.hpp"
#include "recon/pipeline/counter.hpp"

namespace recon::io {

/// These are the unpublished files of one volume. The format's layout decides which of them exist.
struct VolumeFiles {
  std::unique_ptr<PendingFile> file;
  std::unique_ptr<PendingFile> data;  ///< The voxels of a detached header go here.
  std::unique_ptr<PendingSeries> series;
  std::unique_ptr<PendingFolder> folder;
};

/// Each thread that writes slices has these for itself.
struct SliceBuffers {
  std::vector<std::byte> samples;
  Deflater deflater;
  std::vector<std::byte> scratch;  ///< This is for the format to use.
};

/// This is one slice on its way into a file.
struct StoredSlice {
  Index index;
  std::span<const std::byte> samples;  ///< They are little-endian.
  Deflater* deflater;
  std::vector<std::byte>* scratch;
  std::stop_token stop;
};

/// Converts a volume's slices to the stored type, and passes them on to a format. Several threads may write
/// at once, as long as the slices are begun in rising order. A failure to write is a ResourceError.
class FormatSink {
 public:
  /// Until finish(), the volume's hash and settings may be stand-ins.
  explicit FormatSink(const StoredVolume& volume) : volume_(&volume), storage_(volume.storage) {}
  virtual ~FormatSink() = default;

  void write(Index slice, std::span<const float> voxels, SliceBuffers& buffers, const std::stop_token& stop);
  /// Completes the files after the last slice, and returns how the values fitted the window.
  Storage finish();

 protected:
  [[nodiscard]] const StoredVolume& volume() const { return *volume_; }
  /// Calls `append` once it has been called for all earlier slices.
  void in_turn(const StoredSlice& slice, const std::function<void()>& append);

 private:
  virtual void write_slice(const StoredSlice& slice) = 0;
  virtual void close() {}

  template <class Number>
  std::span<const std::byte> quantize(std::span<const float> values, std::vector<std::byte>& samples);

  const StoredVolume* volume_;
  Counter turns_;
  std::mutex mutex_;  // It guards all below.
  Storage storage_;
  Index written_ = 0;
};

}  // namespace recon::io
