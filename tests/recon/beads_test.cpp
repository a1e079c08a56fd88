#include "recon/calibration/beads/beads.hpp"

#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

class Beads : public ::testing::Test {
 protected:
  Beads() {
    scene.resize({256, 256});
    scene.circle = {60, 120, {0.25, 0.25}, 127.5, 127.5, 0};
    scene.angles_deg = even_angles(24, 15);
    scene.detector = SimulatedDetector{};
    scene.rays = 2;
    truth = {60, 126, {0.25, 0.25}, 139.3, 118.6, 1.2, 4, -2};
  }

  /// Returns a scan of six beads in a plastic rod.
  [[nodiscard]] Acquisition scan() const {
    std::vector<Solid> solids{{Shape::cylinder, {}, {Vec3{12, 0, 0}, Vec3{0, 12, 0}, Vec3{0, 0, 40}}, 0.004}};
    for (int n = 0; n < 6; ++n) solids.push_back(Solid::ball(place(n), 0.7, 1));
    Scene real = scene;
    real.circle = truth;
    Acquisition made = real.scan_of(Phantom(solids));
    made.geometry = scene.geometry();
    return made;
  }

  static Vec3 place(int bead) {
    return {10 * std::cos(2.0 * bead), 10 * std::sin(2.0 * bead), 9.0 - 3.6 * bead};
  }

  Scene scene;
  CircularScan truth;
};

TEST_F(Beads, GiveTheDistanceThePiercingPointAndThreeTilts) {
  const BeadFit fit = fit_beads(scan(), scene.circle, context_for(budget_of(512 * kMiB)));
  constexpr BeadNumbers kLimits{0.15, 0.05, 0.15, 0.02, 0.08, 0.4};
  for (std::size_t n = 0; n < kLimits.size(); ++n) {
    EXPECT_NEAR(fit.model.scan.*kBeadParameters[n], truth.*kBeadParameters[n], kLimits[n]) << n;
    EXPECT_LT(fit.deviations[n].value_or(HUGE_VAL), kLimits[n]) << n;
  }
  ASSERT_EQ(fit.model.beads.size(), 6);
  for (int n = 0; n < 6; ++n) EXPECT_TRUE(near(fit.model.beads[n], place(n), 0.03));
  EXPECT_LT(fit.model.rms_px(), 0.1);
  EXPECT_FALSE(fit.reversed);
}

TEST_F(Beads, LeaveTheLeanOpenWithoutASlantAndNoticeTheDirection) {
  truth.detector_slant_deg = truth.detector_lean_deg = 0;
  Acquisition made = scan();
  scene.angles_deg = even_angles(24, -15);
  made.geometry = scene.geometry();
  made.bin({1, 2});
  const BeadFit fit = fit_beads(made, scene.circle, {});
  EXPECT_TRUE(fit.reversed);
  EXPECT_FALSE(fit.deviations.back());
  EXPECT_EQ(fit.model.scan.detector_lean_deg, 0);
  EXPECT_NEAR(fit.model.scan.central_row_px, truth.central_row_px, 0.3);
}

TEST_F(Beads, AreMissedInAScanOfSomethingElse) {
  scene.resize({64, 64});
  EXPECT_THAT(error_of([&] { fit_beads(scene.scan(), scene.circle, {}); }),
              HasSubstr("fewer than two beads"));
}

}  // namespace
}  // namespace recon::test
