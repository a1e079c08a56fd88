#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/sink.hpp"
#include "recon/volume/statistics.hpp"

namespace recon::app {

/// Gathers the three slices through the middle of a volume as it streams past.
class Preview final : public VolumeSink {
 public:
  explicit Preview(const VolumeGrid& grid);

  [[nodiscard]] Index held_bytes() const override;

  void write(Range slices, std::span<const float> voxels) override;

  /// Writes a PNG of the xy, xz and yz slices side by side, to one scale, with the second axis of each
  /// pointing up.
  void save(const std::filesystem::path& path, const Statistics& statistics) const;

 private:
  VolumeGrid grid_;
  std::array<std::vector<float>, 3> slices_;
};

}  // namespace recon::app
