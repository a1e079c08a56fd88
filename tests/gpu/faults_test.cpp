#include <map>

#include "app/core/jobs/batch.hpp"
#include "gpu/cuda_device.hpp"
#include "io/scan/scan_file.hpp"
#include "recon/projectors/matched/matched_projector.hpp"
#include "tests/gpu/failing_calls.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

class CudaFaults : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const gpu::Devices gpus = gpu::find_devices(); gpus.found.empty())
      GTEST_SKIP() << "no GPU: " << gpus.problem;
    job.output = folder / "out.nrrd";
    job.device = "cuda:0";
    job.replace = true;
  }
  void TearDown() override { fail_cuda_call(0); }

  /// Returns the error's message, or nothing if the job was done.
  std::string attempt() {
    try {
      app::JobObserver observer;
      app::run_job(job, observer, {});
      return "";
    } catch (const DeviceError& error) {
      return error.what();
    }
  }

  void fail_each_call(const std::vector<std::string>& overrides) {
    job.settings = io::load_settings(scan, overrides);
    ASSERT_EQ(attempt(), "");
    const std::string sound = read_file(job.output);
    std::map<std::string, Index> refusals;
    Index call = 1;
    for (;; ++call) {
      folder.write("out.nrrd", "earlier");
      fail_cuda_call(call);
      const std::string message = attempt();
      const std::string function = failed_cuda_call();
      ASSERT_THAT(folder.names(), ElementsAre("out.nrrd", "scan"));
      ASSERT_TRUE(read_file(job.output) == (message.empty() ? sound : "earlier"))
          << function << ", call " << call;
      if (function.empty()) {
        ASSERT_EQ(message, "");
        break;
      }
      // Destructors call these too, when the result is safe already.
      const bool harmless =
          releases(function) || function == "cudaStreamSynchronize" || function == "cudaSetDevice";
      if (message.empty() && harmless) continue;
      ASSERT_THAT(message,
                  HasSubstr(function == "cudaGetDeviceCount" ? "CUDA says" : function + " failed during"));
      ++refusals[function];
    }
    EXPECT_GT(refusals["cudaMalloc"], 3);
    EXPECT_GT(refusals["cudaLaunchKernel"], 3);
    RecordProperty("calls", static_cast<int>(call - 1));
  }

  Scratch folder;
  fs::path scan = folder.small_scan();
  app::Job job;
};

TEST_F(CudaFaults, EachCallOfFdkMayFail) {
  job.runs = 1;  // This turns the poison on.
  fail_each_call({"volume.size=[20,20,150]", "volume.voxel_mm=[0.4,0.4,0.04]"});
}

TEST_F(CudaFaults, EachCallOfTwoWorkersMayFail) {
  job.device = "cuda:0,cuda:0";
  fail_each_call({"volume.size=[20,20,100]", "volume.voxel_mm=[0.4,0.4,0.04]"});
}

TEST_F(CudaFaults, EachCallOfAnIterationMayFail) {
  fail_each_call({"reconstruction.method=cgls", "reconstruction.iterations=1"});
}

TEST_F(CudaFaults, EachCallOfASharedIterationMayFail) {
  job.device = "cuda:0,cuda:0";
  fail_each_call({"reconstruction.method=sirt", "reconstruction.iterations=1", "reconstruction.start=zero"});
}

TEST_F(CudaFaults, EachCallOfTheMatchedProjectorMayFail) {
  const MatchedPlan plan(Scene{}.geometry(), {{9, 9, 9}, {1, 1, 1}, {}});
  const std::vector<float> views(MatchedPlan::floats_in(plan.projections_shape()), 1);
  const auto device = gpu::make_cuda_device(0);
  const auto back = [&] {
    std::vector<float> volume(MatchedPlan::floats_in(plan.volume_shape()));
    device->open_matched(plan, 1)->apply(
        {true, {views.data(), MatchedPlan::packed_strides(plan.projections_shape())}, volume.data(), {}, {}});
    return volume;
  };
  const std::vector<float> sound = back();
  Index refusals = 0;
  for (Index call = 1; call == 1 || !failed_cuda_call().empty(); ++call) {
    fail_cuda_call(call);
    try {
      ASSERT_EQ(back(), sound) << failed_cuda_call();
    } catch (const DeviceError& error) {
      ASSERT_THAT(error.what(), HasSubstr(failed_cuda_call() + " failed during"));
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 20);
}

}  // namespace
}  // namespace recon::test
