#pragma once

#include "recon/projections/blocks.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

/// Reads these views of a corrected scan, and calls `visit` with the place of each in the list and with its
/// blocks' mean line integrals. As many threads do so at once as the memory allows.
void read_blocks(const Scan& scan, std::span<const Index> views, ImageSize block, const Context& context,
                 const std::function<void(Index, Raster)>& visit);

/// Gives the memory that each of those threads needs.
Index block_reading_bytes(const SourceInfo& images);

}  // namespace recon
