#pragma once

namespace recon::io {

/// Teaches the library to unpack h5py's LZF filter, for which there is no plugin. The caller holds the
/// library's lock.
void register_hdf5_lzf();

}  // namespace recon::io
