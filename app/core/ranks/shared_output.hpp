#pragma once

#include "app/core/setup/workers.hpp"
#include "io/volumes/nrrd_writer.hpp"

namespace recon::app {

/// This is a job's working NRRD while the ranks of a launch fill it.
class SharedOutput {
 public:
  /// Unless the file `stays`, a stop removes it at once.
  SharedOutput(const io::NrrdWriter& writer, std::span<const WorkerInfo> workers, bool stays,
               const std::stop_token& stop);

  [[nodiscard]] const io::SlicePlace& place() const { return place_; }
  /// The root's own slices go here.
  [[nodiscard]] VolumeSink& sink() { return file_; }

  /// Makes what this node has written visible on the others, and theirs here.
  void synchronize_nodes() const;

  /// A shared file system may lose a write silently, so this throws ResourceError unless each slice in the
  /// file has its digest. `replay`, if given, gets each slice.
  void read_back(std::span<const Digest> digests, VolumeSink* replay, const Context& context) const;

 private:
  bool across_nodes_;
  io::SlicePlace place_;
  io::SliceFile file_;
  std::optional<std::stop_callback<io::Remover>> if_stopped_;
};

}  // namespace recon::app
