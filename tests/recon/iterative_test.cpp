#include <map>
#include <numeric>

#include "recon/iterative/iterative.hpp"
#include "recon/iterative/shear.hpp"
#include "recon/projectors/rays.hpp"
#include "recon/volume/difference.hpp"
#include "recon/volume/memory_sink.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

constexpr std::array kIterativeMethods{Algorithm::sirt, Algorithm::os_sart, Algorithm::cgls, Algorithm::tv};

/// Returns a scene with voxels of 0.8 mm, and a ball that every view sees whole.
Scene small_scene(int views) {
  Scene scene;
  scene.resize({40, 40});
  scene.angles_deg = even_angles(views, 360.0 / views);
  scene.rays = 2;
  return scene;
}

struct IterationWatcher final : Observer {
  void iterated(const Iteration& iteration) override {
    if (on_iteration) on_iteration(iteration);
  }

  std::function<void(const Iteration&)> on_iteration;
};

class Iterative : public OnEachDevice {
 protected:
  [[nodiscard]] Volume solve(const Scene& scene, Algorithm method) {
    return solve(scene, scene.scan(), method);
  }

  [[nodiscard]] Volume solve(const Scene& scene, Acquisition recorded, Algorithm algorithm,
                             const Corrections& corrections = {}) {
    recorded.orbit = fit_orbit(recorded.geometry);
    const Scan scan(recorded, corrections);
    Context context = context_for(worker_on(device(), budget), &watcher);
    context.finish_early = finish_early;
    const Layout layout =
        recon::Iterative({algorithm, scene.options, options}).lay_out(scan, scene.volume, context);
    MemorySink sink(layout.grid);
    const RunResult result = reconstruct(scan, recon::Iterative(layout.options), layout.grid, sink, context);
    return {layout.grid, sink.take(), {}, result, context.warnings()};
  }

  /// Returns the worst mean of any slice or any ring in a plain rod, as a share of its attenuation.
  static double worst_level(const Volume& volume, double radius_mm, double attenuation) {
    const VolumeGrid& grid = volume.grid;
    std::map<Index, std::array<double, 2>> groups;
    for (Index n = 0; n < grid.voxels(); ++n) {
      const Index k = n / grid.slice_voxels();
      const Vec3 at = grid.position(n % grid.size[0], n / grid.size[0] % grid.size[1], k);
      if (std::hypot(at.x, at.y) > radius_mm) continue;
      for (const Index group : {k, -1 - std::lround(std::hypot(at.x, at.y) / grid.voxel_mm[0])})
        groups[group] = {groups[group][0] + volume.voxels[n], groups[group][1] + 1};
    }
    double worst = 0;
    for (const auto& [group, sums] : groups)
      worst = std::max(worst, std::abs(sums[0] / sums[1] / attenuation - 1));
    return worst;
  }

  /// Returns the worst mean error in any quarter of a ring, above or below the middle, as a share of the
  /// body's attenuation. Only voxels that lie well within the body count.
  static double worst_part_of_rim(const Volume& volume, const Phantom& phantom,
                                  std::array<double, 2> radii_mm, double attenuation) {
    const VolumeGrid& grid = volume.grid;
    std::map<std::array<bool, 3>, std::array<double, 2>> parts;
    for (Index n = 0; n < grid.voxels(); ++n) {
      const Vec3 at =
          grid.position(n % grid.size[0], n / grid.size[0] % grid.size[1], n / grid.slice_voxels());
      const auto within = [&](Vec3 step) {
        return phantom.attenuation_at(at + step) == attenuation &&
               phantom.attenuation_at(at - step) == attenuation;
      };
      const double radius = std::hypot(at.x, at.y);
      if (radius < radii_mm[0] || radius > radii_mm[1] || !within({1.5, 0, 0}) || !within({0, 1.5, 0}) ||
          !within({0, 0, 1.5}))
        continue;
      auto& [sum, count] = parts[{at.x > 0, at.y > 0, at.z > 0}];
      sum += volume.voxels[n];
      ++count;
    }
    double worst = parts.empty() ? HUGE_VAL : 0;
    for (const auto& [part, sums] : parts)
      worst = std::max(worst, std::abs(sums[0] / sums[1] / attenuation - 1));
    return worst;
  }

  static Phantom plain_rod(double radius_mm) {
    return Phantom(
        {{Shape::cylinder, {}, {Vec3{radius_mm, 0, 0}, Vec3{0, radius_mm, 0}, Vec3{0, 0, 200}}, 0.05}});
  }

