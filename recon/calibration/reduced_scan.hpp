#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// A reduced scan holds at most this much.
struct ReductionLimits {
  Index views = 0;
  ImageSize size;
};

/// A reduced scan is a small copy of a scan in memory, as line integrals.
struct ReducedScan {
  Acquisition scan;

  ImageSize block;  ///< Each of its pixels stands for a block of this size.
};

/// Gives at most so many evenly spread views, or in a helix so many in each turn.
std::vector<Index> sparse_views(const Scan& scan, Index most);

/// Picks such views and bins them, without reading any. It keeps only the corrections that change levels.
Scan thinned_and_binned(const Scan& scan, ReductionLimits limits);

/// Reads that scan into memory.
ReducedScan reduce_scan(const Scan& scan, ReductionLimits limits, const Context& context);

/// Returns the least memory needed to read and hold the reduced scan, and perhaps to make a slice of it.
Index reduced_scan_bytes(const Scan& scan, ReductionLimits limits, bool with_slice = true);

/// Gives a context that reports nothing, and works on the CPU with as many threads as its memory allows.
Context for_small_reconstruction(const Context& context);

/// Runs trials on a reduced scan side by side, as far as the memory allows. That is quicker than sharing out
/// each one.
void for_small_trials(Index count, const Context& context,
                      const std::function<void(Index, const Context&)>& trial);
/// Does the same for trials that need so many bytes each. If they are few, they share all threads.
void for_small_trials(Index count, Index bytes, const Context& context,
                      const std::function<void(Index, const Context&)>& trial);

/// Reconstructs one slice across the axis, on the CPU, with a smooth filter. It has `side` x `side` voxels of
/// the pixels' size at the axis, and lies `height_px` rows above the source.
std::vector<float> reduced_slice(const Scan& scan, double height_px, Index side, const Context& context);

/// Returns how far the top and the bottom row lie above the source, in rows.
std::array<double, 2> row_heights_px(const Acquisition& scan);

/// Returns how far the detector reaches from the axis on its nearer and its farther side, in columns.
std::array<double, 2> column_reach_px(const Acquisition& scan);

}  // namespace recon
