#include "gpu/kernels/iterative/cells.cuh"
#include "gpu/kernels/iterative/launches.hpp"

namespace recon::gpu {
namespace {

constexpr int kWarps = 8;

template <class Action>
struct StepJob {
  Action action;
  Box box;
  Sums* sums = nullptr;
};

/// Each warp takes one piece of the box.
template <class Action>
__global__ void __launch_bounds__(kWarps* kSumLanes) take_step(const StepJob<Action> job) {
  const int lane = static_cast<int>(threadIdx.x) % kSumLanes;
  const Index piece = Index{blockIdx.x} * kWarps + threadIdx.x / kSumLanes;
  if (piece >= job.box.pieces()) return;
  Sums sums{};
  job.box.for_each_line(piece, [&](Spot spot) {
    for (int n = lane; n < job.box.along.size(); n += kSumLanes) {
      if constexpr (kHasSums<Action>) {
        sums += job.action(spot.further(n));
      } else {
        job.action(spot.further(n));
      }
    }
  });
  if constexpr (kHasSums<Action>) {
    for (int distance = kSumLanes / 2; distance > 0; distance /= 2)
      sums += {__shfl_down_sync(kAllLanes, sums.first, distance),
               __shfl_down_sync(kAllLanes, sums.second, distance)};
    if (lane == 0) job.sums[piece] = sums;
  }
}

}  // namespace

void launch_step(const Launcher& launcher, const Step& step, const Box& box, Sums* sums) {
  std::visit(
      [&]<class Action>(const Action& action) {
        launcher.run("an iteration", take_step<Action>, {ceil_div(box.pieces(), kWarps), 1, 1},
                     kWarps * kSumLanes, StepJob<Action>{action, box, sums});
      },
      step);
}

}  // namespace recon::gpu
