#pragma once

#include <vector>

#include "recon/analytic/setup.hpp"
#include "recon/pipeline/limits.hpp"
#include "recon/projections/acquisition.hpp"

namespace recon {

class Backend;

/// Some whole slices, and the detector rows that they are made from.
struct Slab {
  Index index = 0;
  Range slices;
  RowBand band;
  bool loads = true;  ///< false if an earlier slab has left the filtered band in place
  Range new_rows;     ///< the corrected rows that no earlier slab had; flaws are counted in these
};

/// What a back end sizes its buffers by.
struct BufferShape {
  PixelType pixel_type = PixelType::float32;
  Index map_bytes = 0;
  Index batch_views = 1;   ///< read, uploaded and filtered at once
  Index group_views = 1;   ///< back-projected at once; a multiple of batch_views
  Index stored_views = 1;  ///< held in filtered form, view n in place n % stored_views: one group, or all
  Index slab_depth = 1;
  Index slab_buffers = 1;   ///< slab n is in buffer n % slab_buffers
  Index filtered_rows = 1;  ///< these three are the most that any slab has
  Index corrected_rows = 1;
  Index raw_rows = 1;
};

struct MemoryUse {
  Index host = 0;
  Index device = 0;
};

/// The working memory that a plan may take in one place.
struct Allowance {
  Index bytes = 0;
  bool set_by_user = false;
  Index shared_by = 1;  ///< so many workers get as much each, out of one amount
};

struct Budget {
  Allowance host;
  Allowance device;
  int threads = 1;
  Index host_reserved = 0;  ///< what the caller's own buffers take of the host's allowance
  Index device_reserved = 0;
};

/// How the work is cut up. Nothing in it changes a bit of the result.
struct Plan {
  BufferShape shape;
  std::vector<Slab> slabs;
  Index reads_per_view = 1;  ///< threads share a view if a batch has too few for all of them
  /// These raw rows of the first views stay on the host from slab to slab.
  Range kept_rows;
  Index kept_views = 0;
  Index survey_bytes = 0;  ///< for its passes over the images, which are over before a run's buffers are made
  MemoryUse memory;

  [[nodiscard]] bool keeps_filtered_views() const { return !slabs.back().loads; }
};

/// Throws an error that names the amount, unless it is allowed. `place` is, for example, "on the host".
void require_memory(Index needed, Allowance allowance, std::string_view place);

/// The fastest plan that fits. If none does, throws an error that names the least memory that works.
Plan make_plan(const Acquisition& scan, const FdkSetup& setup, const Backend& backend, const Budget& budget,
               Index first_slice = 0);

/// The same for one of several workers, which may be dealt any of the portions of so many slices. No slab
/// lies in two portions, and each reads only its own rows.
Plan make_shared_plan(const Acquisition& scan, const FdkSetup& setup, const Backend& backend,
                      const Budget& budget, Index portion_depth);

}  // namespace recon
