#include "app/core/team/read_back.hpp"

#include <mutex>

#include "recon/core/threads.hpp"

namespace recon::app {

void check_written_slices(const ReadBack& request) {
  const io::SliceFile file(request.file);
  const Budget& budget = request.budget;
  const Index slices = std::ssize(request.digests);
  const Index fitting =
      (budget.host.bytes - budget.host_reserved) / (request.file.slice_voxels * kFloatBytes);
  const Threads threads(static_cast<int>(std::clamp<Index>(fitting, 1, budget.threads)));
  std::vector<std::vector<float>> buffers(threads.count());
  std::mutex mutex;
  std::vector<Index> wrong;
  Index done = 0;
  threads.for_each(slices, [&](Index slice) {
    std::vector<float>& voxels = buffers[Threads::worker()];
    voxels.resize(request.file.slice_voxels);
    file.read(slice, voxels);
    const bool sound = slice_digest(voxels) == request.digests[slice];
    const std::scoped_lock lock(mutex);
    if (!sound) wrong.push_back(slice);
    if (request.replay != nullptr) request.replay->write({slice, slice + 1}, voxels);
    request.progress(static_cast<double>(++done) / static_cast<double>(slices));
  });
  if (wrong.empty()) return;
  throw ResourceError(
      "the file system has lost or changed {} of the {} slices that the ranks wrote, from slice {} on. Check "
      "that all nodes share {}, or write to another file system",
      wrong.size(), slices, std::ranges::min(wrong), request.file.path.parent_path().string());
}

}  // namespace recon::app
