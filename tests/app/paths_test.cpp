// Each scan path goes along the whole road, and is held against its phantom.

#include <fmt/ranges.h>

#include <regex>

#include "app/core/tools/golden_scans.hpp"
#include "recon/volume/memory_sink.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

using app::GoldenScan;
using app::PhantomName;
using Words = std::vector<std::string>;

/// The voxels are 0.25 mm wide, and the phantom is 14 mm across.
GoldenScan path_scan(std::string_view name, Index views, double arc_deg, Words truth, Words settings = {}) {
  return {name,
          "",
          {.phantom = PhantomName::rod,
           .views = views,
           .size = {64, 32},
           .arc_deg = arc_deg,
           .line_integrals = true,
           .overrides = std::move(truth)},
          std::move(settings)};
}

GoldenScan helix_scan(double feed_mm, int turns, Words settings = {}) {
  return path_scan("helix", Index{120} * std::abs(turns), 360.0 * turns,
                   {fmt::format("geometry.feed_per_turn_mm={}", feed_mm)}, std::move(settings));
}

std::vector<GoldenScan> complete_paths() {
  GoldenScan stack = path_scan("stack", 120, 360, {});
  stack.stacked_at_mm = 4.1;
  return {
      path_scan("half turn", 90, 180, {"geometry.beam=parallel", "geometry.axis_column_px=32.7"}),
      path_scan("offset axis", 180, 360, {"geometry.beam=parallel", "geometry.axis_column_px=50"}),
      path_scan("curved", 120, 360, {"geometry.detector=curved", "geometry.axis_tilt_deg=1"}),
      helix_scan(9, 3),
      helix_scan(-9, 3),
      helix_scan(2, -4),
      path_scan("curved helix", 360, 1080, {"geometry.feed_per_turn_mm=9", "geometry.detector=curved"}),
      path_scan("parallel helix", 360, 1080, {"geometry.feed_per_turn_mm=9", "geometry.beam=parallel"}),
      helix_scan(9, 3, {"volume.turn_deg=[15,0,0]"}),
      path_scan("turned", 120, 360, {}, {"volume.turn_deg=[20,-30,10]"}),
      path_scan("on its side", 120, 360, {}, {"volume.turn_deg=[90,0,0]"}),
      path_scan("frame", 240, 720, {}, {"frames.views=120", "frames.step=60", "frames.index=1"}),
      stack,
  };
}

Volume volume_of(const Scan& scan, const app::Resolved& resolved, const Worker& worker) {
  Context context = context_for(worker);
  context.poison = 0xFF;
  MemorySink sink(resolved.grid);
  const RunResult result = reconstruct(scan, *resolved.method, resolved.grid, sink, context);
  return {resolved.grid, sink.take(), {}, result, context.warnings()};
}

/// Gives the errors away from edges, as shares of the truth, over all that is seen of the sample.
Errors errors_all_over(const Volume& volume, const Phantom& phantom) {
  const VolumeGrid& grid = volume.grid;
  Errors sums;
  double count = 0;
  for (Index n = 0; n < grid.voxels(); ++n) {
    const Vec3 at = grid.position(n % grid.size[0], n / grid.size[0] % grid.size[1], n / grid.slice_voxels());
    if (volume.voxels[n] == 0 || n % 7 != 0) continue;
    const double truth = phantom.attenuation_at(at);
    const auto is_flat = [&](Vec3 axis) {
      return phantom.attenuation_at(at + 0.6 * axis) == truth &&
             phantom.attenuation_at(at - 0.6 * axis) == truth;
    };
    if (truth == 0 || !std::ranges::all_of(grid.axes, is_flat)) continue;
    const double error = volume.voxels[n] / truth - 1;
    sums = {sums.bias + error, sums.rms + error * error};
    ++count;
  }
  EXPECT_GT(count, 2000);
  return {std::abs(sums.bias / count), std::sqrt(sums.rms / count)};
}

class Paths : public OnEachDevice {
 protected:
  [[nodiscard]] Worker roomy() const { return worker_on(device()); }
  [[nodiscard]] app::Resolved resolved(const GoldenScan& scan) const {
    return app::resolve_golden_scan(scan, context_for(roomy()));
  }
  [[nodiscard]] Volume volume(const GoldenScan& scan) const {
    const app::Resolved set_up = resolved(scan);
    return volume_of(set_up.scan, set_up, roomy());
  }
};
RECON_ON_EACH_DEVICE(Paths);

TEST_P(Paths, EachGivesThePhantomAndTheSameBitsInLessMemory) {
  for (const GoldenScan& scan : complete_paths()) {
    SCOPED_TRACE(fmt::format("{} {} {}", scan.name, scan.simulation.overrides, scan.settings));
    const app::Resolved set_up = resolved(scan);
    EXPECT_THAT(set_up.open.warnings, IsEmpty());
    const Volume whole = volume_of(set_up.scan, set_up, roomy());
    const Errors found = errors_all_over(whole, app::simulate(scan.simulation).phantom);
    EXPECT_LT(found.bias, 0.005);
    EXPECT_LT(found.rms, 0.02);

    const MemoryUse used = whole.result.plan.memory;
    Worker tight = worker_on(device(), budget_of(kPlentyOfMemory, 3));
    (used.device > 0 ? tight.gpu : tight.host).bytes = 3 * (used.device > 0 ? used.device : used.host) / 4;
    const Volume squeezed = volume_of(set_up.scan, set_up, tight);
    EXPECT_EQ(squeezed.result.hash, whole.result.hash);
  }
}

