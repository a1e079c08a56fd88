#include "recon/geometry/per_view.hpp"
#include "recon/projections/arranged_source.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

TEST(Frame, FollowsTheManual) {
  const std::array angles{0.0, 90.0};
  const Geometry g = circular_geometry({100, 250, {2, 3}, 4, 1, 0}, {11, 7}, angles);
  EXPECT_TRUE(near(g.views[0].source, {0, -100, 0}));
  EXPECT_TRUE(near(g.pixel(g.views[0], 4, 1), {0, 150, 0}));
  EXPECT_TRUE(near(g.pixel(g.views[0], 5, 3), {2, 150, -6}));
  EXPECT_TRUE(near(g.views[1].source, {100, 0, 0}));
  EXPECT_TRUE(near(g.pixel(g.views[1], 5, 3), {-150, 2, -6}));
}

TEST(Frame, APositiveTiltLeansTheTopOfTheAxisRight) {
  const std::array angles{0.0};
  const Geometry g = circular_geometry({100, 250, {1, 1}, 4, 9, 45}, {11, 11}, angles);
  EXPECT_TRUE(near(g.pixel(g.views[0], 4 + 3, 9 - 3), {0, 150, 3 * std::sqrt(2.0)}));
}

TEST(Frame, CropAndShiftMoveThePixels) {
  const Geometry whole = Scene{}.geometry();
  Geometry changed = whole;
  changed.crop({3, 1, 8, 4});
  EXPECT_EQ(changed.size, (ImageSize{53, 43}));
  EXPECT_TRUE(near(changed.pixel(changed.views[5], 0, 0), whole.pixel(whole.views[5], 3, 1)));
  changed.shift_image(2, -5);
  EXPECT_TRUE(near(changed.pixel(changed.views[5], 2, -5), whole.pixel(whole.views[5], 3, 1)));
}