  IterativeOptions options;
  Worker budget = budget_of(kPlentyOfMemory);
  std::stop_token finish_early;
  IterationWatcher watcher;
};

TEST_P(Iterative, EachMethodFindsThePhantomFromEitherStart) {
  const Scene scene = small_scene(48);
  for (const Start start : {Start::fdk, Start::zero}) {
    options.start = start;
    for (const Algorithm method : kIterativeMethods) {
      const Errors found = errors(solve(scene, method), scene.phantom());
      EXPECT_LT(found.bias, 0.01) << static_cast<int>(method);
      EXPECT_LT(found.rms, 0.05) << static_cast<int>(method);
    }
  }
}

TEST_P(Iterative, TheResidualOfCglsOnlyFallsForAnySizeOfVoxel) {
  Scene scene = small_scene(24);
  options.start = Start::zero;
  options.iterations = 60;
  for (const double voxel : {0.5, 0.8, 1.15, 2.4}) {
    scene.volume.voxel_mm = {voxel, voxel, voxel};
    const Convergence found = solve(scene, Algorithm::cgls).result.convergence.value_or(Convergence{});
    EXPECT_TRUE(std::ranges::is_sorted(found.residuals, [](double later, double earlier) {
      return later > earlier * (1 + 1e-6);
    })) << voxel;
    EXPECT_LT(found.residual, 0.025) << voxel;  // Large voxels cannot draw the edges.
  }
}

TEST_P(Iterative, TotalVariationBeatsFdkOnFewNoisyViewsAndSettles) {
  Scene scene = small_scene(11);
  scene.detector = SimulatedDetector{};
  options.iterations = 200;
  const Volume smooth = solve(scene, Algorithm::tv);
  EXPECT_LT(errors(smooth, scene.phantom()).rms, errors(run(device(), scene), scene.phantom()).rms / 5);
  EXPECT_GE(smooth.result.statistics.min, 0);
  options.iterations = 400;
  EXPECT_LT(relative_l2(solve(scene, Algorithm::tv).voxels, smooth.voxels), 0.005);
}

TEST_P(Iterative, TotalVariationDrawsNoLineForAFlawedPixel) {
  const Scene scene = small_scene(11);
  const Acquisition flawed = edited(scene.scan(), [](Place at, float value) {
    return at.column == 14 && at.row == 21 && at.view % 4 == 0 ? value + 1 : value;
  });
  EXPECT_LT(relative_l2(solve(scene, flawed, Algorithm::tv).voxels, solve(scene, Algorithm::tv).voxels),
            0.01);
}

TEST_P(Iterative, OneStrengthMeansTheSameInMicrometres) {
  Scene scene = small_scene(11);
  options.iterations = 30;
  const Volume large = solve(scene, Algorithm::tv);
  for (double* length : {&scene.circle.source_to_axis_mm, &scene.circle.source_to_detector_mm,
                         scene.circle.pixel_mm.data(), &scene.circle.pixel_mm[1], &scene.phantom_radius_mm})
    *length /= 1000;
  Volume small = solve(scene, Algorithm::tv);
  for (float& value : small.voxels) value /= 1000;
  EXPECT_LT(relative_l2(small.voxels, large.voxels), 1e-3);
}

TEST_P(Iterative, ALongSampleLeavesNoBrightEndsOrRim) {
  Scene scene = small_scene(40);
  scene.volume = {{{20, 20, 12}}, {}, {{0, 0, 6}}, true};
  const Acquisition scan = scene.scan_of(plain_rod(13));
  for (const Algorithm method : kIterativeMethods)
    EXPECT_LT(worst_level(solve(scene, scan, method), 8, 0.05), 0.025) << static_cast<int>(method);
  options.extend = false;
  EXPECT_GT(worst_level(solve(scene, scan, Algorithm::sirt), 8, 0.05), 0.1);
}

TEST_P(Iterative, ASampleWiderThanTheFieldGetsNoRim) {
  Scene scene = small_scene(40);
  scene.volume.size = {38, 38, 2};
  for (const auto& [radius, start] : {std::pair{19, Start::fdk}, {30, Start::fdk}, {23, Start::zero}}) {
    options.start = start;
    const Volume volume = solve(scene, scene.scan_of(plain_rod(radius)),
                                start == Start::fdk ? Algorithm::os_sart : Algorithm::cgls);
    EXPECT_LT(worst_level(volume, 15, 0.05), 0.04) << radius;
    EXPECT_THAT(volume.warnings, IsEmpty());
  }
  const Solid bar{Shape::box, {}, {Vec3{19, 0, 0}, Vec3{0, 19, 0}, Vec3{0, 0, 200}}, 0.05};
  options.start.reset();
  EXPECT_THAT(solve(scene, scene.scan_of(Phantom({bar})), Algorithm::cgls).warnings, IsEmpty());
  options.iterations = 1;
  EXPECT_THAT(solve(scene, scene.scan_of(plain_rod(70)), Algorithm::os_sart).warnings,
              ElementsAre(HasSubstr("three times as wide")));
}

