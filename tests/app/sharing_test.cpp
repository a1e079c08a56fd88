

#include "io/scan/scan_file.hpp"
#include "io/system/journal.hpp"
#include "recon/pipeline/stream.hpp"
#include "tests/app/faulty_device.hpp"
#include "tests/io/itk_files.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

class Sharing : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    job.settings = io::load_settings(
        scan, std::vector<std::string>{"volume.size=[40,18,900]", "volume.voxel_mm=[0.25,0.25,0.008]"});
    job.output = folder / "out.nrrd";
    job.replace = true;
  }

  app::Report run_on(Index workers, const std::stop_token& stop = {}, app::JobObserver&& observer = {}) {
    job.device = device().name();
    for (Index n = 1; n < workers; ++n) job.device += "," + device().name();
    return app::run_job(job, observer, stop);
  }

  app::Report run_beside(Fault fault, int faulty_run = 0) {
    app::JobObserver observer;
    return app::run_job(job, observer, {}, [&](Warnings& warnings) {
      auto workers = app::choose_devices(device().name(), warnings);
      workers.push_back(make_faulty_device(device(), fault, faulty_run));
      return workers;
    });
  }

  void expect_as_by_one(Index workers) {
    const app::Report alone = run_on(1);
    const std::string file = read_file(job.output);
    const app::Report shared = run_on(workers);
    EXPECT_EQ(shared.result.hash, alone.result.hash);
    EXPECT_TRUE(read_file(job.output) == file);
    EXPECT_EQ(shared.result.statistics.histogram, alone.result.statistics.histogram);
    EXPECT_EQ(shared.result.count(&ViewTally::outliers), alone.result.count(&ViewTally::outliers));
    EXPECT_EQ(shared.warnings, alone.warnings);
    EXPECT_THAT(shared.result.slices_by_worker, AllOf(::testing::SizeIs(workers), Not(Contains(0))));
  }

  Scratch folder;
  fs::path scan = folder.small_scan();
  app::Job job;
};

TEST_P(Sharing, GivesTheFileOfOneWorker) {
  job.settings.corrections["outliers"] = 0.01;
  job.settings.corrections["rings"] = 1.0;
  expect_as_by_one(2);
  job.runs = 2;
  expect_as_by_one(5);
  job.settings.corrections["paganin"] = 3000.0;
  expect_as_by_one(3);
  EXPECT_GT(run_on(1).result.count(&ViewTally::outliers), 0);
}

TEST_P(Sharing, ReadsOneCompressedStream) {
  std::vector<std::uint16_t> pixels(40UL * 32 * 36);
  std::ranges::generate(pixels, [n = 0]() mutable { return static_cast<std::uint16_t>(2000 + n++ % 977); });
  write_with_itk(scan / "views.nrrd", {40, 32}, pixels, true);
  job.settings.projections.files.pattern = "views.nrrd";
  expect_as_by_one(3);
}

TEST_P(Sharing, NamesTheLeastMemoryThatDoesForAll) {
  const std::string hash = run_on(1).result.hash;
  job.resources.memory_limit = 1000;
  job.settings.projections.inspect = false;
  EXPECT_THAT(error_of([&] { run_on(3); }), HasSubstr("for 3 workers is "));
  job.settings.projections.inspect = true;
  const std::string message = error_of([&] { run_on(3); });
  job.resources.memory_limit = std::stol(message.substr(message.rfind(' '))) * kMiB;
  const app::Report report = run_on(3);
  EXPECT_EQ(report.result.hash, hash);
  EXPECT_LE(std::max(report.plan.memory.host, report.plan.memory.device), job.resources.memory_limit);
}

TEST_P(Sharing, ASlowWorkerGetsLess) {
  const std::vector<Index> slices = run_beside(Fault::slow).result.slices_by_worker;
  EXPECT_GT(slices[0], 2 * slices[1]);
}

TEST_P(Sharing, UnlikeDevicesGiveTheHashOfOne) {
  const app::Report alone = run_on(1);
  job.device = device().name() + ",cpu:sse2";
  app::JobObserver observer;
  const app::Report mixed = app::run_job(job, observer, {});
  EXPECT_EQ(mixed.result.hash, alone.result.hash);
  EXPECT_EQ(mixed.warnings, alone.warnings);
  EXPECT_GT(std::ranges::min(mixed.result.slices_by_worker), 0);
  EXPECT_THAT(mixed.device_kind, AllOf(HasSubstr("SSE2"), HasSubstr(device().kind())));
}

TEST_P(Sharing, OneWorkersFaultEndsTheJob) {
  EXPECT_THAT(error_of<DeviceError>([&] { run_beside(Fault::error); }), HasSubstr("has failed"));
  job.runs = 2;
  EXPECT_EQ(run_beside(Fault::zeros, 2).mismatches.size(), 1);
  EXPECT_THAT(folder.names(), ElementsAre("scan"));
}

TEST_P(Sharing, EachIterativeMethodGivesOneHashOnAnyWorkers) {
  // These methods are shared by views and by planes of y, so they need no tall volume.
  job.settings = io::load_settings(
      scan, std::vector<std::string>{"volume.size=[40,18,72]", "volume.voxel_mm=[0.25,0.25,0.1]"});
  job.settings.method.iterative.iterations = 2;
  app::JobObserver observer;
  job.replace = true;
  for (const Algorithm method : {Algorithm::sirt, Algorithm::os_sart, Algorithm::cgls, Algorithm::tv}) {
    job.settings.method.algorithm = method;
    const std::string alone = run_on(1).result.hash;
    EXPECT_EQ(run_on(3).result.hash, alone);
    job.device = "cpu," + device().name();
    EXPECT_EQ(app::run_job(job, observer, {}).result.hash, alone);
  }
}

