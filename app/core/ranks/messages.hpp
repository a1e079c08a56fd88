#pragma once

// The root and the worker ranks exchange these messages in each run:
//
//   root     run          measurements, then their arrays        portion ...
//   others        ready                                     ask           advanced, written ...  done
//
// If there is no file for them to fill, they send `offer` in the place of `written`, and `voxels` once the
// root has answered `go`.
//
// For an iterative method, they instead agree on each step: the others send `ready`, and the root answers
// `go`.
//
// A rank may answer `failed` in the place of anything, and does so when it is sent `recall`.

#include <nlohmann/json.hpp>

#include "app/core/setup/values_as_json.hpp"
#include "app/core/setup/workers.hpp"
#include "io/mpi/link.hpp"
#include "io/text/json.hpp"
#include "recon/pipeline/schedule.hpp"
#include "recon/projections/mends.hpp"
#include "recon/projections/scan.hpp"
#include "recon/volume/difference.hpp"

namespace recon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceTraits, kind, slab_granule, slab_alignment, speed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Statistics, min, max, not_finite, histogram)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ViewTally, zero, not_finite, outliers, below_scatter, pixels, integrals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageSeconds, startup, read, upload, filter, backproject, download, write)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowChecksum, sum, visits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checksums, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerTotals, statistics, tallies, slices, updates, seconds, checksums)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Difference, voxels, differing, over_tolerance, not_finite, max_abs,
                                   sum_of_squares, worst, first, last)

namespace app {

/// The first two keep their numbers in every build, since they are how different builds find each other out.
enum class MessageKind : std::uint8_t {
  introduce,
  failed,
  worker,
  run,
  ready,
  measurements,
  ask,
  portion,
  advanced,
  written,
  go,
  done,
  recall,
  offer,
  voxels
};

struct Message {
  int from = 0;
  MessageKind kind = MessageKind::recall;
  io::Json body;
  mpi::Bytes packet;  ///< Only a message of voxels keeps this.

  [[nodiscard]] std::span<const float> voxels() const;
};

/// One message carries at most this many slices, and the root lets this many of those come at once.
Index slices_per_message(const VolumeGrid& grid);
inline constexpr Index kVoxelMessagesAtOnce = 2;
inline Index voxel_message_bytes(const VolumeGrid& grid) {
  return slices_per_message(grid) * grid.slice_voxels() * kFloatBytes;
}

void send_voxels(mpi::Link& link, Range slices, std::span<const float> voxels);
void send_message(mpi::Link& link, int rank, MessageKind kind, io::Json body = {});
/// Returns nothing once the root has closed the link.
std::optional<Message> receive_message(mpi::Link& link, const std::stop_token& stop);

void broadcast_from(mpi::Link& link, Index rank, std::span<std::byte> bytes, const std::stop_token& stop);

/// Holds all that a worker rank needs for one run, except what the root measures from the images.
struct RunRequest {
  io::Json settings;  ///< They are resolved, so that nothing in them is left to be measured.
  Mends mends;
  std::string scan_file;
  std::string folder;
  std::string scan_mark;
  std::string file;  ///< This is empty if the root writes the whole volume.
  std::string output;
  Index first_byte = 0;
  bool file_stays = false;  ///< The file is then kept if the run fails.
  bool compares = false;    ///< The rank then compares its slices with the file's, instead of writing them.
  std::optional<std::uint8_t> poison;
  std::vector<WorkerInfo> workers;  ///< There is one for each rank that does not rest.
};

/// This announces a measurement, whose arrays are then broadcast.
struct MeasurementHeader {
  std::string name;
  std::string inputs;
  std::vector<double> numbers;
  std::vector<std::size_t> array_sizes;
};

struct RankFailure {
  std::string message;
  bool is_input = false;
  std::string node;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerInfo, rank, node, device, traits, card, cores, cores_of_node,
                                   threads_asked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRequest, settings, mends, scan_file, folder, scan_mark, file, output,
                                   first_byte, file_stays, compares, poison, workers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasurementHeader, name, inputs, numbers, array_sizes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankFailure, message, is_input, node)

/// Returns a mark that differs between ranks if they find different images under the same names.
std::string mark_of(const Scan& scan, const VolumeGrid& grid);

}  // namespace app
}  // namespace recon
