#include "recon/calibration/axis/axis.hpp"

#include "recon/calibration/axis/trial_slices.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/sharpness.hpp"
#include "recon/geometry/axis_change.hpp"
#include "recon/phantom/catalogue.hpp"
#include "recon/volume/difference.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

class Axis : public ::testing::Test {
 protected:
  Axis() {
    scene.resize({96, 64});
    scene.detector = SimulatedDetector{};
    scene.rays = 2;
  }

  /// Returns a scan whose axis is off by `truth`, which its geometry does not state.
  [[nodiscard]] Acquisition scan_with(AxisChange truth, const Phantom& phantom = rod_phantom(11)) const {
    Scene real = scene;
    real.circle.axis_column_px += truth.columns;
    real.circle.axis_tilt_deg = truth.tilt_deg;
    Acquisition scan = real.scan_of(phantom);
    scan.geometry = scene.geometry();
    return scan;
  }

  static AxisEstimate find_axis(const Acquisition& scan, bool with_tilt, const Context& limits) {
    return recon::find_axis(Scan(scan), {with_tilt}, limits);
  }

  static void expect_near(const std::optional<Measured>& found, double truth, double limit) {
    const Measured measured = found.value_or(Measured{NAN, NAN});
    EXPECT_NEAR(measured.value, truth, limit);
    EXPECT_NEAR(measured.value, truth, 4 * measured.deviation) << "the uncertainty is too small";
    EXPECT_LT(measured.deviation, 3 * limit);
  }

  Scene scene;
  Context context = context_for(budget_of(512 * kMiB));
};

TEST_F(Axis, AChangeIsWhatTheSettingsWouldDo) {
  scene.circle = {100, 200, {1, 1.5}, 40, 20, 1, 2, -3};
  Geometry changed = scene.geometry();
  change_axis(changed, scene.orbit(), {2.5, -1.7});
  scene.circle.axis_column_px += 2.5;
  scene.circle.axis_tilt_deg -= 1.7;
  const Geometry wanted = scene.geometry();
  EXPECT_TRUE(near(changed.pixel(changed.views[17], 3, 50), wanted.pixel(wanted.views[17], 3, 50)));
}

TEST_F(Axis, OfAFullTurnWithItsTilt) {
  const Acquisition scan = scan_with({-7.3, 2.4});
  const AxisEstimate found = find_axis(scan, true, context);
  expect_near(found.columns, -7.3, 0.04);
  expect_near(found.tilt_deg, 2.4, 0.06);
  EXPECT_EQ(found.direction, Direction::confirmed);

  const AxisEstimate again = find_axis(scan, true, context_for(budget_of(find_axis_bytes(Scan(scan)), 1)));
  EXPECT_EQ(again.columns.value_or(Measured{}).value, found.columns.value_or(Measured{}).value);
  EXPECT_EQ(again.tilt_deg.value_or(Measured{}).value, found.tilt_deg.value_or(Measured{}).value);
}

TEST_F(Axis, TiltOfABallShowsOnlyInWhatItHolds) {
  scene.resize({144, 112});
  scene.angles_deg = even_angles(180, 2);
  expect_near(find_axis(scan_with({3.4, -1.8}, balls_phantom(11)), true, context).tilt_deg, -1.8, 0.1);
}

TEST_F(Axis, AloneNeedsOnlyABandOfRows) {
  Acquisition scan = scan_with({4.6, 0});
  const EditableSource& images = make_editable(scan.projections);
  expect_near(find_axis(scan, false, context).columns, 4.6, 0.04);
  EXPECT_LT(images.rows_read, 120 * 64 / 2);
}

TEST_F(Axis, OfAShortScan) {
  scene.angles_deg = even_angles(140, -1.5, 30);
  const AxisEstimate found = find_axis(scan_with({5.2, -1.1}), true, context);
  expect_near(found.columns, 5.2, 0.08);
  expect_near(found.tilt_deg, -1.1, 0.15);
}

