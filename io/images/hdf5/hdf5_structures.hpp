#pragma once

#include <hdf5.h>

#include <string_view>

#include "io/system/input_file.hpp"

namespace recon::io {

/// Who has a file open for writing, or had when they died. One in SWMR mode keeps it readable throughout.
enum class Hdf5Writer : std::uint8_t { none, exclusive, swmr };

/// By the flags in the superblock, which only its later versions keep.
Hdf5Writer hdf5_writer_of(const InputFile& file);

/// Whether HDF5 may parse these bytes, which it has read at `place`. It follows the sizes and links of its
/// heaps and older trees on trust, and false ones can make it loop, allocate or recurse without end. Anything
/// else passes. `base` is where the superblock is. Throws InputError for a link that leads out of the file.
bool is_sound_hdf5_structure(const InputFile& file, Index base, Index place, H5FD_mem_t kind,
                             std::string_view bytes);

}  // namespace recon::io
