#pragma once

#include "recon/projections/scan.hpp"
#include "recon/projectors/device.hpp"

namespace recon {

/// A plan says how one worker cuts up a filtered back-projection. Nothing in it changes a bit of the result.
struct Plan {
  BufferShape shape;
  std::vector<Slab> slabs;
  bool keeps_filtered_views = false;
  Index reads_per_view = 1;  ///< Threads share a view if a batch has too few for all of them.
  /// These raw rows of the first views stay on the host from slab to slab.
  Range kept_rows;
  Index kept_views = 0;
  Index correction_bytes = 0;  ///< The corrections' passes are over before a run's buffers are made.
  MemoryUse memory;
};

/// Gives the fastest plan that fits. If none does, it throws an error that names the least memory that works.
Plan make_plan(const Scan& scan, const FbpSpec& spec, const Worker& worker, Range slices);

/// Does the same for one of several workers, which may be given any of the portions of so many slices. No
/// slab lies in two portions, and each reads only its own rows.
Plan make_shared_plan(const Scan& scan, const FbpSpec& spec, const Worker& worker, Index portion_depth);

}  // namespace recon
