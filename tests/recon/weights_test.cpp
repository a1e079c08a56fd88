#include <random>

#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

FdkSetup with_angles(std::vector<double> angles_deg, double axis_column_px = 31.5,
                     bool allow_short_arc = false) {
  Scene scene;
  scene.angles_deg = std::move(angles_deg);
  scene.circle.axis_column_px = axis_column_px;
  scene.options.allow_short_arc = allow_short_arc;
  return scene.setup();
}

std::string refusal(const Geometry& geometry) {
  return error_of([&] { set_up_fdk(geometry, fit_orbit(geometry), {}, {}); });
}

TEST(Weights, NameTheKindOfScan) {
  EXPECT_EQ(with_angles(even_angles(15, 24)).kind, "full turn");
  EXPECT_EQ(with_angles(even_angles(1000, -1.5)).kind, "full turn");
  EXPECT_EQ(with_angles(even_angles(200, 137.507764)).kind, "full turn");
  EXPECT_EQ(with_angles(even_angles(120, 2, 250)).kind, "short scan over 240.0 degrees");
  EXPECT_EQ(with_angles(even_angles(120, 3), 10).kind, "full turn with an offset detector (half fan)");
  EXPECT_EQ(with_angles(even_angles(120, 1), 31.5, true).kind, "limited arc over 120.0 degrees");
}

TEST(Weights, OfALineAndItsOppositeAddUpToOneStep) {
  for (const auto& [views, axis] :
       {std::pair{360, 31.5}, {215, 31.5}, {300, 31.5}, {360, 9.0}, {360, 40.0}}) {
    const FdkSetup setup = with_angles(even_angles(views, 1), axis);
    for (int view = 0; view < views; view += 7) {
      for (const int fan_deg : {-8, -2, 0, 1, 5}) {
        const int opposite = (view + 180 - 2 * fan_deg) % 360;
        const double total = setup.ray_weight(view, radians(fan_deg)) +
                             (opposite < views ? setup.ray_weight(opposite, radians(-fan_deg)) : 0);
        EXPECT_NEAR(degrees(total), 1, 1e-9) << views << " views, view " << view << ", fan " << fan_deg;
      }
    }
  }
}

TEST(Weights, AreSharedEquallyAmongRepeats) {
  const FdkSetup setup = with_angles(even_angles(3 * 36 + 1, 10));
  EXPECT_NEAR(degrees(setup.ray_weight(36, 0)), 10.0 / 4 / 2, 1e-9);
  EXPECT_NEAR(degrees(setup.ray_weight(37, 0)), 10.0 / 3 / 2, 1e-9);
}

TEST(Weights, RandomAnglesAreNeverRefused) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<double> angles(300);
    for (double& angle : angles) angle = std::uniform_real_distribution<double>(0, 360)(random);
    EXPECT_NO_THROW(with_angles(angles)) << seed;
  }
}

TEST(Weights, AnArcIsRefusedWarnedOfOrAccepted) {
  EXPECT_THAT(error_of([] { with_angles(even_angles(170, 1)); }),
              AllOf(HasSubstr("170"), HasSubstr("allow_short_arc")));
  EXPECT_THAT(with_angles(even_angles(170, 1), 31.5, true).warnings, ElementsAre(HasSubstr("smeared")));
  EXPECT_THAT(with_angles(even_angles(180, 1)).warnings, ElementsAre(HasSubstr("180 plus the fan")));
  EXPECT_THAT(with_angles(even_angles(200, 1)).warnings, IsEmpty());
  EXPECT_THAT(error_of([] { with_angles(even_angles(60, radians(6))); }), HasSubstr("radians"));
  EXPECT_THAT(error_of([] { with_angles({0}); }), HasSubstr("allow_short_arc"));
}

TEST(Weights, OppositeGapsAreMissingDirections) {
  std::vector<double> angles = even_angles(360, 1);
  std::erase_if(angles, [](double angle) { return std::fmod(angle, 180) >= 150; });
  EXPECT_THAT(error_of([&] { with_angles(angles); }), HasSubstr("only 150 of the 180"));
}

TEST(Weights, AHalfFanScanBridgesASmallGapAndSaysSo) {
  const FdkSetup setup = with_angles(even_angles(350, 1), 10);
  EXPECT_THAT(setup.kind, HasSubstr("half fan"));
  EXPECT_THAT(setup.warnings, ElementsAre(HasSubstr("gap of 11.0 degrees")));
  EXPECT_THAT(with_angles(even_angles(250, 1), 10).warnings, ElementsAre(HasSubstr("narrow side")));
  EXPECT_THAT(error_of([] { with_angles(even_angles(360, 1), -3); }), HasSubstr("axis_column_px"));
}

TEST(Weights, OppositeOffsetsThatCannotBeJoinedAreRefused) {
  Scene scene;
  scene.angles_deg = even_angles(70, 3);
  EXPECT_THAT(refusal(scene.with_opposite_offsets(33)),
              AllOf(HasSubstr("see the axis"), HasSubstr("reconstruction.method")));
  Geometry three_places = scene.with_opposite_offsets(20);
  std::ranges::copy(scene.geometry().views, back_inserter(three_places.views));
  EXPECT_THAT(refusal(three_places), HasSubstr("centred in some views"));
  scene.angles_deg = even_angles(55, 3);
  EXPECT_THAT(refusal(scene.with_opposite_offsets(20)), HasSubstr("lack some directions"));
}

TEST(Trajectory, ThoseThatFdkCannotDoAreRefusedWithTheReason) {
  Scene scene;
  scene.angles_deg = even_angles(240, 3);
  const auto changed = [&](const std::function<void(View&, double)>& change) {
    Geometry geometry = scene.geometry();
    for (std::size_t n = 0; n < geometry.views.size(); ++n) change(geometry.views[n], scene.angles_deg[n]);
    return geometry;
  };
  EXPECT_THAT(refusal(changed([](View& view, double angle) {
                view.source.z += 12 * std::sin(radians(2 * angle));
                view.center.z += 12 * std::sin(radians(2 * angle));
              })),
              HasSubstr("cgls"));
  EXPECT_THAT(refusal(changed([](View& view, double) { view.source.x *= 1.5; })), HasSubstr("from a circle"));
  EXPECT_THAT(refusal(changed([](View& view, double) { view.column_step = 200 * view.column_step; })),
              HasSubstr("millimetres"));
}

TEST(Extension, FollowsACutOffDisc) {
  constexpr int kWidth = 200;
  constexpr double kRadius = 120;
  const auto shadow = [](int u) {
    return static_cast<float>(std::sqrt(kRadius * kRadius - std::pow(u - 99.5, 2)) / 100);
  };
  std::vector<float> row(kWidth);
  for (int u = 0; u < kWidth; ++u) row[u] = shadow(u);
  const Extension right = fit_extension(row.data(), {0, kWidth - 1}, -1, 99.5F, 1.2F);
  EXPECT_NEAR(right.length, 20.5, 5);
  EXPECT_NEAR(right.at(5), shadow(kWidth + 4), 0.03);
  EXPECT_EQ(right.at(30), 0);
}

TEST(Extension, LeavesAirAloneAndKeepsAFaintEdgeShort) {
  std::vector<float> row(200, 1);
  row[0] = 0;
  EXPECT_EQ(fit_extension(row.data(), {0, 199}, 1, 99.5F, 1).at(1), 0);
  std::fill_n(row.begin(), 50, 0.05F);
  EXPECT_NEAR(fit_extension(row.data(), {0, 199}, 1, 99.5F, 1).length, 5, 0.01);
}

}  // namespace
}  // namespace recon::test