TEST_F(Axis, TrialSlicesAreThoseOfFdkWithTheAxisNudged) {
  scene.angles_deg = even_angles(72, 3);
  scene.circle.axis_tilt_deg = 1.5;
  const ReducedScan reduced = reduce_scan(Scan(scene.scan_of(rod_phantom(11))), {72, {96, 64}}, context);
  constexpr Index kSide = 88;
  constexpr double kNudge = 0.4;
  const auto slices = TrialSlices(reduced.scan, kSide).at(9, kNudge);
  // The slices have no corners.
  const auto in_disc = [](const std::vector<float>& slice) {
    std::vector<float> values;
    const std::vector<VoxelRun> runs = disc_runs(kSide);
    for (Index j = 0; j < kSide; ++j)
      values.insert(values.end(), &slice[j * kSide] + runs[j].begin, &slice[j * kSide] + runs[j].end);
    return values;
  };
  for (const int n : {0, 1, 2}) {
    Acquisition nudged = reduced.scan;
    change_axis(nudged.geometry, nudged.orbit, {.columns = kNudge * (n - 1)});
    const std::vector<float> fdk = in_disc(reduced_slice(Scan(nudged), 9, kSide, context));
    EXPECT_LT(relative_l2(in_disc(slices[n]), fdk), 0.015) << n;
    EXPECT_GT(relative_l2(in_disc(slices[(n + 1) % 3]), fdk), 0.03) << n;
  }
}

TEST_F(Axis, OfAHalfFanScanInATube) {
  const auto rod = [](double radius, double attenuation) {
    return Solid{Shape::cylinder, {}, {Vec3{radius, 0, 0}, Vec3{0, radius, 0}, Vec3{0, 0, 40}}, attenuation};
  };
  std::vector<Solid> solids{rod(23, 0.1), rod(22, 0)};
  std::ranges::copy(balls_phantom(19).solids(), back_inserter(solids));
  expect_near(find_axis(scan_with({-35.4, 0}, Phantom(solids)), false, context).columns, -35.4, 0.12);
}

TEST_F(Axis, OfASampleWiderThanTheDetector) {
  const AxisEstimate found = find_axis(scan_with({2.7, 0.8}, rod_phantom(26)), true, context);
  expect_near(found.columns, 2.7, 0.08);
  expect_near(found.tilt_deg, 0.8, 0.15);
}

TEST_F(Axis, OfASampleThatLiesAboveTheSource) {
  const Phantom high({Solid::ball({3, 1, 7}, 2, 0.3), Solid::ball({-4, 3, 6}, 1.5, 0.3)});
  expect_near(find_axis(scan_with({-3.3, 0}, high), false, context).columns, -3.3, 0.08);
}

TEST_F(Axis, WithNoOppositeRaysIsWhereTheEndsMeetOrElseTheSharpest) {
  scene.angles_deg = even_angles(120, 1.5);
  for (const auto& [source_mm, method] :
       {std::pair{500.0, "sharpness"}, {1e4, "the ends of the half turn"}}) {
    scene.circle.source_to_axis_mm = source_mm;
    scene.circle.source_to_detector_mm = 2 * source_mm;
    for (const double columns : {4.3, -14.6}) {
      const AxisEstimate found = find_axis(scan_with({columns, 0}, rod_phantom(9)), false, context);
      EXPECT_EQ(found.method, method);
      expect_near(found.columns, columns, 0.25);
      EXPECT_EQ(found.direction, Direction::undecided);
    }
  }
  scene.angles_deg.resize(60);
  EXPECT_FALSE(find_axis(scan_with({4.3, 0}), false, context).columns);
}

TEST_F(Axis, IsFoundEvenIfTheDirectionIsWrong) {
  Acquisition scan = scan_with({2.2, 0});
  reverse_rotation(scan.geometry, scan.orbit);
  for (const bool with_tilt : {false, true}) {
    const AxisEstimate found = find_axis(scan, with_tilt, context);
    EXPECT_EQ(found.direction, Direction::reversed);
    expect_near(found.columns, 2.2, 0.05);
  }
}

TEST_F(Axis, IsLeftOpenWhereTheDataCannotTell) {
  const AxisEstimate nothing = find_axis(scan_with({}, Phantom({})), true, context);
  EXPECT_FALSE(nothing.columns || nothing.tilt_deg);
  EXPECT_EQ(nothing.direction, Direction::undecided);

  scene.resize({96, 1});
  const AxisEstimate fan = find_axis(scan_with({1.7, 0}), true, context);
  expect_near(fan.columns, 1.7, 0.05);
  EXPECT_FALSE(fan.tilt_deg);
}

}  // namespace
}  // namespace recon::test
