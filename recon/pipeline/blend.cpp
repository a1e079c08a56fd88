#include "recon/pipeline/blend.hpp"

#include <cfloat>

namespace recon {
namespace {

constexpr float kNoLayer = -FLT_MAX;

}  // namespace

BlendWeights::BlendWeights(const VolumeGrid& grid, Range slices, const VolumeMask& field)
    : ends_(grid.slice_voxels()), unseen_(grid.masked ? 0 : 1e-6F) {
  find_ends(grid, slices, field, true);
  find_ends(grid, slices, field, false);
}

void BlendWeights::find_ends(const VolumeGrid& grid, Range slices, const VolumeMask& field, bool upwards) {
  std::int32_t Ends::* const which = upwards ? &Ends::begin : &Ends::end;
  std::vector<VoxelRun> runs(grid.size[1]);
  // The field is convex, so what a line along x has met so far is one run.
  std::vector<Range> met(runs.size());
  for (Index n = 0; n < slices.size(); ++n) {
    const Index k = upwards ? n : slices.size() - 1 - n;
    const auto end = static_cast<std::int32_t>(slices.begin + k + (upwards ? 0 : 1));
    field.fill({k, k + 1}, runs);
    for (Index j = 0; j < std::ssize(runs); ++j) {
      const Range run{runs[j].begin, runs[j].end};
      if (run.empty()) continue;
      if (met[j].empty()) met[j] = {run.begin, run.begin};
      for (const Range more : {Range{run.begin, met[j].begin}, Range{met[j].end, run.end}}) {
        for (Index i = more.begin; i < more.end; ++i) ends_[j * grid.size[0] + i].*which = end;
      }
      met[j] = {std::min(met[j].begin, run.begin), std::max(met[j].end, run.end)};
    }
  }
}

Blender::Blender(const VolumeGrid& grid, std::vector<Layer> layers, VolumeChain& chain, int threads,
                 std::function<std::shared_ptr<float>()> allocate)
    : slice_voxels_(grid.slice_voxels()),
      layers_(std::move(layers)),
      chain_(&chain),
      threads_(threads),
      allocate_(std::move(allocate)),
      finished_(slice_voxels_) {}

void Blender::add(Index layer, Index slice, std::span<const float> voxels) {
  const Layer& own = layers_[layer];
  std::vector<const Layer*> covering;
  for (const Layer& each : layers_) {
    if (each.slices.contains(slice)) covering.push_back(&each);
  }
  const bool is_first = covering.front() == &own;
  const bool is_last = covering.back() == &own;
  if (is_first && !is_last) {
    if (spare_.empty()) spare_.push_back(allocate_());
    waiting_[slice] = std::move(spare_.back());
    spare_.pop_back();
  }
  float* sums = covering.size() > 1 ? waiting_.at(slice).get() : nullptr;

  constexpr Index kPiece = 1 << 14;
  threads_.for_each(ceil_div(slice_voxels_, kPiece), [&](Index piece) {
    const Range some = Range{0, slice_voxels_}.piece(piece * kPiece, kPiece);
    for (Index n = some.begin; n < some.end; ++n) {
      float total = 0;
      for (const Layer* each : covering) total += each->weights.at(n, slice);
      const float sum = (is_first ? 0 : sums[n]) + own.weights.at(n, slice) / total * own.gain * voxels[n];
      (is_last ? finished_[n] : sums[n]) = total > 0 ? sum : kNoLayer;
    }
  });
  if (!is_last) return;
  if (!is_first) spare_.push_back(std::move(waiting_.extract(slice).mapped()));
  chain_->add(chain_->finish({slice, slice + 1}, finished_, kNoLayer, threads_));
}

void Blender::add_air(Index slice) {
  std::ranges::fill(finished_, kNoLayer);
  chain_->add(chain_->finish({slice, slice + 1}, finished_, kNoLayer, threads_));
}

}  // namespace recon
