#include "recon/volume/filter.hpp"

#include <ranges>

namespace recon {

void VolumeFilter::change_lines(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
                                const Threads& threads,
                                const std::function<void(Vec3, std::span<float>)>& change) {
  const Index width = grid.size[0];
  const Index height = grid.size[1];
  threads.for_each(slices.size() * height, [&](Index line) {
    const Index k = slices.begin + line / height;
    const std::span<float> own = out.subspan(line * width, width);
    std::copy_n(in(k) + line % height * width, width, own.begin());
    change(grid.position(0, line % height, k), own);
  });
}

FilterRun::FilterRun(const VolumeFilters& filters, const VolumeGrid& grid, Range wanted, int threads,
                     Deliver deliver)
    : grid_(grid), threads_(threads), deliver_(std::move(deliver)) {
  for (const auto& filter : std::views::reverse(filters)) {
    const Index at_once = std::min(VolumeFilter::kSlicesAtOnce, wanted.size());
    const Index ring_slices = std::min(at_once + 2 * filter->halo(), grid.size[2]);
    stages_.insert(stages_.begin(),
                   {filter, wanted, ring_slices, std::vector<float>(ring_slices * grid.slice_voxels()),
                    std::vector<float>(at_once * grid.slice_voxels())});
    wanted = needed({filter}, grid, wanted);
  }
}

Range FilterRun::needed(const VolumeFilters& filters, const VolumeGrid& grid, Range wanted) {
  for (const auto& filter : filters) wanted = wanted.widened(filter->halo());
  return intersection(wanted, grid.slices());
}

// NOLINTNEXTLINE(misc-no-recursion): each stage feeds the next
void FilterRun::feed(std::size_t number, Range slices, std::span<const float> voxels) {
  Stage& stage = stages_[number];
  const Index each = grid_.slice_voxels();
  const auto place = [&](Index slice) {
    return &stage.ring[std::clamp<Index>(slice, 0, grid_.size[2] - 1) % stage.ring_slices * each];
  };
  for (Index next = slices.begin; !stage.left.empty();) {
    const Range group = stage.left.piece(stage.left.begin, VolumeFilter::kSlicesAtOnce);
    const Index last_needed = needed({stage.filter}, grid_, group).end;
    const Range taken = intersection({next, last_needed}, slices);
    threads_.for_each(taken.size(), [&](Index n) {
      std::copy_n(&voxels[(taken.begin - slices.begin + n) * each], each, place(taken.begin + n));
    });
    next = taken.end;
    if (next < last_needed) return;
    const std::span out = std::span(stage.made).first(group.size() * each);
    stage.filter->apply(grid_, place, group, out, threads_);
    stage.left.begin = group.end;
    if (number + 1 < stages_.size()) {
      feed(number + 1, group, out);
      continue;
    }
    if (delivery_.valid()) delivery_.get();
    if (stage.left.empty()) {
      deliver_(group, out);
      return;
    }
    leaving_.resize(stage.made.size());
    leaving_.swap(stage.made);
    delivery_ = std::async(std::launch::async, deliver_, group, out);
  }
}

std::vector<float> filtered(const VolumeFilters& filters, const VolumeGrid& grid,
                            std::span<const float> voxels, int threads) {
  std::vector<float> result(voxels.begin(), voxels.end());
  if (filters.empty()) return result;
  FilterRun(filters, grid, grid.slices(), threads, [&](Range slices, std::span<float> values) {
    std::ranges::copy(values, result.begin() + slices.begin * grid.slice_voxels());
  }).write(grid.slices(), voxels);
  return result;
}

}  // namespace recon
