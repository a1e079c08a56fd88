#include "app/core/ranks/shared_output.hpp"

#include <mutex>

namespace recon::app {

SharedOutput::SharedOutput(const io::NrrdWriter& writer, std::span<const WorkerInfo> workers, bool stays,
                           const std::stop_token& stop)
    : across_nodes_(count_nodes(workers) > 1), place_(writer.place(workers.size() > 1)), file_(place_) {
  if (!stays && workers.size() > 1) if_stopped_.emplace(stop, io::Remover{place_.path});
}

void SharedOutput::synchronize_nodes() const {
  if (across_nodes_) file_.synchronize();
}

void SharedOutput::read_back(std::span<const Digest> digests, VolumeSink* replay,
                             const Context& context) const {
  synchronize_nodes();
  const Index slices = std::ssize(digests);
  const Index fitting = (context.spare_bytes() - (replay != nullptr ? replay->held_bytes() : 0)) /
                        (place_.slice_voxels * kFloatBytes);
  const Threads threads(static_cast<int>(std::clamp<Index>(fitting, 1, context.threads)));
  std::vector<std::vector<float>> buffers(threads.count());
  std::mutex mutex;
  std::vector<Index> wrong;
  Index done = 0;
  threads.for_each(slices, [&](Index slice) {
    throw_if_stopped(context.stop);
    std::vector<float>& voxels = buffers[Threads::worker()];
    voxels.resize(place_.slice_voxels);
    file_.read(slice, voxels);
    const bool sound = slice_digest(voxels) == digests[slice];
    const std::scoped_lock lock(mutex);
    if (!sound) wrong.push_back(slice);
    if (replay != nullptr) replay->write({slice, slice + 1}, voxels);
    context.progress(static_cast<double>(++done) / static_cast<double>(slices));
  });
  if (wrong.empty()) return;
  throw ResourceError(
      "the file system has lost or changed {} of the {} slices that the ranks wrote, from slice {} on. Check "
      "that all nodes share {}, or write to another file system",
      wrong.size(), slices, std::ranges::min(wrong), place_.path.parent_path().string());
}

}  // namespace recon::app
