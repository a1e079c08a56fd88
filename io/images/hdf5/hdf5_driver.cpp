#include "io/images/hdf5/hdf5_driver.hpp"

#include <H5FDdevelop.h>
#include <sys/stat.h>

#include "io/images/hdf5/hdf5_id.hpp"
#include "io/images/hdf5/hdf5_structures.hpp"

namespace recon::io {
namespace {

struct DrivenFile : H5FD_t {
  InputFile file;
  /// The library opens no file twice.
  std::pair<dev_t, ino_t> identity;
  /// As the superblock states it.
  haddr_t end = 0;
  int descriptor = file.descriptor();
  /// Until a writer in SWMR mode closes the file, the stated end may lie on either side of the true one.
  bool unclosed = hdf5_writer_of(file) == Hdf5Writer::swmr;
};

const DrivenFile& driven(const H5FD_t* file) { return *static_cast<const DrivenFile*>(file); }

H5FD_t* open_driven(const char* name, unsigned /*flags*/, hid_t /*access*/, haddr_t /*most*/) try {
  struct stat status{};
  if (stat(name, &status) != 0) return nullptr;
  InputFile file(name);
  if (hdf5_writer_of(file) == Hdf5Writer::exclusive) return nullptr;
  return new DrivenFile{{}, std::move(file), {status.st_dev, status.st_ino}};
} catch (const std::exception&) {
  return nullptr;
}

herr_t read_driven(H5FD_t* own, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t address, std::size_t size,
                   void* out) try {
  const InputFile& file = driven(own).file;
  const auto begin = static_cast<Index>(address);
  // The library reads ahead, and takes zeros for what is past the end. Values must be there.
  const std::span bytes(static_cast<std::byte*>(out), size);
  const std::size_t present = std::clamp<Index>(file.size() - begin, 0, std::ssize(bytes));
  if (present < size && kind == H5FD_MEM_DRAW) return -1;
  file.read(begin, bytes.first(present));
  std::ranges::fill(bytes.subspan(present), std::byte{});
  const std::string_view text(static_cast<const char*>(out), size);
  return is_sound_hdf5_structure(file, static_cast<Index>(own->base_addr), begin, kind, text) ? 0 : -1;
} catch (const std::exception&) {
  return -1;
}

H5FD_class_t driver_class() {
  H5FD_class_t driver{};
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 389;  // those from 256 to 511 are free for own use
  driver.name = "recon";
  driver.maxaddr = INT64_MAX;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = open_driven;
  driver.read = read_driven;
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) { return -1; };
  driver.close = [](H5FD_t* file) {
    delete &driven(file);
    return 0;
  };
  driver.cmp = [](const H5FD_t* a, const H5FD_t* b) {
    return int{driven(a).identity > driven(b).identity} - int{driven(a).identity < driven(b).identity};
  };
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_POSIX_COMPAT_HANDLE;
    return 0;
  };
  // Only with this does the library look for linked files beside the target of a symbolic link.
  driver.get_handle = [](H5FD_t* file, hid_t, void** handle) {
    *handle = &static_cast<DrivenFile*>(file)->descriptor;
    return 0;
  };
  // With no functions for locks, the library leaves the writer's flags to open_driven().
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<haddr_t>(driven(file).unclosed ? INT64_MAX / 2 : driven(file).file.size());
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
    return std::max<haddr_t>(driven(file).end, driven(file).unclosed ? driven(file).file.size() : 0);
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    static_cast<DrivenFile*>(file)->end = end;
    return 0;
  };
  return driver;
}

}  // namespace

hid_t open_hdf5_file(const std::filesystem::path& path) {
  static const H5FD_class_t driver = driver_class();
  static const hid_t id = H5FDregister(&driver);
  const H5Id access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_driver(access, id, nullptr);
  return H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
}

}  // namespace recon::io
