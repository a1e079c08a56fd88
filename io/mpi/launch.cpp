#include "io/mpi/launch.hpp"

#include <sys/utsname.h>

#include <charconv>
#include <cstdlib>
#include <string_view>

namespace recon::mpi {

bool is_launched() { return launched_ranks() || std::getenv("PMIX_RANK") != nullptr; }

std::optional<int> launched_ranks() {
  // Under Slurm, mpirun's own count comes first: the step is then that of its daemons.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* value = std::getenv(name);
    const std::string_view text = value != nullptr ? value : "";
    if (int count = 0; std::from_chars(text.begin(), text.end(), count).ec == std::errc{}) return count;
  }
  return std::nullopt;
}

std::string node_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace recon::mpi
