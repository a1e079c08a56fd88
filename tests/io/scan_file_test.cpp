#include "io/scan/scan_file.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

constexpr std::string_view kPlain = R"([projections]
files = "p_*.tif"
[geometry]
source_to_axis_mm = 100
source_to_detector_mm = 250.5
pixel_mm = 0.2
angle_step_deg = -1
)";

io::ScanSettings load(std::string_view extra, const std::vector<std::string>& overrides = {}) {
  const Scratch folder;
  folder.write("My scan.TOML", std::string(kPlain) + std::string(extra));
  return io::load_settings(folder.path(), overrides);
}

std::string complaint(std::string_view extra, const std::vector<std::string>& overrides = {}) {
  return error_of([&] { load(extra, overrides); });
}

TEST(ScanFile, HasSafeDefaults) {
  const io::ScanSettings settings = load("");
  EXPECT_EQ(settings.geometry.pixel_mm, (std::array{0.2, 0.2}));
  EXPECT_EQ(settings.projections.values, Values::intensity);
  EXPECT_EQ(settings.method.fdk.filter, Filter::ram_lak);
  EXPECT_TRUE(settings.volume.mask);
  EXPECT_FALSE(settings.method.fdk.allow_short_arc);
}

TEST(ScanFile, IsWrittenSoThatItReadsTheSame) {
  const io::ScanSettings settings =
      load("axis_column_px = \"auto\"\n[volume]\nvoxel_mm = [1e-7, 0.1, 3]\n",
           {"projections.flat=['a\\größe \"1\".tif', 'b.tif']", "reconstruction.filter=Hann"});
  const Scratch folder;
  const io::ScanSettings again = io::load_settings(folder.write("scan.toml", io::scan_file_text(settings)));
  EXPECT_EQ(io::to_json(again), io::to_json(settings));
  EXPECT_THAT(again.projections.flat.list, ElementsAre("a\\größe \"1\".tif", "b.tif"));
  EXPECT_EQ(io::to_json(again)["geometry"]["axis_column_px"], "auto");
}

TEST(ScanFile, SuggestsTheNearestKey) {
  EXPECT_THAT(complaint("axis_colum_px = 3"),
              AllOf(HasSubstr("My scan.TOML"), HasSubstr("mean geometry.axis_column_px")));
  EXPECT_THAT(complaint("axis_tilt = 3"), HasSubstr("mean geometry.axis_tilt_deg"));
  EXPECT_THAT(complaint("white_level = 3"), HasSubstr("mean projections.white_level"));
  EXPECT_THAT(complaint("[volumes]\nsize = [1, 1, 1]"), HasSubstr("mean volume.size"));
  EXPECT_THAT(complaint("", {"filter=hann"}), HasSubstr("mean reconstruction.filter"));
}

TEST(ScanFile, NamesTheKeyOfAWrongValue) {
  for (const std::string assignment :
       {"volume.size=[4,4]", "volume.size=[4,4,4.5]", "volume.size=[4,0,4]", "volume.voxel_mm=-1",
        "volume.mask=1", "volume.center_mm=3", "geometry.pixel_mm=nan", "geometry.central_row_px=inf",
        "geometry.axis_tilt_deg=left", "geometry.angle_step_deg=0", "geometry.source_to_detector_mm=99",
        "projections.rotate_deg=45", "projections.skip_views=3", "projections.files=7",
        "reconstruction.filter=ramp"}) {
    EXPECT_THAT(complaint("", {assignment}), HasSubstr(assignment.substr(0, assignment.find('='))));
  }
  EXPECT_THAT(complaint("", {"projections.raw_type=uint16"}), HasSubstr("image_size_px is missing"));
  EXPECT_THAT(complaint("", {"projections.values=line_integral", "projections.flat=f.tif"}),
              HasSubstr("line_integral"));
  EXPECT_THAT(complaint("", {"volume.mask"}), HasSubstr("section.key=VALUE"));
}

TEST(ScanFile, PointsToBadSyntax) {
  EXPECT_THAT(complaint("central_row_px = 17,5"), AllOf(HasSubstr("line 8"), HasSubstr("decimal point")));
  EXPECT_THAT(complaint("angles_file = \"C:\\data\\a.csv\""), HasSubstr("single quotes"));
}

TEST(ScanFile, RefusesALaterFormat) {
  const Scratch folder;
  const fs::path file = folder.write("scan.toml", "format_version = 2\n" + std::string(kPlain));
  EXPECT_THAT(error_of([&] { io::load_settings(file); }), HasSubstr("later"));
}

TEST(ScanFile, OneWayOfGivingTheGeometryReplacesTheOthers) {
  EXPECT_THAT(complaint("angles_deg = [1, 2]"), AllOf(HasSubstr("angles_deg"), HasSubstr("angle_step_deg")));
  EXPECT_THAT(complaint("vectors_file = \"v.txt\""), HasSubstr("cannot both"));

  const io::GeometrySettings listed = load("", {"geometry.angles_file=my angles.csv"}).geometry;
  EXPECT_EQ(listed.angles_file, "my angles.csv");
  EXPECT_FALSE(listed.angle_step_deg);
  EXPECT_EQ(listed.source_to_axis_mm, 100);

  const io::GeometrySettings per_view =
      load("detector_shift_px = [1, 2]", {"geometry.matrices_file=m.txt"}).geometry;
  EXPECT_FALSE(per_view.source_to_axis_mm || per_view.angle_step_deg);
  EXPECT_THAT(per_view.detector_shift_px.value, ElementsAre(1, 2));
}

TEST(ScanFile, AFolderMustHoldExactlyOneUnlessItIsCalledScanToml) {
  const Scratch folder;
  EXPECT_THAT(error_of([&] { io::load_settings(folder.path()); }), HasSubstr("no scan file"));
  folder.write("a.toml", kPlain);
  folder.write("b.toml", kPlain);
  EXPECT_THAT(error_of([&] { io::load_settings(folder.path()); }),
              ::testing::ContainsRegex("several scans.*/a.toml\n.*/b.toml"));
  const fs::path winner = folder.write("scan.toml", kPlain);
  EXPECT_EQ(io::load_settings(folder.path()).file, winner);
}

TEST(ScanFile, EveryKeyIsInTheManual) {
  const std::string manual = read_file(source_folder() / "docs/scan-file.md");
  for (const io::Key& key : io::all_keys())
    EXPECT_NE(manual.find(fmt::format("`{}`", key.name)), std::string::npos) << key.name;
}

}  // namespace
}  // namespace recon::test
