#pragma once

#include <hdf5.h>

#include <string_view>

#include "io/input_file.hpp"

namespace recon::io {

/// Whether HDF5 may parse these bytes, which it has read at `place`. It follows the sizes and links of its
/// heaps and older trees on trust, and false ones can make it loop, allocate or recurse without end. Anything
/// else passes. `base` is where the superblock is. Throws InputError for a link that leads out of the file.
bool is_sound_hdf5_structure(const InputFile& file, Index base, Index place, H5FD_mem_t kind,
                             std::string_view bytes);

}  // namespace recon::io
