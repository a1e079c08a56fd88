#include "io/scan/open_scan.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/file_pattern.hpp"
#include "io/scan/scan_file.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

TEST(FilePattern, MatchesInNumericOrderWithoutDotFiles) {
  const Scratch folder;
  for (const char* name : {"p10.TIF", "p2.TIF", "p1.TIF", "._p3.TIF", "notes.txt"})
    folder.write(fs::path("a [1]") / name, "");
  const fs::path inside = folder / "a [1]";
  EXPECT_THAT(io::match_files(inside, "*.TIF"),
              ElementsAre(inside / "p1.TIF", inside / "p2.TIF", inside / "p10.TIF"));
  EXPECT_EQ(io::match_files(folder.path(), "a [1]\\p*.tif").size(), 3);
  EXPECT_THAT(io::match_files(folder.path(), "elsewhere/*"), IsEmpty());
}

class OpenScan : public ::testing::Test {
 protected:
  [[nodiscard]] io::OpenScan open(const std::vector<std::string>& overrides,
                                  io::Absent absent = io::Absent::refuse) const {
    return io::open_scan(io::load_settings(scan, overrides), absent);
  }
  [[nodiscard]] std::string complaint(const std::vector<std::string>& overrides) const {
    return error_of([&] { std::ignore = open(overrides); });
  }

  Scratch folder;
  fs::path scan = folder.small_scan();
};

TEST_F(OpenScan, SkippedViewsTakeTheirAnglesAndExposuresWithThem) {
  std::string exposures;
  for (int view = 0; view < 36; ++view) exposures += fmt::format("{}\n", 1 + view / 100.0);
  folder.write("scan/mAs.txt", exposures);
  const Acquisition all = open({}).acquisition;
  const Acquisition some =
      open({"projections.skip_views=[2,0]", "projections.exposure_file=mAs.txt"}).acquisition;
  EXPECT_EQ(some.geometry.view_count(), 34);
  EXPECT_EQ(some.projections->name(1), "view_0003.tif");
  EXPECT_EQ(some.geometry.views[1].source, all.geometry.views[3].source);
  EXPECT_EQ(some.exposure[1], 1.03);
  EXPECT_THAT(complaint({"projections.skip_views=[36]"}), HasSubstr("0 to 35"));
}

TEST_F(OpenScan, TheGeometryDescribesTheImageBeforeItIsCropped) {
  const Geometry whole = open({}).acquisition.geometry;
  const io::OpenScan cropped = open({"projections.crop_px=[3,2,1,0]"});
  const Geometry& part = cropped.acquisition.geometry;
  EXPECT_EQ(cropped.size, whole.size);
  EXPECT_EQ(cropped.acquisition.flats->info().size, (ImageSize{36, 30}));
  EXPECT_TRUE(near(part.pixel(part.views[4], 0, 0), whole.pixel(whole.views[4], 3, 2)));
  EXPECT_THAT(complaint({"projections.crop_px=[0,0,40,32]"}), HasSubstr("crop_px"));
}

TEST_F(OpenScan, ABinnedPixelLiesAtTheMiddleOfItsBlockAndHoldsItsMean) {
  const Acquisition whole = open({}).acquisition;
  const Acquisition quick =
      open({"projections.crop_px=[2,1,0,0]", "projections.bin=3", "projections.view_stride=5"}).acquisition;
  EXPECT_EQ(quick.geometry.size, (ImageSize{12, 10}));
  EXPECT_EQ(quick.flats->info().size, quick.geometry.size);
  EXPECT_EQ(quick.geometry.view_count(), 8);
  EXPECT_TRUE(near(quick.geometry.pixel(quick.geometry.views[7], 11, 4),
                   whole.geometry.pixel(whole.geometry.views[35], 2 + 34, 1 + 13)));
  const std::vector<float> fine = read_floats(*whole.projections, 35, {13, 16});
  float sum = 0;
  for (int n = 0; n < 9; ++n) sum += fine[n / 3 * 40 + 35 + n % 3];
  EXPECT_FLOAT_EQ(read_floats(*quick.projections, 7, {4, 5})[11], sum / 9);
  EXPECT_THAT(complaint({"projections.bin=33"}), HasSubstr("projections.bin"));
  EXPECT_THAT(complaint({"projections.view_stride=0"}), HasSubstr("view_stride"));
}

TEST_F(OpenScan, AShiftIsAddedToTheAxis) {
  EXPECT_TRUE(near(open({"geometry.detector_shift_px=[2,-1]"}).acquisition.geometry.views[7].center,
                   open({"geometry.axis_column_px=21.5", "geometry.central_row_px=14.5"})
                       .acquisition.geometry.views[7]
                       .center));
}

TEST_F(OpenScan, AnArcBecomesAStepWhoseDirectionIsOpen) {
  const io::GeometrySettings g =
      open({"geometry.first_angle_deg=5", "geometry.arc_deg=360"}).settings.geometry;
  EXPECT_EQ(g.angle_step_deg, 10);
  EXPECT_EQ(g.first_angle_deg, 5);
  EXPECT_EQ(g.direction, io::Turning::automatic);
  EXPECT_FALSE(g.arc_deg);
  EXPECT_EQ(open({"geometry.arc_deg=350", "projections.count=35"}).settings.geometry.angle_step_deg, 10);
  EXPECT_EQ(open({"geometry.arc_deg=200", "geometry.direction=given"}).settings.geometry.direction,
            io::Turning::given);
  EXPECT_THAT(complaint({"geometry.arc_deg=-360"}), HasSubstr("above 0"));
  EXPECT_THAT(complaint({"geometry.angle_step_deg="}), HasSubstr("geometry.arc_deg"));
}

