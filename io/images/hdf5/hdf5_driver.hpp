#pragma once

#include <hdf5.h>

#include <filesystem>

namespace recon::io {

/// Opens a file through a driver that only reads, takes no locks (many network drives have none), and fails
/// the read of a structure that is not sound. Linked files and the parts of a virtual dataset inherit it. The
/// caller holds the library's lock.
hid_t open_hdf5_file(const std::filesystem::path& path);

}  // namespace recon::io
