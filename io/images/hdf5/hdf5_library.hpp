#pragma once

// How this program enters the HDF5 library and opens files with it.

#include <hdf5.h>

#include <filesystem>
#include <mutex>

#include "io/system/trial.hpp"

namespace recon::io {

/// Owns any of the library's handles. A negative one is a failure, and so is each call that is given it.
/// Every new handle ends a step of a trial.
class H5Id {
 public:
  H5Id(hid_t id) : id_(id) { note_trial_progress(); }
  H5Id(const H5Id&) = delete;
  ~H5Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Takes the library's lock, which every call below needs, and keeps it from printing this thread's errors.
std::unique_lock<std::recursive_mutex> enter_hdf5();

/// Opens a file for reading, even if a writer in SWMR mode has not closed it. Linked files and the parts of a
/// virtual dataset are opened in the same way.
hid_t open_hdf5_file(const std::filesystem::path& path);

/// Tells whether the call that has just failed met a file that its writer keeps to itself.
bool failed_for_a_writer();

/// Tells whether the file's writer has closed it.
bool is_closed_hdf5_file(const std::filesystem::path& path);

/// Teaches the library to unpack h5py's LZF filter, for which there is no plugin.
void register_hdf5_lzf();

}  // namespace recon::io