TEST(Orientation, TurnsLikeNumpyThenMirrors) {
  Scene scene;
  scene.size = {3, 2};
  std::shared_ptr<const ProjectionSource> stored = scene.scan().projections;
  std::ranges::copy(std::array{1.F, 2.F, 3.F, 4.F, 5.F, 6.F},
                    bytes_as<float>(make_editable(stored).view_bytes(0)).begin());
  const auto image = [&](Orientation orientation, Crop crop = {}, Index first_row = 0) {
    const ArrangedSource source(stored, orientation, crop);
    const ImageSize size = source.info().size;
    std::vector<float> pixels((size.rows - first_row) * size.columns);
    source.read(0, {first_row, size.rows}, std::as_writable_bytes(std::span(pixels)));
    return pixels;
  };
  EXPECT_THAT(image(Orientation::turned(90, false, false)), ElementsAre(3, 6, 2, 5, 1, 4));
  EXPECT_THAT(image(Orientation::turned(180, false, false)), ElementsAre(6, 5, 4, 3, 2, 1));
  EXPECT_THAT(image(Orientation::turned(270, false, false)), ElementsAre(4, 1, 5, 2, 6, 3));
  EXPECT_THAT(image(Orientation::turned(90, true, false)), ElementsAre(6, 3, 5, 2, 4, 1));
  EXPECT_THAT(image(Orientation::turned(0, false, true)), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(image(Orientation::turned(90, false, false), {1, 1, 0, 0}), ElementsAre(5, 4));
  EXPECT_THAT(image(Orientation::turned(270, false, true), {0, 0, 1, 0}, 1), ElementsAre(5, 4));
}

TEST(Orbit, IsFittedToAShortArcInAnyFrame) {
  const Vec3 center{120, -40, 75};
  const Vec3 axis = unit({0.2, 1, -0.1});
  const Vec3 first = unit(cross(axis, {0, 0, 1}));
  std::vector<Vec3> sources;
  for (const double angle : even_angles(20, 5)) {
    sources.push_back(center + 300 * std::cos(radians(angle)) * first +
                      300 * std::sin(radians(angle)) * cross(first, axis));
  }
  const Orbit orbit = fit_orbit(sources);
  EXPECT_TRUE(near(orbit.center, center, 1e-7));
  EXPECT_TRUE(near(orbit.axis, axis));
  EXPECT_NEAR(orbit.radius_mm, 300, 1e-7);

  const auto axes = volume_axes(orbit, 1);
  EXPECT_TRUE(near(axes[2], axis));
  EXPECT_TRUE(near(cross(axes[0], axes[1]), axis));
  EXPECT_EQ(volume_axes({.center = {}, .axis = unit({0.01, 0, 1})}, 1), VolumeGrid{}.axes);
}

TEST(Orbit, NeedsASourceThatGoesRound) {
  const std::vector<Vec3> line{{0, 0, 0}, {1, 1, 0}, {2, 2, 0}};
  EXPECT_THAT(error_of([&] { fit_orbit(line); }), HasSubstr("no axis"));
}

TEST(PerView, MatricesOfAnyScaleAndSignGiveTheSameRays) {
  // Column = 10 + 400 x' / depth and row = 6 - 400 z / depth, at angles 0, 90 and 180.
  std::vector<ViewNumbers> rows{{400, 10, 0, 1000, 0, 6, -400, 600, 0, 1, 0, 100},
                                {-10, 400, 0, 1000, -6, 0, -400, 600, -1, 0, 0, 100},
                                {-400, -10, 0, 1000, 0, -6, -400, 600, 0, -1, 0, 100}};
  for (double& number : rows[1]) number *= -0.003;
  const Geometry found = geometry_from_matrices(rows, {30, 20});
  const Geometry wanted = circular_geometry({100, 200, {0.5, 0.5}, 10, 6, 0}, {30, 20}, even_angles(3, 90));
  for (std::size_t n = 0; n < 3; ++n) {
    EXPECT_TRUE(near(found.views[n].source, wanted.views[n].source));
    EXPECT_TRUE(near(found.pixel(found.views[n], 3, 17), wanted.pixel(wanted.views[n], 3, 17)));
  }
}

TEST(PerView, RefusesViewsThatMakeNoImage) {
  const std::vector<ViewNumbers> rows{{0, -9, 0, 0, 9, 0, 1, 0, 0, 0, 0, 1},
                                      {0, -9, 0, 0, 9, 0, 1, 0, 0, 2, 0, 0}};
  EXPECT_THAT(error_of([&] { geometry_from_vectors(rows, {4, 4}); }), HasSubstr("view 1"));
  EXPECT_THAT(error_of([&] { geometry_from_matrices(std::vector<ViewNumbers>(3), {4, 4}); }),
              HasSubstr("singular"));
}

TEST(FieldOfView, TheMaskIsWhatEveryViewSees) {
  for (const auto& [tilt, step] : {std::pair{0.0, 15.0}, {4.0, 9.0}}) {
    Scene scene;
    scene.circle = {60, 150, {1, 1.1}, 30.2, 20.3, tilt};
    scene.angles_deg = even_angles(24, step);
    scene.volume = {{{50, 47, 41}}, {{0.61, 0.67, 0.59}}, {{0.4, -0.3, 0.2}}};
    const FdkSetup setup = scene.setup();
    const Geometry geometry = scene.geometry();
    const auto sees = [&](const View& view, Vec3 point) {
      const Vec3 normal = cross(view.column_step, view.row_step);
      const Vec3 ray = point - view.source;
      const Vec3 hit =
          view.source + dot(view.center - view.source, normal) / dot(ray, normal) * ray - view.center;
      return std::abs(dot(hit, view.column_step)) <= 32 && std::abs(dot(hit, view.row_step)) / 1.21 <= 24;
    };
    std::vector<VoxelRun> runs(47UL * 41);
    setup.mask.fill(setup.grid.slices(), runs);
    Index wrong = 0;
    for (Index n = 0; n < setup.grid.voxels(); ++n) {
      const Vec3 point = setup.grid.position(n % 50, n / 50 % 47, n / 50 / 47);
      const bool seen =
          std::ranges::all_of(geometry.views, [&](const View& view) { return sees(view, point); });
      wrong += seen != Range{runs[n / 50].begin, runs[n / 50].end}.contains(n % 50) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0) << "at a tilt of " << tilt;
  }
}

TEST(FieldOfView, TheDefaultVolumeCoversIt) {
  Scene scene;
  scene.circle.central_row_px = 19.5;
  const VolumeGrid grid = scene.setup().grid;
  // The field of view is 2 * 100 * sin(atan(32 / 200)) = 31.6 mm across.
  EXPECT_THAT(grid.size, ElementsAre(64, 64, 48));
  EXPECT_THAT(grid.voxel_mm, ::testing::Each(::testing::DoubleNear(0.5, 1e-12)));
  EXPECT_TRUE(near(grid.center_mm, {0, 0, -2}));

  scene.circle.axis_column_px = 7.5;  // This is a half fan with 56 pixels on the wide side.
  // Its field of 108 voxels is rounded up to the next of the sizes.
  EXPECT_EQ(scene.setup().grid.size[0], 110);
}

TEST(FieldOfView, TheDefaultVolumeStaysWhenTheAxisMovesALittle) {
  Scene scene;
  scene.circle.central_row_px = 19.5;
  for (const auto& [views, column, move] : {std::tuple{120, 31.5, 4.0}, {75, 31.5, 4.0}, {120, 8.5, 0.9}}) {
    scene.angles_deg = even_angles(views, 3);
    scene.circle.axis_column_px = column;
    scene.circle.axis_tilt_deg = 0;
    const VolumeGrid before = scene.setup().grid;
    for (const double share : {-1.0, -0.1, 0.3, 1.0}) {
      scene.circle.axis_column_px = column + share * move;
      scene.circle.axis_tilt_deg = 2 * share;
      const VolumeGrid after = scene.setup().grid;
      EXPECT_EQ(after.size, before.size) << scene.circle.axis_column_px;
      EXPECT_TRUE(near(after.center_mm, before.center_mm));
    }
  }
}

TEST(FieldOfView, AVolumeOutsideItIsRefused) {
  Scene scene;
  scene.volume = {{{4, 4, 4}}, {}, {{0, 0, 60}}, false};
  EXPECT_THAT(error_of([&] { std::ignore = scene.setup(); }),
              AllOf(HasSubstr("no ray"), HasSubstr("31.6 mm across")));
  scene.volume.center_mm = {30, 0, 0};
  EXPECT_NO_THROW(std::ignore = scene.setup());
  scene.volume.mask = true;
  EXPECT_THAT(error_of([&] { std::ignore = scene.setup(); }), HasSubstr("outside the field of view"));
  scene.volume = {{}, {{1e-6, 1, 1}}, {}, true};
  EXPECT_THAT(error_of([&] { std::ignore = scene.setup(); }), HasSubstr("volume.voxel_mm"));
}

}  // namespace
}  // namespace recon::test
