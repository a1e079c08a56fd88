#include "recon/analytic/fdk.hpp"
#include "recon/volume/difference.hpp"
#include "recon/volume/memory_sink.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

class Pipeline : public OnEachDevice {
 protected:
  Pipeline() {
    scene.angles_deg = even_angles(40, 9);
    scene.volume = {{{40, 40, 300}}, {{0.7, 0.7, 0.08}}, {}, true};
  }

  RunResult run_into(VolumeSink& sink, const Acquisition& scan, Observer* observer = nullptr,
                     const std::stop_token& stop = {}) const {
    Context context = context_for(worker_on(device()), observer);
    context.stop = stop;
    return reconstruct(Scan(scan), Fdk(scene.options), scene.setup().grid, sink, context);
  }

  [[nodiscard]] Plan plan_for(const Acquisition& scan, const FdkSetup& setup, const Worker& budget) const {
    return make_plan(Scan(scan), setup, worker_on(device(), budget), setup.grid.slices());
  }

  Scene scene;
};

class CallingSink final : public VolumeSink {
 public:
  explicit CallingSink(std::function<void(Range)> call) : call_(std::move(call)) {}
  void write(Range slices, std::span<const float> /*voxels*/) override { call_(slices); }

 private:
  std::function<void(Range)> call_;
};

TEST_P(Pipeline, StatisticsDescribeTheVoxels) {
  scene.volume.mask = false;
  const Volume volume = run(device(), scene);
  Statistics expected;
  expected.add(volume.voxels);
  EXPECT_EQ(volume.result.statistics.min, std::ranges::min(volume.voxels));
  EXPECT_EQ(volume.result.statistics.max, std::ranges::max(volume.voxels));
  EXPECT_EQ(volume.result.statistics.histogram, expected.histogram);
  EXPECT_GT(volume.result.seconds.filter, 0);
  EXPECT_GT(volume.result.seconds.backproject, 0);
}

TEST_P(Pipeline, CountsOnlyTheUpdatesThatItComputes) {
  scene.volume = {{{30, 30, 20}}, {{0.5, 0.5, 0.5}}, {}, false};
  EXPECT_EQ(run(device(), scene).result.updates, 30 * 30 * 20 * 40);
  // Most of this one lies beside the detector in any view.
  scene.volume.size = {200, 200, 20};
  EXPECT_LT(run(device(), scene).result.updates, 200 * 200 * 20 * 40 * 3 / 4);
}

TEST_P(Pipeline, RepairsAndCountsPixelsThatAreNotFinite) {
  Acquisition scan = scene.scan();
  const Volume clean = run(device(), scan, scene.setup());
  EditableSource& images = make_editable(scan.projections);
  images.at<float>(3, 30, 20) = NAN;
  images.at<float>(7, 0, 24) = INFINITY;
  images.at<float>(7, 28, 10) = -INFINITY;
  for (const Index limit :
       {kPlentyOfMemory, std::max(clean.plan.memory.host, clean.plan.memory.device) * 3 / 4}) {
    const Volume repaired = run(device(), scan, scene.setup(), budget_of(limit));
    EXPECT_EQ(repaired.result.count(&ViewTally::not_finite), 3);
    EXPECT_THAT(repaired.warnings, ElementsAre(AllOf(HasSubstr("3 pixels"), HasSubstr("view 7"))));
    EXPECT_LT(relative_l2(repaired.voxels, clean.voxels), 1e-3);
  }
}

TEST_P(Pipeline, RepairsAndCountsDeadAndZeroPixels) {
  scene.rays = 2;
  scene.detector = SimulatedDetector{.noisy = false};
  Acquisition scan = scene.scan();
  const Volume clean = run(device(), scan, scene.setup());
  EditableSource& images = make_editable(scan.projections);
  EditableSource& flat = make_editable(scan.flats);
  for (Index row = 0; row < scene.size.rows; ++row) {
    flat.at<std::uint16_t>(0, 33, row) = 100;
    for (Index view = 0; view < 40; ++view) images.at<std::uint16_t>(view, 33, row) = 65535;
  }
  images.at<std::uint16_t>(5, 20, 20) = 0;
  const Volume repaired = run(device(), scan, scene.setup());
  EXPECT_EQ(repaired.result.dead_pixels, scene.size.rows);
  EXPECT_EQ(repaired.result.count(&ViewTally::zero), 1);
  EXPECT_EQ(repaired.warnings.size(), 2);
  EXPECT_LT(relative_l2(repaired.voxels, clean.voxels), 0.02);
}

TEST_P(Pipeline, NamesAFrameThatTheShutterDarkened) {
  scene.detector = SimulatedDetector{};
  Acquisition scan = scene.scan();
  EXPECT_THAT(run(device(), scan, scene.setup()).warnings, IsEmpty());
  std::ranges::fill(bytes_as<std::uint16_t>(make_editable(scan.projections).view_bytes(11)), 115);
  EXPECT_THAT(run(device(), scan, scene.setup()).warnings,
              ElementsAre(AllOf(HasSubstr(": view 11."), HasSubstr("skip_views"))));
}

TEST_P(Pipeline, AnEmptyOrInfiniteResultIsAnError) {
  Acquisition scan = scene.scan();
  EditableSource& images = make_editable(scan.projections);
  const auto message = [&] {
    return error_of<ResultError>([&] { run(device(), scan, scene.setup()).result.require_plausible(); });
  };
  for (Index view = 0; view < 40; ++view) std::ranges::fill(images.view_bytes(view), std::byte{});
  EXPECT_THAT(message(), HasSubstr("empty"));
  std::ranges::fill(bytes_as<float>(images.view_bytes(2)), 3e38F);
  EXPECT_THAT(message(), HasSubstr("NaN or infinity"));
}