TEST_P(Paths, IterationsTakeEach) {
  for (GoldenScan scan : complete_paths()) {
    SCOPED_TRACE(fmt::format("{} {} {}", scan.name, scan.simulation.overrides, scan.settings));
    scan.settings.emplace_back("projections.inspect=false");
    const Volume analytic = volume(scan);
    // A helix's default volume is taller for the iterative methods.
    if (scan.name.ends_with("helix")) {
      scan.settings.push_back(fmt::format("volume.size={}", analytic.grid.size));
    }
    scan.settings.insert(scan.settings.end(), {"reconstruction.method=cgls", "reconstruction.iterations=2",
                                               "reconstruction.start=fdk"});
    if (scan.name == "on its side")
      scan.settings.insert(scan.settings.end(), {"reconstruction.start=", "reconstruction.iterations=15"});
    Volume iterated = volume(scan);
    // The iterative methods also keep voxels that only some views saw.
    ASSERT_EQ(iterated.grid.size, analytic.grid.size);
    std::ranges::transform(iterated.voxels, analytic.voxels, iterated.voxels.begin(),
                           [](float own, float seen) { return seen == 0 ? 0 : own; });
    EXPECT_LT(errors_all_over(iterated, app::simulate(scan.simulation).phantom).rms, 0.05);
  }
}

TEST_P(Paths, AHelixKeepsFlatDiscsApartInAWideCone) {
  GoldenScan scan = path_scan(
      "discs", 540, 1080,
      {"geometry.feed_per_turn_mm=18", "geometry.source_to_axis_mm=16", "geometry.source_to_detector_mm=32"},
      {"projections.inspect=false", "volume.size=[48,48,48]", "volume.center_mm=[0,0,0]"});
  scan.simulation.size.rows = 64;
  std::vector<Solid> discs;
  for (int n = -3; n <= 3; ++n)
    discs.push_back(
        {Shape::cylinder, {0, 0, 3.0 * n}, {Vec3{5.5, 0, 0}, Vec3{0, 5.5, 0}, Vec3{0, 0, 0.75}}, 0.1});
  const app::Resolved set_up = resolved(scan);
  const Scan of_discs(
      simulate_scan(Phantom(discs), set_up.scan.geometry(), set_up.scan.orbit(), std::nullopt, 2));
  const Volume found = volume_of(of_discs, set_up, roomy());
  for (const Index i : {12, 24, 36}) {
    for (Index k = 0; k < 48; ++k) {
      const double from_disc = std::abs(std::remainder(found.grid.position(i, 24, k).z, 3));
      if (std::abs(from_disc - 0.75) < 0.5) continue;
      EXPECT_NEAR(found.voxels[(k * 48 + 24) * 48 + i], from_disc < 0.75 ? 0.1 : 0, 0.005) << i << " " << k;
    }
  }
}

TEST_P(Paths, ASlabOfAHelixReadsOnlyItsOwnViews) {
  const auto read_for_slab = [&](int turns) {
    const app::Resolved set_up = resolved(helix_scan(
        9, turns, {"projections.inspect=false", "volume.size=[64,64,16]", "volume.center_mm=[0,0,0]"}));
    Acquisition counted = set_up.scan.acquisition();
    const EditableSource& images = make_editable(counted.projections);
    EXPECT_GT(std::ranges::max(volume_of(Scan(counted), set_up, roomy()).voxels), 0.1);
    return images.rows_read.load();
  };
  // Some views are at the very edge of the slab's reach.
  EXPECT_LT(read_for_slab(9), 21 * read_for_slab(3) / 20);
}

TEST_P(Paths, TooFastAFeedIsRefusedWithOneThatWorks) {
  const std::string message = error_of([&] { (void)resolved(helix_scan(30, 3)); });
  std::smatch most;
  ASSERT_TRUE(std::regex_search(message, most, std::regex("works is ([0-9.]+) mm"))) << message;
  const GoldenScan fastest = helix_scan(std::stod(most[1]), 3);
  EXPECT_LT(errors_all_over(volume(fastest), app::simulate(fastest.simulation).phantom).rms, 0.02);
  EXPECT_THROW((void)resolved(helix_scan(1.05 * std::stod(most[1]), 3)), InputError);
}

TEST_P(Paths, LaminographyPutsSmallBallsInTheirPlaces) {
  const std::array<Vec3, 3> places{{{3.125, 1.125, 0.625}, {-2.125, 3.125, -0.875}, {0.125, -3.875, 0.125}}};
  std::vector<Solid> balls;
  balls.reserve(places.size());
  for (const Vec3 place : places) balls.push_back(Solid::ball(place, 0.4, 1));
  for (const double lean_deg : {-30, 55}) {
    GoldenScan scan =
        path_scan("plate", 180, 360, {fmt::format("geometry.axis_lean_deg={}", lean_deg)},
                  {"projections.inspect=false", "volume.size=[48,48,16]", "volume.center_mm=[0,0,0]"});
    scan.simulation.size.rows = 64;
    const app::Resolved set_up = resolved(scan);
    const Scan of_balls(
        simulate_scan(Phantom(balls), set_up.scan.geometry(), set_up.scan.orbit(), std::nullopt, 3));
    const Volume found = volume_of(of_balls, set_up, roomy());
    for (const Vec3 place : places) {
      const Vec3 index = 4.0 * (place - found.grid.origin());
      const Index n = (std::lround(index.z) * 48 + std::lround(index.y)) * 48 + std::lround(index.x);
      // The directions that no ray measures make up 1 - cos(lean) of all.
      EXPECT_NEAR(found.voxels[n], std::cos(radians(lean_deg)), 0.15) << lean_deg;
      for (const Index step : {-1, 1, -48, 48}) EXPECT_LT(found.voxels[n + 2 * step], 0.5 * found.voxels[n]);
    }
  }
}

}  // namespace
}  // namespace recon::test