TEST_P(Iterative, ATiltedDetectorIsShearedUpright) {
  Scene scene = small_scene(40);
  scene.volume.size = {38, 38, 16};
  scene.circle.axis_tilt_deg = 6;
  options.start = Start::zero;
  const Volume volume = solve(scene, Algorithm::cgls);
  EXPECT_LT(errors(volume, scene.phantom()).bias, 0.01);
  EXPECT_LT(errors(volume, scene.phantom()).rms, 0.05);
  EXPECT_TRUE(ProjectorGeometry(Shear(scene.geometry(), volume.grid).geometry(), volume.grid).upright);

  // No ray beside the real detector may count as a ray through air.
  scene.circle.axis_tilt_deg = -4;
  EXPECT_LT(worst_level(solve(scene, scene.scan_of(plain_rod(23)), Algorithm::cgls), 14, 0.05), 0.04);

  scene.circle.detector_lean_deg = 2;
  EXPECT_EQ(Shear(scene.geometry(), volume.grid).geometry().size.columns, scene.size.columns);
}

TEST_P(Iterative, AWideSampleOfAnyOutlineGetsNoRim) {
  Scene scene = small_scene(60);
  scene.resize({40, 4});
  scene.volume.size = {38, 38, 2};
  const auto prism = [](Shape shape, Vec3 center, double length, double width, double attenuation = 0.02) {
    return Solid{shape,
                 center,
                 {length * Vec3{0.8, 0.6, 0}, width * Vec3{-0.6, 0.8, 0}, Vec3{0, 0, 200}},
                 attenuation};
  };
  const Solid insert = prism(Shape::cylinder, {-3, 4, 0}, 4, 3, 0.05);
  const std::vector<std::pair<Phantom, Algorithm>> trials{
      {Phantom({prism(Shape::box, {}, 27, 27)}), Algorithm::cgls},
      {Phantom({prism(Shape::box, {}, 32, 12)}), Algorithm::sirt},
      {Phantom({prism(Shape::box, {6, -5, 0}, 22, 16), insert}), Algorithm::os_sart},
      {Phantom({prism(Shape::cylinder, {5, 3, 0}, 30, 18), insert}), Algorithm::tv},
      {Phantom({prism(Shape::cylinder, {}, 23, 23), prism(Shape::cylinder, {}, 11, 11, 0)}),
       Algorithm::os_sart}};
  for (const auto& [phantom, method] : trials) {
    const Volume volume = solve(scene, scene.scan_of(phantom), method);
    EXPECT_LT(worst_part_of_rim(volume, phantom, {13, 15}, 0.02), 0.05) << static_cast<int>(method);
  }
}

TEST_P(Iterative, TheRimOfAWideSampleFollowsItsOutlineAlongTheAxis) {
  Scene scene = small_scene(60);
  scene.resize({40, 16});
  scene.volume.size = {38, 38, 12};
  const Phantom steps({{Shape::box, {4, 0, 20}, {Vec3{28, 0, 0}, Vec3{0, 13, 0}, Vec3{0, 0, 20}}, 0.02},
                       {Shape::box, {0, -5, -20}, {Vec3{15, 0, 0}, Vec3{0, 25, 0}, Vec3{0, 0, 20}}, 0.02}});
  budget = budget_of(kPlentyOfMemory, 3);
  const Volume volume = solve(scene, scene.scan_of(steps), Algorithm::os_sart);
  EXPECT_LT(worst_part_of_rim(volume, steps, {13, 15}, 0.02), 0.05);
  budget = budget_of(kPlentyOfMemory, 1);
  EXPECT_EQ(solve(scene, scene.scan_of(steps), Algorithm::os_sart).result.hash, volume.result.hash);
}

