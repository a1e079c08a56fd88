#pragma once

// This works out how an NXtomo file's detector is flipped and turned.

#include "io/scanners/hdf5_entry.hpp"

namespace recon::io {

/// NeXus has McStas's frame, with y up and the beam along z. ESRF's files had z up and the beam along x,
/// before their version 2.
enum class NexusFrame : std::uint8_t { unstated, esrf, mcstas };

NexusFrame nexus_frame_of(const Hdf5File& file, const std::string& entry);

/// Sets the turn and the flips from the detector's transformations, or else from x_flipped and y_flipped.
void take_nexus_orientation(const Hdf5Entry& entry, NexusFrame frame, ScanSettings& scan);

}  // namespace recon::io
