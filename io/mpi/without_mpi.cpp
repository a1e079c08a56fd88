// The transport in a build with RECON_MPI=OFF.

#include "io/mpi/transport.hpp"
#include "recon/core/error.hpp"

namespace recon::mpi {

std::unique_ptr<Transport> connect() { throw InputError("this build has no --mpi. Build with RECON_MPI=ON"); }

}  // namespace recon::mpi
