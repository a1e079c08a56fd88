#include "app/core/team/shared_output.hpp"

#include <mutex>

#include "app/core/team/messages.hpp"

namespace recon::app {

SharedOutput::SharedOutput(const Job& job, const Team& team, const io::NrrdWriter& writer,
                           std::stop_token stop)
    : job_(&job), team_(&team), stop_(std::move(stop)), place_(writer.place(team.size() > 1)), file_(place_) {
  if (!job.resume && team.size() > 1) if_stopped_.emplace(stop_, io::Remover{place_.path});
}

void SharedOutput::synchronize_nodes() const {
  if (count_nodes(team_->members()) > 1) file_.synchronize();
}

std::unique_ptr<Followers> SharedOutput::call_followers(const Acquisition& scan, const VolumeGrid& grid,
                                                        const Findings& findings, const RunOptions& options,
                                                        ComparingSink* comparison) const {
  if (team_->size() == 1) return nullptr;
  synchronize_nodes();
  auto followers = std::make_unique<Followers>(*team_, comparison, stop_);
  followers->brief({.settings = job_->settings,
                    .findings = findings,
                    .scan_mark = mark_of(scan, grid),
                    .file = place_,
                    .file_stays = job_->resume,
                    .across_nodes = count_nodes(team_->members()) > 1,
                    .poison = options.poison,
                    .portion_depth = team_->portion_depth(grid.size[2]),
                    .share = {}});
  return followers;
}

void SharedOutput::read_back(std::span<const Digest> digests, const Budget& budget, VolumeSink* replay,
                             const std::function<void(double)>& progress) const {
  synchronize_nodes();
  const Index slices = std::ssize(digests);
  const Index fitting = (budget.host.bytes - budget.host_reserved) / (place_.slice_voxels * kFloatBytes);
  const Threads threads(static_cast<int>(std::clamp<Index>(fitting, 1, budget.threads)));
  std::vector<std::vector<float>> buffers(threads.count());
  std::mutex mutex;
  std::vector<Index> wrong;
  Index done = 0;
  threads.for_each(slices, [&](Index slice) {
    std::vector<float>& voxels = buffers[Threads::worker()];
    voxels.resize(place_.slice_voxels);
    file_.read(slice, voxels);
    const bool sound = slice_digest(voxels) == digests[slice];
    const std::scoped_lock lock(mutex);
    if (!sound) wrong.push_back(slice);
    if (replay != nullptr) replay->write({slice, slice + 1}, voxels);
    progress(static_cast<double>(++done) / static_cast<double>(slices));
  });
  if (wrong.empty()) return;
  throw ResourceError(
      "the file system has lost or changed {} of the {} slices that the ranks wrote, from slice {} on. Check "
      "that all nodes share {}, or write to another file system",
      wrong.size(), slices, std::ranges::min(wrong), place_.path.parent_path().string());
}

}  // namespace recon::app
