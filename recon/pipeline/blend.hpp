#pragma once

#include <functional>
#include <map>
#include <memory>

#include "recon/geometry/field_of_view.hpp"
#include "recon/volume/chain.hpp"

namespace recon {

/// This says how much one of several volumes on a grid counts in each voxel.
class BlendWeights {
 public:
  /// `field` is the volume's field of view in `slices`, which may reach beyond the grid.
  BlendWeights(const VolumeGrid& grid, Range slices, const VolumeMask& field);

  static Index bytes(const VolumeGrid& grid) { return grid.slice_voxels() * Index{sizeof(Ends)}; }

  /// The weight falls to 0 at both ends of the field, so that no seam shows.
  [[nodiscard]] float at(Index in_slice, Index slice) const {
    const auto depth =
        static_cast<float>(std::min(slice - ends_[in_slice].begin + 1, ends_[in_slice].end - slice));
    return depth > 0 ? depth * depth * depth : unseen_;
  }

 private:
  struct Ends {
    std::int32_t begin = 0;
    std::int32_t end = 0;
  };

  /// Walks through the slices, and notes where each line along z is first seen.
  void find_ends(const VolumeGrid& grid, Range slices, const VolumeMask& field, bool upwards);

  std::vector<Ends> ends_;  // Each line along z is seen from one slice up to another.
  float unseen_;
};

/// Adds up volumes that each cover some slices of a grid, and passes each slice on with its last volume.
class Blender {
 public:
  struct Layer {
    Range slices;
    BlendWeights weights;
    float gain;
  };

  /// `allocate` gives room for a slice that has to wait for a later volume.
  Blender(const VolumeGrid& grid, std::vector<Layer> layers, VolumeChain& chain, int threads,
          std::function<std::shared_ptr<float>()> allocate);

  /// The layers must come in their order.
  void add(Index layer, Index slice, std::span<const float> voxels);
  /// Passes on a slice that no layer covers.
  void add_air(Index slice);

 private:
  Index slice_voxels_;
  std::vector<Layer> layers_;
  VolumeChain* chain_;
  Threads threads_;
  std::function<std::shared_ptr<float>()> allocate_;
  std::map<Index, std::shared_ptr<float>> waiting_;
  std::vector<std::shared_ptr<float>> spare_;
  std::vector<float> finished_;
};

}  // namespace recon
