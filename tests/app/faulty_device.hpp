#pragma once

#include <cstdint>

#include "app/core/jobs/batch.hpp"

namespace recon::test {

enum class Fault : std::uint8_t {
  zeros,           ///< the volume comes back as zeros
  unwritten_slab,  ///< the last slab's kernels never run
  one_bit,         ///< the lowest bit of voxel (3, 2, 1) is flipped
  lost_slab,       ///< the last slab is never delivered
  other_kind,      ///< it is of another kind, which rounds the first voxel of each slice otherwise
  slow,            ///< each slab takes long
  error,           ///< back-projection throws
};

/// `real`, but with a fault in one of its runs, counted from 1; or, with 0, in all of them.
std::unique_ptr<Device> make_faulty_device(const Device& real, Fault fault, int run);

/// The same, as the only worker of a job.
app::DeviceChooser choose_faulty(const Device& real, Fault fault, int run);

}  // namespace recon::test
