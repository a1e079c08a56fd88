#include "app/core/team/team.hpp"

#include "io/scan/scan_file.hpp"
#include "io/system/journal.hpp"
#include "recon/corrections/full_survey.hpp"
#include "tests/app/faulty_backend.hpp"
#include "tests/io/itk_files.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

class Sharing : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    job.settings = io::load_settings(
        scan, std::vector<std::string>{"volume.size=[40,18,900]", "volume.voxel_mm=[0.25,0.25,0.008]"});
    job.output = folder / "out.nrrd";
    job.replace = true;
  }

  app::Report run_on(Index workers, const std::stop_token& stop = {}, app::JobObserver&& observer = {}) {
    job.device = backend().name();
    for (Index n = 1; n < workers; ++n) job.device += "," + backend().name();
    return app::run_job(job, observer, stop);
  }

  app::Report run_beside(Fault fault, int faulty_run = 0) {
    app::JobObserver observer;
    return app::run_job(job, observer, {}, [&](Warnings& warnings) {
      auto workers = app::choose_backends(backend().name(), warnings);
      workers.push_back(make_faulty_backend(backend(), fault, faulty_run));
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
    EXPECT_EQ(shared.result.outlier_pixels, alone.result.outlier_pixels);
    EXPECT_EQ(shared.warnings, alone.warnings);
    EXPECT_THAT(shared.result.slices_by_worker, AllOf(::testing::SizeIs(workers), Not(Contains(0))));
  }

  Scratch folder;
  fs::path scan = folder.small_scan();
  app::Job job;
};

TEST_P(Sharing, GivesTheFileOfOneWorker) {
  job.settings.corrections.outliers = 0.01;
  job.settings.corrections.rings = 1;
  expect_as_by_one(2);
  job.runs = 2;
  expect_as_by_one(5);
  job.settings.corrections.paganin = 3000;
  expect_as_by_one(3);
  EXPECT_GT(run_on(1).result.outlier_pixels, 0);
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
  const std::string message = error_of([&] { run_on(3); });
  ASSERT_THAT(message, HasSubstr("for 3 workers is "));
  job.resources.memory_limit = std::stol(message.substr(message.rfind(' '))) * kMiB;
  const app::Report report = run_on(3);
  EXPECT_EQ(report.result.hash, hash);
  EXPECT_LE(std::max(report.plan.memory.host, report.plan.memory.device), job.resources.memory_limit);
}

TEST_P(Sharing, ASlowWorkerGetsLess) {
  const std::vector<Index> slices = run_beside(Fault::slow).result.slices_by_worker;
  EXPECT_GT(slices[0], 2 * slices[1]);
}

TEST_P(Sharing, MixedKindsAreReportedAndRepeatUnderAnyLimit) {
  job.runs = 3;
  const app::Report mixed = run_beside(Fault::other_kind);
  EXPECT_THAT(mixed.mismatches, IsEmpty());
  EXPECT_THAT(mixed.warnings, Contains(HasSubstr("mixed kinds")));
  EXPECT_EQ(mixed.device_kind, fmt::format("1 x {} + 1 x other", backend().kind()));
  job.resources.memory_limit = std::max(mixed.plan.memory.host, mixed.plan.memory.device) * 3 / 4;
  const app::Report thinner = run_beside(Fault::other_kind);
  EXPECT_EQ(thinner.result.hash, mixed.result.hash);
  EXPECT_NE(run_on(1).result.hash, mixed.result.hash);
}

TEST_P(Sharing, OneWorkersFaultEndsTheJob) {
  EXPECT_THAT(error_of<DeviceError>([&] { run_beside(Fault::error); }), HasSubstr("has failed"));
  job.runs = 2;
  EXPECT_EQ(run_beside(Fault::zeros, 2).mismatches.size(), 1);
  job.settings.method = Method::sirt;
  EXPECT_THAT(error_of([&] { run_on(2); }), HasSubstr("only FDK is shared"));
  EXPECT_THAT(folder.names(), ElementsAre("scan"));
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
  const Survey surveyed = survey(acquisition);
  const MemorySource& source = make_editable(acquisition.projections);
  const Plan plan = make_shared_plan(acquisition, setup, backend(), budget_of(kPlentyOfMemory), 64);
  std::optional portion = Range{128, 192};
  const Supply supply{[&](const auto&) { return std::exchange(portion, std::nullopt); }, [](double) {}, {}};
  struct : VolumeSink {
    void write(Range /*slices*/, std::span<const float> /*voxels*/) override {}
  } sink;
  EXPECT_EQ(
      stream_slabs({&acquisition, &setup, &surveyed, &plan, &backend(), 1, {}}, supply, sink, {}).slices, 64);
  EXPECT_LT(source.rows_read, 80 * setup.views());
}

RECON_ON_EACH_BACKEND(Sharing);

app::Member member_at(int rank, std::string node, std::string card, std::vector<int> cores) {
  return {rank, std::move(node), "cuda:0", "kind", std::move(card), 64, 64, std::move(cores), 8, 0};
}

TEST(Members, ShareTheCoresAndTheMemoryThatTheyHaveInCommon) {
  const std::vector all{member_at(0, "a", "x", {0, 1, 2, 3}), member_at(1, "a", "x", {0, 1, 2, 3}),
                        member_at(2, "a", "y", {4, 5, 6, 7}), member_at(3, "b", "z", {0, 1, 2, 3})};
  const auto figures = [&](int rank) {
    const app::Share share = app::share_of(all[rank], all);
    return std::array<Index, 3>{share.threads, share.host.in_all, share.device.in_all};
  };
  EXPECT_THAT(figures(0), ElementsAre(2, 3, 2));
  EXPECT_THAT(figures(2), ElementsAre(4, 3, 1));
  EXPECT_THAT(figures(3), ElementsAre(4, 1, 1));
  EXPECT_EQ(app::describe_devices(all), "cuda:0 (kind), in 4 ranks on 2 nodes");
  EXPECT_THAT(app::team_warnings(all), IsEmpty());

  const auto cpu = make_cpu_backend();
  const auto alone = static_cast<double>(app::budget_for({}, *cpu).host.bytes);
  EXPECT_NEAR(static_cast<double>(app::budget_for({}, *cpu, app::share_of(all[0], all)).host.bytes),
              alone / 3, alone / 10);
  EXPECT_EQ(app::budget_for({0, kMiB, {}}, *cpu, app::share_of(all[0], all)).host.bytes, kMiB);
}

TEST(Members, AreWarnedOfBeingBoundToOneCore) {
  const std::vector all{member_at(0, "a", "x", {0}), member_at(1, "a", "y", {1})};
  EXPECT_THAT(app::team_warnings(all), ElementsAre(HasSubstr("--bind-to none")));
}

}  // namespace
}  // namespace recon::test
