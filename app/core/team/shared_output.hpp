#pragma once

#include "app/core/job.hpp"
#include "app/core/team/followers.hpp"
#include "io/volumes/nrrd_writer.hpp"

namespace recon::app {

/// A job's working NRRD, as rank 0 of a launch has the ranks fill it. The job and the team must outlive it.
class SharedOutput {
 public:
  SharedOutput(const Job& job, const Team& team, const io::NrrdWriter& writer, std::stop_token stop);

  /// For rank 0's own slices.
  [[nodiscard]] VolumeSink& sink() { return file_; }

  /// For one run; null if there are none. With `comparison` they check their slices, instead of writing them.
  [[nodiscard]] std::unique_ptr<Followers> call_followers(const Acquisition& scan, const VolumeGrid& grid,
                                                          const Findings& findings, const RunOptions& options,
                                                          ComparingSink* comparison) const;

  /// A shared file system may lose a write and tell nobody, so this throws ResourceError unless each slice in
  /// the file has its digest. `replay`, if given, gets each slice. `progress` may throw.
  void read_back(std::span<const Digest> digests, const Budget& budget, VolumeSink* replay,
                 const std::function<void(double)>& progress) const;

 private:
  void synchronize_nodes() const;

  const Job* job_;
  const Team* team_;
  std::stop_token stop_;
  io::SlicePlace place_;
  io::SliceFile file_;
  std::optional<std::stop_callback<io::Remover>> if_stopped_;
};

}  // namespace recon::app