TEST_F(OpenScan, ThePixelAtTheAxisBecomesThePitch) {
  const io::GeometrySettings g = open({"geometry.pixel_at_axis_mm=0.2"}).settings.geometry;
  EXPECT_EQ(g.pixel_mm, (std::array{0.4, 0.4}));
  EXPECT_FALSE(g.pixel_at_axis_mm);
}

TEST_F(OpenScan, FramesAreAveragedAndTablesMayHaveARowForEach) {
  std::string angles;
  std::string exposures;
  for (int frame = 0; frame < 36; ++frame) {
    angles += fmt::format("{}\n", (frame / 3 * 30 + frame % 3 + 359) % 360);
    exposures += fmt::format("{}\n", 1 + frame % 3 / 2.0);
  }
  folder.write("scan/angles.txt", angles);
  folder.write("scan/mAs.txt", exposures);
  const Acquisition frames = open({}).acquisition;
  const Acquisition views = open({"projections.frames_per_view=3", "geometry.angles_file=angles.txt",
                                  "projections.exposure_file=mAs.txt"})
                                .acquisition;
  ASSERT_EQ(views.geometry.view_count(), 12);
  EXPECT_TRUE(near(views.geometry.views[0].source, frames.geometry.views[0].source));
  EXPECT_TRUE(near(views.geometry.views[5].source, frames.geometry.views[15].source));
  EXPECT_EQ(views.exposure[5], 1.5);
  float sum = 0;
  for (const Index frame : {15, 16, 17}) sum += read_floats(*frames.projections, frame, {16, 17})[20];
  EXPECT_FLOAT_EQ(read_floats(*views.projections, 5, {16, 17})[20], sum / 3);
  EXPECT_THAT(complaint({"projections.frames_per_view=5"}), HasSubstr("leaves 1 over"));
  EXPECT_THAT(complaint({"geometry.angles_deg=[0,90,180,270]"}), HasSubstr("frames_per_view = 9"));
}

TEST_F(OpenScan, AWidePatternLeavesOutTheFlatAndTheDark) {
  const io::OpenScan found = open({"projections.files=*.tif"});
  EXPECT_EQ(found.views, 36);
  EXPECT_THAT(found.warnings, IsEmpty());
}

TEST_F(OpenScan, AListIsTakenAsItIs) {
  const io::OpenScan found = open({"projections.files=['view_0009.tif','view_0001.tif','view_0002.tif']"});
  EXPECT_EQ(found.acquisition.projections->name(0), "view_0009.tif");
}

TEST_F(OpenScan, NamesWhatDoesNotFit) {
  EXPECT_THAT(complaint({"geometry.angles_deg=[0,1,2]"}),
              AllOf(HasSubstr("3 angles"), HasSubstr("36 images")));
  EXPECT_THAT(complaint({"projections.dark=nothing*"}), HasSubstr("projections.dark"));
  EXPECT_THAT(complaint({"projections.image_size_px=[32,40]"}), HasSubstr("40 x 32"));
  EXPECT_THAT(complaint({"geometry.vectors_file=absent.txt"}), HasSubstr("absent.txt"));
}

TEST_F(OpenScan, FitsTheDistancesOfPerViewGeometry) {
  std::string text;
  for (const View& view : open({}).acquisition.geometry.views) {
    for (const Vec3 v : {view.source, view.center, view.column_step, view.row_step})
      text += fmt::format("{} {} {} ", v.x, v.y, v.z);
    text += '\n';
  }
  folder.write("scan/views.txt", text);
  const io::Json geometry = io::scan_json(open({"geometry.vectors_file=views.txt"}))["geometry"];
  EXPECT_NEAR(geometry["source_to_axis_mm"], 20, 1e-9);
  EXPECT_NEAR(geometry["source_to_detector_mm"], 40, 1e-9);
  EXPECT_NEAR(geometry["pixel_mm"][1], 0.5, 1e-9);

  folder.write("scan/views.txt", "0 0 400 0 0 0 0 0 0 0 0 0" + text.substr(text.find('\n')));
  EXPECT_TRUE(
      near(open({"geometry.vectors_file=views.txt", "projections.skip_views=[0]"}).acquisition.orbit.axis,
           {0, 0, 1}));
}

TEST_F(OpenScan, CanDescribeAScanWhoseImagesAreAbsent) {
  const std::vector<std::string> overrides{"projections.files=gone_*.tif", "geometry.angles_deg=[0,90]"};
  EXPECT_THAT(complaint(overrides), HasSubstr("no file matches \"gone_*.tif\""));
  const io::Json json = io::scan_json(open(overrides, io::Absent::warn));
  EXPECT_EQ(json["views"], 2);
  EXPECT_TRUE(json["columns"].is_null());
  EXPECT_EQ(json["warnings"].size(), 1);
}

}  // namespace
}  // namespace recon::test
