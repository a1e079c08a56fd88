#include <future>
#include <set>

#include "recon/phantom/random.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

Scene noisy_tilted_scene() {
  Scene scene;
  scene.circle = {100, 200, {1, 1}, 32.2, 22.4, 1.3};
  scene.angles_deg = even_angles(140, 360.0 / 140);
  scene.detector = SimulatedDetector{};
  return scene;
}

class SameBits : public OnEachDevice {
 protected:
  /// Lowers the limit just below what each plan needs, until nothing fits. Returns the slab depths that it
  /// met.
  [[nodiscard]] std::set<Index> expect_same_under_every_limit(const Scan& scan, const FdkSetup& setup,
                                                              Index least_step = 1) const {
    const Volume first = run(device(), scan, setup);
    EXPECT_NO_THROW(first.result.require_plausible());
    std::set<Index> depths{first.plan.shape.slab_depth};
    for (MemoryUse use = first.plan.memory;;) {
      Worker budget = budget_of(kPlentyOfMemory);
      (use.device > 0 ? budget.gpu : budget.host).bytes =
          (use.device > 0 ? use.device : use.host) - least_step;
      try {
        const Volume again = run(device(), scan, setup, budget, 0x7E);
        EXPECT_EQ(again.result.hash, first.result.hash) << "with slabs of " << again.plan.shape.slab_depth;
        EXPECT_EQ(again.result.statistics.histogram, first.result.statistics.histogram);
        depths.insert(again.plan.shape.slab_depth);
        use = again.plan.memory;
      } catch (const InputError&) {
        return depths;
      }
    }
  }

  [[nodiscard]] std::set<Index> expect_same_under_every_limit(const Scene& scene) const {
    return expect_same_under_every_limit(Scan(scene.scan()), scene.setup());
  }
};

TEST_P(SameBits, WithEveryCorrectionUnderEveryLimit) {
  const Scene scene = noisy_tilted_scene();
  Acquisition recorded = scene.scan();
  recorded.late_flats = recorded.flats;
  recorded.moments = even_angles(140, 1.0 / 139);
  for (const double paganin : {0.0, 1e6}) {
    const Scan scan(recorded, corrections_with({{"drift", true},
                                                {"outliers", 0.02},
                                                {"rings", 1.0},
                                                {"scatter", OrAuto{0.01}},
                                                {"beam_hardening", OrAuto{std::vector{0.0, 1.0, 0.1}}},
                                                {"paganin", paganin},
                                                {"water_per_mm", std::optional(0.06)}}));
    EXPECT_GT(expect_same_under_every_limit(scan, scene.setup(), kMiB / 6).size(), 2);
    EXPECT_EQ(run(device(), scan, scene.setup(), budget_of(kPlentyOfMemory, 5)).result.hash,
              run(device(), scan, scene.setup(), budget_of(kPlentyOfMemory, 1)).result.hash);
  }
}

TEST_P(SameBits, WithAnyPoisonAndAnyThreads) {
  const Scene scene = noisy_tilted_scene();
  const Acquisition scan = scene.scan();
  const FdkSetup setup = scene.setup();
  const Volume first = run(device(), scan, setup, budget_of(kPlentyOfMemory, 1), std::nullopt);
  EXPECT_EQ(run(device(), scan, setup, budget_of(kPlentyOfMemory, 2), 0xFF).voxels, first.voxels);
  EXPECT_EQ(run(device(), scan, setup, budget_of(kPlentyOfMemory, 7), 0x5A).voxels, first.voxels);
}

TEST_P(SameBits, WhenThreadsShareTheReadingOfAView) {
  Scene scene;
  scene.resize({1024, 601});
  scene.angles_deg = even_angles(6, 60);
  scene.volume = {{{8, 8, 40}}, {{0.4, 0.4, 0.45}}, {}, false};
  const Acquisition scan = scene.scan();
  const Volume shared = run(device(), scan, scene.setup(), budget_of(kPlentyOfMemory, 12));
  EXPECT_EQ(shared.plan.reads_per_view, 3);
  EXPECT_EQ(shared.voxels, run(device(), scan, scene.setup()).voxels);
}

TEST_P(SameBits, WithSlabsOfAnyDepth) {
  Scene scene = noisy_tilted_scene();
  scene.volume = {{{37, 33, 150}}, {{0.6, 0.6, 0.19}}, {}, false};
  const std::set<Index> depths = expect_same_under_every_limit(scene);
  EXPECT_GE(depths.size(), 5);
  EXPECT_THAT(depths, Contains(1));
}

/// A centred detector puts many voxels exactly on rows, or half-way between them.
TEST_P(SameBits, WhereCoordinatesTie) {
  Scene scene;
  scene.resize({64, 49});
  scene.angles_deg = even_angles(4, 90);
  scene.detector = SimulatedDetector{};
  scene.volume = {{{41, 41, 45}}, {{0.5, 0.5, 0.5}}, {{0, 0, 0}}, false};
  EXPECT_THAT(expect_same_under_every_limit(scene), Contains(1));
}