TEST_P(Iterative, ASmallBeadKeepsItsMassInLargeVoxelsAndDoesNotRing) {
  Scene scene = small_scene(40);
  scene.rays = 4;
  scene.volume = {{{11, 11, 8}}, {{2.4, 2.4, 3.2}}, {{0, 0, 0}}, true};
  for (const Vec3 center : {Vec3{1.2, 3.6, 0}, Vec3{-4.8, 2.4, 1.6}}) {
    const Acquisition scan = scene.scan_of(Phantom({Solid::ball(center, 0.7, 1)}));
    for (const Algorithm method : kIterativeMethods) {
      const Volume volume = solve(scene, scan, method);
      EXPECT_NEAR(mass_near(volume, center) / (4 * kPi / 3 * std::pow(0.7, 3)), 1, 0.2)
          << static_cast<int>(method);
      EXPECT_GT(volume.result.statistics.min, -0.3 * volume.result.statistics.max);
    }
  }
}

TEST_P(Iterative, TwoArcsWithOppositeOffsetsSeeTheWholeSample) {
  Scene scene = small_scene(1);
  scene.size = {26, 8};
  scene.circle.axis_column_px = 12.5;
  scene.circle.central_row_px = 3.5;
  scene.angles_deg = even_angles(44, 5);
  const Geometry geometry = scene.with_opposite_offsets(7);
  const Volume volume =
      solve(scene, simulate_scan(plain_rod(13), geometry, scene.orbit(), {}, 2), Algorithm::cgls);
  EXPECT_EQ(volume.grid.size[0], 40);
  EXPECT_LT(worst_level(volume, 10.5, 0.05), 0.025);
}

TEST_P(Iterative, AFaintBodyRoundADenseBallCountsAsSample) {
  Scene scene = small_scene(40);
  scene.volume = {{{12, 12, 4}}, {}, {{0, 0, 8}}, true};
  std::vector<Solid> solids = plain_rod(13).solids();
  solids.push_back(Solid::ball({0, 0, 4}, 1.5, 40));
  options.start = Start::fdk;
  EXPECT_GT(solve(scene, scene.scan_of(Phantom(solids)), Algorithm::os_sart)
                .result.convergence.value_or(Convergence{})
                .size[0],
            30);
}

TEST_P(Iterative, OneRowGivesItsSliceAnywhereInItAndAVolumeInAHelix) {
  Scene scene = small_scene(40);
  scene.size.rows = 1;
  scene.circle.central_row_px = 0;
  scene.volume.center_mm = {0, 0, 0.3};
  EXPECT_LT(worst_level(solve(scene, scene.scan_of(plain_rod(13)), Algorithm::os_sart), 10, 0.05), 0.025);
  scene.circle.feed_per_turn_mm = 0.8;
  scene.angles_deg = even_angles(320, 9);
  EXPECT_EQ(solve(scene, scene.scan_of(plain_rod(13)), Algorithm::cgls).grid.size[2], 8);
}

TEST_P(Iterative, AWrongGeometryIsNoticedByItsResidual) {
  Scene scene = small_scene(24);
  Acquisition scan = scene.scan_of(Phantom({Solid::ball({7, 0, 0}, 4, 0.1)}));
  scene.circle.axis_column_px += 4;
  scan.geometry = scene.geometry();
  EXPECT_THAT(solve(scene, scan, Algorithm::os_sart).warnings, Contains(HasSubstr("residual stays")));
}

TEST_P(Iterative, AnOffsetDetectorLeavesNoRing) {
  Scene scene = small_scene(80);
  scene.size = {26, 12};
  scene.circle.axis_column_px = 5.3;
  scene.circle.central_row_px = 5.5;
  scene.volume.size = {40, 40, 6};
  const Acquisition scan = scene.scan_of(plain_rod(13));
  for (const Start start : {Start::fdk, Start::zero}) {
    options.start = start;
    for (const Algorithm method : kIterativeMethods)
      EXPECT_LT(worst_level(solve(scene, scan, method), 10.5, 0.05), 0.025) << static_cast<int>(method);
  }
}

TEST_P(Iterative, AHelixReachesAsFarAsItsSlicesAreComplete) {
  Scene scene = small_scene(1);
  scene.size.rows = 12;
  scene.circle.central_row_px = 5.5;
  scene.circle.feed_per_turn_mm = 8;
  scene.angles_deg = even_angles(200, 7.3);
  const Volume volume = solve(scene, Algorithm::cgls);
  // Each end loses the feed of 180 degrees plus the fan, and the cone is lower at the field's rim.
  EXPECT_NEAR(static_cast<double>(volume.grid.size[2]) * volume.grid.voxel_mm[2],
              8 * (199 * 7.3 - 2 * 198) / 360 + 0.84 * 9.6, 1);
  EXPECT_LT(worst_level(solve(scene, scene.scan_of(plain_rod(13)), Algorithm::cgls), 10, 0.05), 0.025);
  EXPECT_TRUE(near(volume.grid.axes[2], {0, 0, 1}));
  EXPECT_LT(errors(volume, scene.phantom()).rms, 0.04);
}

