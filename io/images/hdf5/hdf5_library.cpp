#include "io/images/hdf5/hdf5_library.hpp"

#include <memory>

#include "io/images/hdf5/hdf5_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

std::recursive_mutex& hdf5_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

/// The access takes no locks, since many network drives have none.
hid_t new_file_access() {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);
  return access;
}

}  // namespace

std::unique_lock<std::recursive_mutex> enter_hdf5() {
  std::unique_lock lock(hdf5_mutex());
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

void try_out_hdf5(const std::filesystem::path& path, const std::function<void()>& reading) {
  const auto lock = enter_hdf5();
  const bool survived = survives_trial([&] {
    std::construct_at(&hdf5_mutex());  // Its owner is a thread of the parent process.
    reading();
  });
  if (!survived) {
    throw InputError("{} is damaged, or takes more time or memory to open than recon allows. Copy it again",
                     path.string());
  }
}

hid_t open_hdf5_file(const std::filesystem::path& path) {
  // The access is kept, since closing it would clear the errors that failed_for_a_writer() reads.
  static const hid_t access = [] {
    const hid_t own = new_file_access();
    // With nothing to log, this driver reads as the default one does. The library shares open files within
    // a driver, and would refuse one that h5py has opened with other options in this process.
    H5Pset_fapl_log(own, nullptr, 0, 0);
    // After a wrong checksum the library waits twice as long before each attempt, by default for ever.
    H5Pset_metadata_read_attempts(own, 24);
    return own;
  }();
  return H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access);
}

bool failed_for_a_writer() {
  const auto look = [](unsigned, const H5E_error2_t* error, void* found) {
    if (std::string_view(error->desc).ends_with("open for SWMR writing")) *static_cast<bool*>(found) = true;
    return herr_t{0};
  };
  bool found = false;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, look, &found);
  return found;
}

bool is_closed_hdf5_file(const std::filesystem::path& path) {
  const H5Id access = new_file_access();
  // Through a driver of its own the file is opened anew, and without SWMR that fails until it is closed.
  H5Pset_fapl_stdio(access);
  return H5Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)) >= 0;
}

}  // namespace recon::io