TEST_P(SameBits, WithCoarseVoxelsAndRepairedPixels) {
  Scene scene = noisy_tilted_scene();
  scene.volume = {{{21, 19, 23}}, {{1.3, 1.3, 1.3}}, {}, true};
  Acquisition scan = scene.scan();
  EditableSource& images = make_editable(scan.projections);
  for (Index n = 0; n < 3000; ++n) images.at<std::uint16_t>(n % 140, n * 7 % 64, n * 11 % 48) = 0;
  EXPECT_THAT(expect_same_under_every_limit(Scan(scan), scene.setup()), Contains(1));
}

TEST_P(SameBits, WithThickSlices) {
  Scene scene = noisy_tilted_scene();
  scene.angles_deg = even_angles(20, 18);
  scene.volume = {{{21, 19, 9}}, {{1.3, 0.5, 3.3}}, {}, false};
  for (const double tilt : {0.0, 8.0}) {
    scene.circle.axis_tilt_deg = tilt;
    EXPECT_THAT(expect_same_under_every_limit(scene), Contains(1));
  }
}

TEST_P(SameBits, InAThinVolumeFarFromTheMiddle) {
  Scene scene = noisy_tilted_scene();
  scene.volume = {{{43, 30, 7}}, {{0.5, 0.5, 0.8}}, {{0, 0, 8}}, false};
  EXPECT_THAT(expect_same_under_every_limit(scene), Contains(1));
}

TEST_P(SameBits, With1024And2048Columns) {
  for (const Index columns : {1024, 2048}) {
    Scene scene;
    scene.resize({columns, 40});
    scene.angles_deg = even_angles(60, 6);
    scene.detector = SimulatedDetector{};
    const double voxel = scene.circle.pixel_mm[0] / 2;
    scene.volume = {{{48, 48, 34}}, {{voxel, voxel, voxel}}, {}, true};
    ASSERT_EQ(scene.setup().fft_length(), 2 * columns);
    EXPECT_GE(expect_same_under_every_limit(scene).size(), 3);
  }
}

TEST_P(SameBits, OnEveryLevelOfTheCpuForAnyGrid) {
  Random random(GetParam().size());
  const auto spread = [&](double least, double most) {
    return least * std::pow(most / least, (random.uniform() + 1) / 2);
  };
  for (int trial = 0; trial < (GetParam() == "cpu" ? 40 : 300); ++trial) {
    Scene scene;
    scene.size = {std::lround(spread(20, 200)), std::lround(spread(8, 300))};
    const auto columns = static_cast<double>(scene.size.columns);
    const double radius = columns * spread(0.4, 5);
    scene.circle = {radius,
                    2 * radius,
                    {1, 1},
                    columns * spread(0.4, 0.6),
                    static_cast<double>(scene.size.rows) / 2,
                    trial % 2 * spread(0.1, 3)};
    scene.phantom_radius_mm = columns / 4;
    scene.angles_deg = even_angles(9, 40, spread(1, 40));
    scene.detector = SimulatedDetector{};
    const double across = spread(0.1, 2);
    scene.volume = {{{std::lround(spread(1, 90)), std::lround(spread(1, 40)), std::lround(spread(1, 200))}},
                    {{across, across, across * spread(0.3, 3)}},
                    {{random.uniform(), random.uniform(), random.uniform()}},
                    false};
    const Acquisition scan = scene.scan();
    const std::string hash = run(device(), scan, scene.setup()).result.hash;
    for (const SimdLevel level : simd_levels())
      EXPECT_EQ(run(*make_cpu_device(level), scan, scene.setup()).result.hash, hash)
          << trial << device_name(level);
  }
}

TEST_P(SameBits, WithTwoDifferentReconstructionsAtOnce) {
  std::array scenes{noisy_tilted_scene(), Scene{}};
  scenes[1].angles_deg = even_angles(300, -0.7);
  scenes[1].volume.voxel_mm = {0.4, 0.4, 0.3};
  std::vector<std::future<std::set<std::string>>> together;
  std::vector<std::string> alone;
  const std::array scans{scenes[0].scan(), scenes[1].scan()};
  const auto hash = [&](std::size_t n) { return run(device(), scans[n], scenes[n].setup()).result.hash; };
  for (const std::size_t n : {0, 1}) alone.push_back(hash(n));
  for (const std::size_t n : {0, 1}) {
    together.push_back(
        std::async(std::launch::async, [&, n] { return std::set{hash(n), hash(n), hash(n), hash(n)}; }));
  }
  EXPECT_NE(alone[0], alone[1]);
  for (const std::size_t n : {0, 1}) EXPECT_THAT(together[n].get(), ElementsAre(alone[n]));
}

RECON_ON_EACH_DEVICE(SameBits);

}  // namespace
}  // namespace recon::test
