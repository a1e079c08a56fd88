#pragma once

#include "io/input_file.hpp"
#include "recon/volume/sink.hpp"

namespace recon::io {

/// Where a volume's float slices lie in a file that exists.
struct SlicePlace {
  std::filesystem::path path;
  Index first_byte = 0;
  Index slice_voxels = 0;

  [[nodiscard]] Index offset_of(Index slice) const { return first_byte + slice * slice_voxels * kFloatBytes; }
};

/// One process's handle on a file that several write, each its own slices. Failures are ResourceErrors.
class SliceFile final : public VolumeSink {
 public:
  explicit SliceFile(SlicePlace place);

  void write(Range slices, std::span<const float> voxels) override;
  /// From any thread.
  void read(Index slice, std::span<float> voxels) const;

  /// Sends what this machine has written to the file server, and forgets what it has cached. Machines see
  /// each other's writes only after that.
  void synchronize() const;

 private:
  SlicePlace place_;
  Descriptor file_;
};

}  // namespace recon::io
