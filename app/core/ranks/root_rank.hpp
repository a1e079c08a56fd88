#pragma once

#include <set>

#include "app/core/output/repeat.hpp"
#include "app/core/setup/job.hpp"
#include "app/core/setup/resolve.hpp"
#include "app/core/setup/workers.hpp"
#include "recon/pipeline/cluster.hpp"

namespace recon::app {

struct Message;

/// This is rank 0's side of a job that other ranks share.
class RootRank final : public Cluster {
 public:
  /// Has each other rank choose its device, and throws the first rank's error if one cannot. The job must
  /// have a link, and must outlive this.
  RootRank(const Job& job, WorkerInfo own, const Context& context);
  /// Recalls the ranks that still work, and waits for them, so that the link can serve another job.
  ~RootRank() override;
  RootRank(const RootRank&) = delete;
  RootRank& operator=(const RootRank&) = delete;

  /// Returns one worker for each rank that does not rest.
  [[nodiscard]] const std::vector<WorkerInfo>& workers() const { return workers_; }

  /// Sets what the next reconstruct() makes, and where. Without a file, the ranks send their slices to this
  /// one's sink. With `comparison` they check them against the file instead of writing them. The arguments
  /// must last until that call is over.
  void prepare(const Resolved& resolved, const io::SlicePlace& file, ComparingSink* comparison);
  /// Returns the memory that their slices take on the way.
  static Index incoming_bytes(const VolumeGrid& grid);

  [[nodiscard]] Index rank() const override { return 0; }
  [[nodiscard]] std::vector<DeviceTraits> other_devices() const override;
  void start(const Scan& scan, const Context& context) override;
  void share_measurements(const Scan& scan) override;
  bool agree(bool value, const std::stop_token& stop) override;
  void broadcast(std::span<std::byte> bytes, Index from, const std::stop_token& stop) override;
  void note_progress() override { link_->note_progress(); }
  void finish() override;
  void run(Schedule& schedule, VolumeChain& chain, const LocalWork& work,
           const std::stop_token& stop) override;

 private:
  void serve(Schedule& schedule, VolumeChain& chain, const std::stop_token& stop);
  /// Returns the next message, or throws if it reports a rank's failure.
  Message next_message(const std::stop_token& stop);

  const Job* job_;
  mpi::Link* link_;
  std::stop_token stop_;
  std::vector<WorkerInfo> workers_;
  const Resolved* resolved_ = nullptr;
  io::SlicePlace file_;
  ComparingSink* comparison_ = nullptr;
  std::set<int> at_work_;
};

}  // namespace recon::app
