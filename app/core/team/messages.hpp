#pragma once

// What rank 0 and the other ranks say to each other. For each run:
//
//   rank 0   order          survey, then its maps        portion ...
//   others           ready                          ask  advanced, written ...  done
//
// A rank may answer `failed` in the place of anything, and does so when it is sent `recall`. All ranks run
// one build, so plain structures travel as their bytes.

#include <cstring>
#include <nlohmann/json.hpp>

#include "app/core/measure/findings.hpp"
#include "app/core/team/member.hpp"
#include "io/mpi/link.hpp"
#include "io/system/slice_file.hpp"
#include "recon/pipeline/stream.hpp"

namespace recon::app {

/// The first two keep their numbers in every build, since they are how different builds find each other out.
enum class Say : std::uint8_t {
  introduce,
  failed,
  member,
  order,
  ready,
  survey,
  ask,
  portion,
  advanced,
  written,
  done,
  recall
};

struct Message {
  int from = 0;
  Say what = Say::recall;
  io::Json body;
};

void tell(mpi::Link& link, int rank, Say what, io::Json body = {});
/// None once rank 0 has closed the link.
std::optional<Message> hear(mpi::Link& link, const std::stop_token& stop);

/// All that another rank needs for one run, but for the survey.
struct Order {
  io::ScanSettings settings;  ///< as they were given
  Findings findings;
  std::string scan_mark;
  io::SlicePlace file;
  bool file_stays = false;  ///< if the run fails
  bool compares = false;    ///< with the file, instead of writing it
  bool across_nodes = false;
  std::optional<std::uint8_t> poison;
  Index portion_depth = 0;
  Share share;
};

/// Differs if ranks find other images under the same names.
std::string mark_of(const Acquisition& scan, const VolumeGrid& grid);

template <class Plain>
io::Json pack_list(std::span<const Plain> values) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return io::Json::binary({first, first + values.size_bytes()});
}

template <class Plain>
std::vector<Plain> unpack_list(const io::Json& packed) {
  const auto& bytes = packed.get_binary();
  std::vector<Plain> values(bytes.size() / sizeof(Plain));
  if (!values.empty())
    std::memcpy(static_cast<void*>(values.data()), bytes.data(), values.size() * sizeof(Plain));
  return values;
}

template <class Plain>
io::Json pack_plain(const Plain& value) {
  return pack_list(std::span(&value, 1));
}

template <class Plain>
Plain unpack_plain(const io::Json& packed) {
  return unpack_list<Plain>(packed).at(0);
}

io::Json pack(const Member& member);
Member unpack_member(const io::Json& packed);

io::Json pack(const Order& order);
Order unpack_order(const io::Json& packed);

io::Json pack(const WorkTotals& totals);
WorkTotals unpack_totals(const io::Json& packed);

/// What a worker needs of it. The maps come with their sizes alone, and are then broadcast.
io::Json pack(const Survey& survey);
Survey unpack_survey(const io::Json& packed);

io::Json pack(const std::exception& error);
/// Throws the error again, with its rank and node.
[[noreturn]] void throw_failure(const Message& failed);

}  // namespace recon::app
