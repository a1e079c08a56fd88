#pragma once

// These know how a stack of frames lies in chunks. The caller holds the library's lock.

#include <hdf5.h>

#include "io/images/chunk_cache.hpp"

namespace recon::io {

/// Takes in a dataset, or a part of a virtual one.
void add_to_cache(ChunkCache& cache, hid_t part);
/// Changes a list of access properties.
void set_cache(hid_t access, const ChunkCache& cache);

/// Throws InputError if values lie past the end of their file, where the library would read zeros. It goes
/// through the whole index of the chunks, so a trial meets any damage there before a frame is read.
void require_values_in_file(hid_t dataset);

/// Counts the frames up to the last one that has reached the file.
Index written_frames(hid_t dataset);

}  // namespace recon::io
