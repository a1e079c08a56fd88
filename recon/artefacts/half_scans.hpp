#pragma once

// The even and the odd views see the same sample with noise of their own. Two volumes from them tell the
// noise from the detail, with nothing else to go by.

#include "recon/artefacts/voxels.hpp"
#include "recon/pipeline/method.hpp"

namespace recon {

struct HalfScans {
  VolumeGrid box;  ///< This is the part of the volume that has the most detail.
  Voxels mean;     ///< This stands for the whole scan's volume.
  Voxels noise;    ///< This is half of the difference, and so another draw of the mean's noise.
  /// Few views leave streaks in each half that the mean does not have. The noise times this is no more than
  /// the mean and the views can hold.
  float true_share = 1;
  std::vector<Index> inside;  ///< These voxels lie in the sample.
  std::string fingerprint;    ///< This names all that they were made from.

  /// Gives the standard deviation of some values within the sample.
  [[nodiscard]] double deviation(std::span<const float> values) const;
  /// Gives the part of the noise that passes some filters.
  [[nodiscard]] Voxels noise_after(const VolumeFilters& filters, int threads) const;
};

/// The volume's filters are left out. Gives nothing if the scan has too few views, or if half of them do not
/// suit the method.
std::shared_ptr<const std::optional<HalfScans>> reconstruct_halves(const Scan& scan,
                                                                   const MethodOptions& options,
                                                                   const VolumeGrid& grid,
                                                                   const Context& context);

/// Gives the least memory that this needs with FDK.
Index half_scans_bytes(const Scan& scan);

}  // namespace recon
