#pragma once

#include "io/system/input_file.hpp"
#include "recon/volume/sink.hpp"

namespace recon::io {

/// This says where a volume's float slices lie in a file that exists.
struct SlicePlace {
  std::filesystem::path path;
  Index first_byte = 0;
  Index slice_voxels = 0;

  [[nodiscard]] Index offset_of(Index slice) const { return first_byte + slice * slice_voxels * kFloatBytes; }
};

/// Deletes a file from a stop_callback. A launcher may kill its ranks before they have unwound, and the file
/// is large.
struct Remover {
  std::filesystem::path path;

  void operator()() const {
    std::error_code ignored;
    remove(path, ignored);
  }
};

/// Several processes write one file through this, each its own slices. Failures are ResourceErrors.
class SliceFile final : public VolumeSink {
 public:
  explicit SliceFile(SlicePlace place);

  void write(Range slices, std::span<const float> voxels) override;
  /// Any thread may call this.
  void read(Index slice, std::span<float> voxels) const;

  /// Sends what this machine has written to the file server, and forgets what it has cached. Machines see
  /// each other's writes only after that.
  void synchronize() const;

 private:
  SlicePlace place_;
  Descriptor reading_;
  /// Through a descriptor that can read, NFS rewrites whole pages, and so a neighbour's first or last voxels.
  Descriptor writing_;
};

}  // namespace recon::io
