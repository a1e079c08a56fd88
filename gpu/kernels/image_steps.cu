#include "gpu/kernels/image_steps.hpp"
#include "recon/core/site.hpp"
#include "recon/iterative/loading_steps.hpp"
#include "recon/projections/pixel_steps.hpp"
#include "recon/projectors/view_steps.hpp"
#include "recon/volume/hash_steps.hpp"

namespace recon::gpu {
namespace {

constexpr int kThreads = 128;

template <class Step>
struct ImageJob {
  Step step;
  Index columns;
  Index count;
};

template <class Step>
__global__ void __launch_bounds__(kThreads) take_image_step(const __grid_constant__ ImageJob<Step> job) {
  const Index n = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (n < job.count) job.step(n / job.columns, n % job.columns);
}

/// Returns whether the step is of one of these types.
template <class... Steps>
bool launch_one_of(const Launcher& launcher, std::type_index type, const void* step, Index columns,
                   Index count) {
  const auto launch = [&]<class Step>(const Step* typed) {
    launcher.run(kCallersArray, take_image_step<Step>, {ceil_div(count, kThreads), 1, 1}, kThreads,
                 ImageJob<Step>{*typed, columns, count});
    return true;
  };
  return ((type == typeid(Steps) && launch(static_cast<const Steps*>(step))) || ...);
}

}  // namespace

bool launch_image_step(const Launcher& launcher, std::type_index type, const void* step, Index rows,
                       Index columns) {
  using namespace steps;
  using Count = std::uint16_t;
  if (rows * columns == 0) return true;
  return launch_one_of<TakeSamples, Rearrange<Count>, Rearrange<float>, Bin<Count>, Bin<float>,
                       AddFrame<Count>, AddFrame<float>, Invert<Count>, Invert<float>, BridgeGaps<Count>,
                       BridgeGaps<float>, SampleView, WeighByCosine, FlagNotFinite, Rebin, FillMargin,
                       ShiftRows, LayOutView, SumColumns, SumHashBlocks, ChainHashBlocks>(
      launcher, type, step, columns, rows * columns);
}

}  // namespace recon::gpu
