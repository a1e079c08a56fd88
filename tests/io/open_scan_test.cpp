#include "io/scan/open_scan.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/file_pattern.hpp"
#include "io/scan/scan_file.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

Warnings numbering_of(const std::vector<fs::path>& names) {
  Warnings warnings;
  io::check_numbering(names, warnings);
  return warnings;
}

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

TEST(FilePattern, TheIndexSettlesTheOrderWhateverFollowsIt) {
  const Scratch folder;
  const std::vector<fs::path> names{folder / "p_8_-1.5_PM", folder / "p_9_-0.25_PM", folder / "p_10_1.0_AM"};
  for (const fs::path& name : names) folder.write(name, "");
  EXPECT_EQ(io::match_files(folder.path(), "p*"), names);
  EXPECT_THAT(numbering_of(names), IsEmpty());
  EXPECT_THAT(numbering_of({"p0.0", "p1.25", "p2.5", "p3.75", "p5.0"}), ElementsAre(HasSubstr("in order")));
}

TEST(FilePattern, NamesAMissingOrDoubledNumber) {
  EXPECT_THAT(error_of([] { numbering_of({"s2_08.tif", "s2_10.tif", "s2_14.tif", "s2_16.tif"}); }),
              HasSubstr("number 12 is missing"));
  EXPECT_THAT(error_of([] { numbering_of({"p1", "p02", "p2", "p3", "p4"}); }),
              HasSubstr("both have number 2"));
  EXPECT_THAT(numbering_of({"a0", "a1", "a3", "a4", "a6", "a7", "a9"}), IsEmpty());  // angles, rounded
  EXPECT_THAT(numbering_of({"p1_1258", "p2_1259", "p3_1300", "p4_1301"}), IsEmpty());
  EXPECT_THAT(numbering_of({"open.tif", "p1.tif", "p2.tif"}), ElementsAre(HasSubstr("open.tif")));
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
