#pragma once

// These find the metal in a scout's volume, make a model of it, and put that back into a job's volume.

#include "recon/artefacts/model.hpp"
#include "recon/artefacts/scout.hpp"

namespace recon {

struct MetalParts {
  Voxels near;      ///< This is above 0 in the metal and next to it.
  Voxels rest;      ///< This is the volume with their trace bridged.
  float light = 0;  ///< This is the grey value of its main material, or 0 if it has none.
};

/// Streaks may reach the level too. So the densest parts are bridged first, and only what reaches it then is
/// more metal. `first` is the scout's volume as it is.
MetalParts find_metal_parts(const Scout& scout, const Voxels& first, float level);

/// Fins, threads and lighter metal may hide in the trace of the densest parts. This adds them to `near`, from
/// a volume of what the metal's model lacks.
Voxels with_attached_parts(const Scout& scout, const Voxels& near, const Voxels& first, const Voxels& missing,
                           float level);

/// Takes the cupping and the streaks out of the metal. Parts that are far denser or lighter keep their level.
Voxels evened(const VoxelSpace& space, const Voxels& metal);

/// Gives each voxel in and next to the metal the level of the lightest part that it may belong to. Where
/// `deep` is above 0 there is no edge, and the level is the voxel's own.
Voxels levels_round(const VoxelSpace& space, const Voxels& metal, const Voxels& deep);

/// Adds a share of the metal to a volume. Its edges lie at half of the levels, and have no blur beyond that.
std::shared_ptr<const VolumeFilter> metal_restorer(Model metal, Model levels, float share);

}  // namespace recon
