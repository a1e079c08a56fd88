#pragma once

// Rank 0's side of a run that other ranks share.

#include <set>

#include "app/core/output/repeat.hpp"
#include "app/core/team/team.hpp"
#include "recon/pipeline/ledger.hpp"

namespace recon::app {

struct Message;
struct Order;

/// Has each other rank choose its device. Throws the first rank's error if one cannot.
std::vector<Member> ask_for_members(mpi::Link& link, Warnings& warnings, const std::stop_token& stop);

class Followers {
 public:
  /// `stop` is the whole job's. If the run is a comparison, `comparison` gets what the others find.
  Followers(const Team& team, ComparingSink* comparison, std::stop_token stop);
  /// Recalls those that still work, and waits for them, so that the link can serve another job.
  ~Followers();
  Followers(const Followers&) = delete;
  Followers& operator=(const Followers&) = delete;

  /// Returns when all have opened the scan and the file, and have planned. None has taken its memory yet.
  void brief(Order order);
  /// See Crew::direct_others.
  void direct(const Survey& survey, Ledger& ledger, const std::stop_token& stop);

 private:
  /// Throws a rank's failure.
  Message next_message(const std::stop_token& stop);

  const Team* team_;
  mpi::Link* link_;
  ComparingSink* comparison_;
  std::stop_token stop_;
  std::set<int> at_work_;
};

}  // namespace recon::app
