#pragma once

// A launcher describes the launch in the environment, which can be read before any MPI is loaded.

#include <optional>
#include <string>

namespace recon::mpi {

/// Returns whether mpirun, srun or the like started this process.
bool is_launched();
bool is_launched_by_open_mpi();

/// The launcher has started at least this many ranks.
std::optional<int> launched_ranks();

std::string node_name();

}  // namespace recon::mpi
