#pragma once

#include <hdf5.h>

namespace recon::io {

/// A file driver that only reads, takes no locks (many network drives have none), and fails the read of a
/// structure that is not sound. Linked files and the parts of a virtual dataset inherit it. The caller holds
/// the library's lock.
hid_t checking_hdf5_driver();

}  // namespace recon::io
