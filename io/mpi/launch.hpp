#pragma once

// What a launcher tells its processes, before any MPI is loaded.

#include <optional>
#include <string>

namespace recon::mpi {

/// Whether mpirun, srun or the like started this process.
bool is_launched();

/// How many it started, if it says.
std::optional<int> launched_ranks();

std::string node_name();

}  // namespace recon::mpi