TEST_P(Sharing, ResumesWithAnotherNumberOfWorkers) {
  struct Canceller : app::JobObserver {
    std::stop_source source;
    void progressed(double share) override {
      if (share > 0.7) source.request_stop();
    }
  };
  const app::Report plain = run_on(1);
  job.resume = true;
  for (const auto& [before, after] : {std::pair{1, 3}, {3, 2}, {2, 1}}) {
    Canceller canceller;
    const std::stop_token stop = canceller.source.get_token();
    error_of<Cancelled>([&] { run_on(before, stop, std::move(canceller)); });
    const auto journalled = io::Journal(folder / "out.nrrd.journal").digests();
    const app::Report resumed = run_on(after);
    EXPECT_GT(resumed.resumed_slices, 0);
    EXPECT_EQ(resumed.resumed_slices, journalled.size() - journalled.count(899));
    EXPECT_EQ(resumed.result.hash, plain.result.hash);
    EXPECT_EQ(resumed.result.statistics.histogram, plain.result.statistics.histogram);
  }
}

TEST_P(Sharing, AWorkerReadsOnlyTheRowsOfItsSlices) {
  Scene scene;
  scene.resize({32, 400});
  scene.circle.source_to_axis_mm = 5000;
  scene.circle.source_to_detector_mm = 10000;
  Acquisition acquisition = scene.scan();
  const FdkSetup setup = scene.setup();

  const EditableSource& source = make_editable(acquisition.projections);
  const Scan corrected = Scan(acquisition).corrected({});
  const Worker worker = worker_on(device());
  const Plan plan = make_shared_plan(corrected, setup, worker, 64);
  const Context context;
  LocalSchedule schedule({{128, 192}}, 1, [](Index) { return false; }, context);
  struct : VolumeSink {
    void write(Range /*slices*/, std::span<const float> /*voxels*/) override {}
  } sink;
  VolumeChain chain(setup.grid, {}, sink);
  EXPECT_EQ(stream_slabs({&corrected, &setup, &plan, worker, 0, {}}, schedule, chain, {}).slices, 64);
  EXPECT_LT(source.rows_read, 80 * setup.views());
}

RECON_ON_EACH_DEVICE(Sharing);

app::WorkerInfo worker_at(int rank, std::string node, std::string card, std::vector<int> cores) {
  return {rank, std::move(node), "cuda:0", {"kind", 64, 64}, std::move(card), std::move(cores), 8, 0};
}

TEST(Workers, ShareTheCoresAndTheMemoryThatTheyHaveInCommon) {
  const std::vector all{worker_at(0, "a", "x", {0, 1, 2, 3}), worker_at(1, "a", "x", {0, 1, 2, 3}),
                        worker_at(2, "a", "y", {4, 5, 6, 7}), worker_at(3, "b", "z", {0, 1, 2, 3})};
  const auto figures = [&](int rank) {
    const app::Share share = app::share_of(all[rank], all);
    return std::array<Index, 3>{share.threads, share.host.in_all, share.device.in_all};
  };
  EXPECT_THAT(figures(0), ElementsAre(2, 3, 2));
  EXPECT_THAT(figures(2), ElementsAre(4, 3, 1));
  EXPECT_THAT(figures(3), ElementsAre(4, 1, 1));
  EXPECT_EQ(app::describe_devices(all), "cuda:0 (kind), in 4 ranks on 2 nodes");
  EXPECT_THAT(app::worker_warnings(all), IsEmpty());

  const auto host_bytes = [](const app::Resources& resources, const app::Share& share) {
    return static_cast<double>(app::make_worker(make_cpu_device(), resources, share).host.bytes);
  };
  const double alone = host_bytes({}, {});
  EXPECT_NEAR(host_bytes({}, app::share_of(all[0], all)), alone / 3, alone / 10);
  EXPECT_EQ(host_bytes({0, kMiB, {}}, app::share_of(all[0], all)), kMiB);
}

TEST(Workers, RestIfManyRanksWouldShareTheSameCores) {
  std::vector<app::WorkerInfo> all;
  const auto add = [&](int count, const std::string& node, const std::string& card, int core, int threads) {
    for (int n = 0; n < count; ++n)
      all.emplace_back(worker_at(static_cast<int>(all.size()), node, card, {core, core + 1})).threads_asked =
          threads;
  };
  const auto working = [&] { return app::without_crowded_ranks(all).size(); };
  add(4, "a", "", 0, 0);
  EXPECT_EQ(working(), 4);
  add(1, "a", "", 0, 0);
  EXPECT_THAT(app::without_crowded_ranks(all), ElementsAre(::testing::Field(&app::WorkerInfo::rank, 0)));
  add(5, "a", "", 2, 0);
  add(5, "b", "", 0, 0);
  EXPECT_EQ(working(), 3);
  add(5, "c", "x", 0, 0);
  add(5, "d", "", 0, 1);
  EXPECT_EQ(working(), 13);
}

TEST(Workers, AreWarnedOfBeingBoundToOneCore) {
  const std::vector all{worker_at(0, "a", "x", {0}), worker_at(1, "a", "y", {1})};
  EXPECT_THAT(app::worker_warnings(all), ElementsAre(HasSubstr("--bind-to none")));
}

}  // namespace
}  // namespace recon::test
