#pragma once

#include <filesystem>

namespace recon::mpi {

/// Open MPI's library, loaded for good. Versions 4 and 5 have the same name and binary interface.
class MpiLibrary {
 public:
  /// Takes the one that RECON_MPI_LIBRARY names, or else the launcher's own. Throws InputError if there is
  /// none.
  MpiLibrary();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Throws InputError if it is not there.
  [[nodiscard]] void* symbol(const char* name) const;

 private:
  std::filesystem::path path_;
  void* handle_ = nullptr;
};

}  // namespace recon::mpi
