#include <mpi.h>

#include <array>
#include <list>
#include <set>

#include "io/mpi/launch.hpp"
#include "io/mpi/mpi_library.hpp"
#include "io/mpi/transport.hpp"
#include "recon/core/error.hpp"

/// Calls a function of the loaded library, with the type that the header gives it.
#define RECON_MPI(function, ...) \
  check(#function, reinterpret_cast<decltype(&(function))>(library_.symbol(#function))(__VA_ARGS__))

namespace recon::mpi {
namespace {

class OpenMpi final : public Transport {
 public:
  OpenMpi() {
    int level = 0;
    RECON_MPI(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    RECON_MPI(MPI_Comm_set_errhandler, world_, errors_return_);
    RECON_MPI(MPI_Comm_rank, world_, &rank_);
    RECON_MPI(MPI_Comm_size, world_, &size_);
    if (const int launched = launched_ranks().value_or(size_); launched != size_) {
      throw InputError(
          "{} ranks were started, but {} finds {}. Start them with that Open MPI's own mpirun, or with srun "
          "--mpi=pmix; or name the right library in RECON_MPI_LIBRARY",
          launched, library_.path().string(), size_);
    }
    MPI_Comm node = nullptr;
    RECON_MPI(MPI_Comm_split_type, world_, MPI_COMM_TYPE_SHARED, rank_, no_info_, &node);
    RECON_MPI(MPI_Comm_rank, node, &rank_on_node_);
    RECON_MPI(MPI_Comm_free, &node);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int rank_on_node() const override { return rank_on_node_; }

  void send(Packet packet) override {
    auto& [sent, request] = outgoing_.emplace_back(std::move(packet), nullptr);
    RECON_MPI(MPI_Isend, sent.bytes.data(), static_cast<int>(sent.bytes.size()), byte_, sent.peer,
              static_cast<int>(sent.tag), world_, &request);
  }

  std::optional<Packet> receive() override {
    begin_receiving();
    // A sender that stalls holds up its own packets alone.
    std::set<int> stalled;
    for (auto transfer = incoming_.begin(); transfer != incoming_.end(); ++transfer) {
      if (!stalled.contains(transfer->packet.peer) && is_done(*transfer)) {
        Packet packet = std::move(transfer->packet);
        incoming_.erase(transfer);
        return packet;
      }
      stalled.insert(transfer->packet.peer);
    }
    return std::nullopt;
  }

  void begin_broadcast(std::span<std::byte> buffer) override {
    RECON_MPI(MPI_Ibcast, buffer.data(), static_cast<int>(buffer.size()), byte_, 0, world_,
              &broadcast_.emplace_back().request);
  }

  bool is_sending() override { return any_left(outgoing_); }
  bool is_broadcasting() override { return any_left(broadcast_); }
  void finalize() override { RECON_MPI(MPI_Finalize); }

 private:
  struct Transfer {
    Packet packet;
    MPI_Request request = nullptr;
  };

  void check(const char* function, int status) const {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
    int length = 0;
    reinterpret_cast<decltype(&MPI_Error_string)>(library_.symbol("MPI_Error_string"))(status, text.data(),
                                                                                       &length);
    throw ResourceError("{} failed on rank {}: {}", function, rank_, text.data());
  }

  void begin_receiving() {
    int found = 0;
    MPI_Status status{};
    RECON_MPI(MPI_Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, world_, &found, &status);
    if (found == 0) return;
    int count = 0;
    RECON_MPI(MPI_Get_count, &status, byte_, &count);
    auto& [packet, request] = incoming_.emplace_back(
        Packet{status.MPI_SOURCE, static_cast<Tag>(status.MPI_TAG), Bytes(count)}, nullptr);
    RECON_MPI(MPI_Irecv, packet.bytes.data(), count, byte_, status.MPI_SOURCE, status.MPI_TAG, world_,
              &request);
  }

  bool is_done(Transfer& transfer) {
    int done = 0;
    MPI_Status status{};
    RECON_MPI(MPI_Test, &transfer.request, &done, &status);
    return done != 0;
  }

  bool any_left(std::list<Transfer>& transfers) {
    transfers.remove_if([this](Transfer& transfer) { return is_done(transfer); });
    return !transfers.empty();
  }

  MpiLibrary library_;
  // The header's handles are the addresses of these objects, which would have to be linked.
  MPI_Comm world_ = static_cast<MPI_Comm>(library_.symbol("ompi_mpi_comm_world"));
  MPI_Datatype byte_ = static_cast<MPI_Datatype>(library_.symbol("ompi_mpi_byte"));
  MPI_Errhandler errors_return_ = static_cast<MPI_Errhandler>(library_.symbol("ompi_mpi_errors_return"));
  MPI_Info no_info_ = static_cast<MPI_Info>(library_.symbol("ompi_mpi_info_null"));
  int rank_ = 0;
  int rank_on_node_ = 0;
  int size_ = 1;
  std::list<Transfer> outgoing_;
  std::list<Transfer> incoming_;
  std::list<Transfer> broadcast_;
};

}  // namespace

std::unique_ptr<Transport> connect() { return std::make_unique<OpenMpi>(); }

}  // namespace recon::mpi
