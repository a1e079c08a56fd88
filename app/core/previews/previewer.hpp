#pragma once

#include <list>

#include "app/core/setup/resolve.hpp"
#include "app/core/viewing/picture.hpp"

namespace recon::app {

/// A larger slice is most often a typing mistake, and would take gigabytes. It is always reduced.
inline constexpr Index kMostPreviewVoxels = Index{1} << 26;

inline Index index_at_share(double share, Index count) {
  return std::clamp<Index>(static_cast<Index>(share * static_cast<double>(count)), 0, count - 1);
}

struct SliceRequest {
  int plane = 0;              ///< This is an index into kPlanes.
  double position = 0.5;      ///< This is a share of the grid, so the slice stays put when the voxels change.
  bool coarse = false;        ///< Such a slice takes few views of binned pixels, and gives no warnings.
  bool surroundings = false;  ///< The grid then goes on past the volume, to the ends of the field of view.
};

struct PreviewSlice {
  Picture picture;
  VolumeGrid grid;
  VoxelBox volume;  ///< These voxels of the grid are the volume's.
  Index index = 0;
  Warnings warnings;
};

/// Describes a scan that has nothing left to be measured, for a Previewer in any process. `inputs` changes
/// with its files.
io::Json describe_for_previews(const io::OpenScan& resolved, const io::GeometrySettings& asked,
                               const std::string& inputs);

/// Reconstructs single slices by FDK. It keeps what it has read and corrected for the last two scans, so that
/// a scan can be compared with another.
class Previewer {
 public:
  /// `scan` comes from describe_for_previews(), and its "settings" may have been edited.
  PreviewSlice slice(const io::Json& scan, const SliceRequest& request, const Context& context);

 private:
  struct Images;
  struct Prepared;

  std::shared_ptr<Prepared> prepare(const io::Json& scan, const Context& context);

  std::list<std::shared_ptr<Prepared>> recent_;
};

}  // namespace recon::app