TEST_P(Iterative, LaminographyPutsEachDetailOfAWidePlateInItsLayer) {
  Scene scene = small_scene(40);
  scene.circle.axis_lean_deg = 35;
  scene.volume = {{{30, 30, 10}}, {}, {{0, 0, 0}}, true};
  const Solid plate{Shape::box, {}, {Vec3{200, 0, 0}, Vec3{0, 200, 0}, Vec3{0, 0, 4}}, 0.02};
  const Phantom board({plate, Solid::ball({4.4, 2, 2}, 1.8, 0.1), Solid::ball({-3.6, -5.2, -2}, 1.8, 0.1)});
  const Volume volume = solve(scene, scene.scan_of(board), Algorithm::tv);
  EXPECT_LT(relative_l2(volume.voxels, board.sample(volume.grid)), 0.15);
}

TEST_P(Iterative, BitsDependOnNeitherThreadsNorMemory) {
  const Scene scene = small_scene(24);
  options.iterations = 3;
  for (const Algorithm method : kIterativeMethods) {
    budget = budget_of(kPlentyOfMemory, 1);
    const Volume whole = solve(scene, method);
    budget = budget_of(kPlentyOfMemory, 3);
    // On a GPU this splits the arrays, and leaves no room for an FDK.
    options.start = Start::zero;
    const std::string resident = solve(scene, method).result.hash;
    budget.gpu = {kMiB * 2 / 5, true};
    const Volume split = solve(scene, method);
    EXPECT_EQ(split.result.hash, resident);
    EXPECT_LE(split.result.plan.memory.device, kMiB * 2 / 5);
    EXPECT_EQ(split.result.plan.slabs > 1, device().free_device_memory() > 0);
    options.start.reset();
    budget.gpu = budget.host;
    EXPECT_EQ(solve(scene, method).result.hash, whole.result.hash);
  }
}

TEST_P(Iterative, TooLittleMemoryIsRefusedWithTheLeastThatWorks) {
  const Scene scene = small_scene(24);
  options.iterations = 1;
  budget = budget_of(kMiB);
  const std::string message = error_of([&] { std::ignore = solve(scene, Algorithm::tv); });
  const Index least = std::stol(message.substr(message.rfind(" is ") + 4)) * kMiB;
  budget = budget_of(least);
  const MemoryUse used = solve(scene, Algorithm::tv).result.plan.memory;
  EXPECT_LE(std::max(used.host, used.device), least);
}

TEST_P(Iterative, EndingEarlyGivesTheVolumeOfFewerIterations) {
  const Scene scene = small_scene(12);
  for (const Algorithm method : kIterativeMethods) {
    options.iterations = 4;
    finish_early = {};
    watcher.on_iteration = nullptr;
    const Volume short_run = solve(scene, method);
    std::stop_source enough;
    std::vector<float> slice;
    finish_early = enough.get_token();
    watcher.on_iteration = [&](const Iteration& iteration) {
      slice = iteration.middle_slice();
      if (iteration.done == 4) enough.request_stop();
    };
    options.iterations = 50;
    EXPECT_EQ(solve(scene, method).result.hash, short_run.result.hash);
    const VolumeGrid& grid = short_run.grid;
    EXPECT_TRUE(std::ranges::equal(
        slice,
        std::span(short_run.voxels).subspan(grid.size[2] / 2 * grid.slice_voxels(), grid.slice_voxels())));
  }
}

TEST_P(Iterative, WhatNoRayMeetsIsAirInAnyUnit) {
  Scene scene = small_scene(24);
  scene.volume.size = {40, 40, 70};
  const Volume volume = solve(scene, scene.scan(), Algorithm::os_sart,
                              corrections_with({{"water_per_mm", std::optional(0.8 / 13)}}));
  EXPECT_EQ(volume.voxels.front(), -1000);
  EXPECT_LT(volume.result.statistics.finite(), volume.grid.voxels() * 3 / 4);
  const auto water = std::span(volume.voxels).subspan((35 * 40 + 20) * 40 + 8, 8);
  EXPECT_NEAR(std::reduce(water.begin(), water.end()) / 8, 0, 30);
}

RECON_ON_EACH_DEVICE(Iterative);

}  // namespace
}  // namespace recon::test