TEST_P(Pipeline, ProgressRisesToOneAndEverySliceArrivesOnce) {
  struct : Observer {
    std::vector<double> shares;
    void progressed(double share) override { shares.push_back(share); }
  } observer;
  const std::vector<double>& shares = observer.shares;
  std::vector<int> arrivals(300);
  CallingSink sink([&](Range slices) {
    for (Index k = slices.begin; k < slices.end; ++k) ++arrivals[k];
  });
  run_into(sink, scene.scan(), &observer);
  EXPECT_THAT(arrivals, ::testing::Each(1));
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_GT(shares.size(), 3);
  EXPECT_EQ(shares.back(), 1);
}

TEST_P(Pipeline, AFailureInAnyStageStopsAllAndIsRethrown) {
  Acquisition scan = scene.scan();
  CallingSink full([](Range slices) {
    if (slices.contains(140)) throw ResourceError("disk full");
  });
  EXPECT_EQ(error_of<ResourceError>([&] { run_into(full, scan); }), "disk full");

  EditableSource& images = make_editable(scan.projections);
  images.before_read = [](Index view) {
    if (view == 31) throw InputError("vanished");
  };
  MemorySink sink(scene.setup().grid);
  EXPECT_EQ(error_of([&] { run_into(sink, scan); }), "vanished");

  images.before_read = {};
  EXPECT_NO_THROW(run_into(sink, scan).require_plausible());
}

TEST_P(Pipeline, StopsWhenAsked) {
  std::stop_source stop;
  Index written = 0;
  CallingSink sink([&](Range slices) {
    written += slices.size();
    stop.request_stop();
  });

  EXPECT_THROW(run_into(sink, scene.scan(), nullptr, stop.get_token()), Cancelled);
  EXPECT_LT(written, 150);
}

TEST_P(Pipeline, ThePlanKeepsToItsLimitAndNamesTheLeast) {
  scene.volume.size = {500, 500, 300};
  const Acquisition scan = scene.scan();
  const FdkSetup setup = scene.setup();
  const auto plan_under = [&](Index bytes) { return plan_for(scan, setup, budget_of(bytes)); };
  EXPECT_TRUE(plan_under(kPlentyOfMemory).keeps_filtered_views);

  const std::string message = error_of([&] { plan_under(1000); });
  const Index least = std::stol(message.substr(message.rfind(' '))) * kMiB;
  EXPECT_THROW(plan_under(least - kMiB), InputError);
  for (Index limit = least; limit < 1000 * kMiB; limit = limit * 3 / 2) {
    const Plan plan = plan_under(limit);
    EXPECT_LE(std::max(plan.memory.host, plan.memory.device), limit);
    Index next = 0;
    for (const Slab& slab : plan.slabs) EXPECT_EQ(slab.slices.begin, std::exchange(next, slab.slices.end));
    EXPECT_EQ(next, 300);
  }

  const Worker scarce{nullptr, 1, {1000, false}, {1000, false}, {}};
  EXPECT_THAT(error_of<ResourceError>([&] { std::ignore = plan_for(scan, setup, scarce); }),
              HasSubstr("at least"));
}

TEST_P(Pipeline, CompressedViewsAreDecodedOnceIfTheyCanBeKept) {
  scene.resize({32, 600});
  scene.circle.pixel_mm[1] = 0.1;
  scene.angles_deg = even_angles(400, 0.9);
  scene.detector = SimulatedDetector{};
  scene.volume = {{{16, 16, 600}}, {{1, 1, 0.05}}, {}, false};
  Acquisition scan = scene.scan();
  const FdkSetup setup = scene.setup();
  const Volume roomy = run(device(), scan, setup);

  EditableSource& images = make_editable(scan.projections);
  images.mark_as_slow();
  std::atomic<int> reads = 0;
  images.before_read = [&](Index view) { reads += view == 399 ? 1 : 0; };
  Worker budget = budget_of(kPlentyOfMemory);
  for (Plan plan = roomy.plan; plan.keeps_filtered_views; plan = plan_for(scan, setup, budget)) {
    const MemoryUse use = plan.memory;
    (use.device > 0 ? budget.gpu : budget.host).bytes = (use.device > 0 ? use.device : use.host) - 1;
  }
  const Volume tight = run(device(), scan, setup, budget);
  EXPECT_GT(tight.plan.slabs.size(), 2);
  EXPECT_LE(tight.plan.memory.host, budget.host.bytes);
  EXPECT_EQ(reads, 1);
  EXPECT_EQ(tight.result.hash, roomy.result.hash);
}

TEST_P(Pipeline, PlansAVolumeOfMoreThan32BitsOfVoxels) {
  scene.volume = {{{4096, 4096, 4096}}, {{0.005, 0.005, 0.005}}, {}, false};
  const Plan plan = plan_for(scene.scan(), scene.setup(), budget_of(40960 * kMiB));
  const Index slab_bytes = plan.shape.slab_depth * 4096 * 4096 * kFloatBytes;
  EXPECT_GT(slab_bytes, Index{1} << 33);
  EXPECT_GE(std::max(plan.memory.host, plan.memory.device), 2 * slab_bytes);
  EXPECT_EQ(plan.slabs.back().slices.end, 4096);
}

RECON_ON_EACH_DEVICE(Pipeline);

}  // namespace
}  // namespace recon::test
