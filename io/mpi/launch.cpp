#include "io/mpi/launch.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "io/system/process.hpp"

namespace recon::mpi {
namespace {

/// Returns the value of the first of these variables that holds a number.
std::optional<int> first_number(std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    const char* value = std::getenv(name);
    const std::string_view text = value != nullptr ? value : "";
    if (int number = 0; std::from_chars(text.begin(), text.end(), number).ec == std::errc{}) return number;
  }
  return std::nullopt;
}

}  // namespace

bool is_launched() { return launched_ranks().has_value(); }

bool is_launched_by_open_mpi() { return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr; }

std::optional<int> launched_ranks() {
  // MPICH's mpiexec and Slurm's PMI-2 set PMI_SIZE. With -pmi-port, mpiexec gives only the node's count.
  // Slurm's own count comes last, since under an mpirun it is that of the daemons.
  const auto size =
      first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_NUM_TASKS"});
  const auto rank = first_number({"PMIX_RANK", "PMI_RANK", "PMI_ID"});
  return rank ? std::max(size.value_or(1), *rank + 1) : size;
}

std::string node_name() { return io::host_name(); }

}  // namespace recon::mpi
