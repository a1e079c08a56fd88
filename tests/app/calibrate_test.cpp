#include <nlohmann/json.hpp>

#include "io/images/image_file.hpp"
#include "io/images/picture_writers.hpp"
#include "io/scan/open_scan.hpp"
#include "io/scan/scan_file.hpp"
#include "recon/volume/difference.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

using Words = std::vector<std::string>;

/// A scan on disk whose file leaves out that the axis is at column 34.3, and tilted by 1.5 degrees.
template <class Fixture>
class OffCentre : public Fixture {
 protected:
  OffCentre() {
    scene.circle.axis_column_px = 34.3;
    scene.circle.axis_tilt_deg = 1.5;
    scene.phantom_radius_mm = 11;
    scene.rays = 2;
    save(scene.scan());
  }

  void save(const Acquisition& made) const {
    fs::remove_all(scan);
    folder.write(
        "scan/scan.toml",
        fmt::format(
            "[projections]\nfiles = 'v*.tif'\nvalues = 'line_integral'\n[geometry]\n"
            "source_to_axis_mm = 100\nsource_to_detector_mm = 200\npixel_mm = {}\nangle_step_deg = {}\n",
            scene.circle.pixel_mm[0], scene.angles_deg[1]));
    for (Index view = 0; view < made.geometry.view_count(); ++view) {
      std::vector<float> image = read_floats(*made.projections, view, {0, scene.size.rows});
      io::write_tiff(scan / fmt::format("v{}.tif", view), scene.size, PixelType::float32,
                     std::as_writable_bytes(std::span(image)), false);
    }
  }

  [[nodiscard]] Outcome run(Words words, const Words& settings) const {
    words.push_back(scan);
    for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
    return recon(words);
  }

  [[nodiscard]] io::Json calibrate(const Words& settings = {}, Words options = {}) const {
    options.insert(options.begin(), {"calibrate", "--json"});
    const Outcome done = run(options, settings);
    EXPECT_EQ(done.status, 0) << done.err;
    return io::Json::parse(done.out);
  }

  Scene scene;
  Scratch folder;
  fs::path scan = folder / "scan";
};

using Calibrate = OffCentre<::testing::Test>;

TEST_F(Calibrate, WritesACompleteScanFileElsewhere) {
  const fs::path saved = folder / "found.toml";
  const io::Json found = calibrate({}, {"-o", saved});
  EXPECT_NEAR(found["geometry"]["axis_column_px"], 34.3, 0.05);
  EXPECT_NEAR(found["geometry"]["axis_tilt_deg"], 1.5, 0.2);
  EXPECT_GT(found["calibration"]["axis_column_px"]["uncertainty"], 0);
  EXPECT_EQ(found["calibration"]["direction"], "confirmed");
  EXPECT_THAT(found["warnings"], IsEmpty());
  EXPECT_EQ(io::scan_json(io::open_scan(io::load_settings(saved)))["geometry"], found["geometry"]);
  EXPECT_THAT(run({"calibrate", "-o", saved}, {}).err, HasSubstr("--force"));
}

TEST_F(Calibrate, KeepsANumberBesideAnAutoAndCountsWholePixels) {
  const io::Json found = calibrate({"geometry.axis_column_px=auto", "geometry.axis_tilt_deg=1.5",
                                    "projections.crop_px=[4,2,0,0]", "projections.bin=2"});
  EXPECT_NEAR(found["geometry"]["axis_column_px"], 34.3, 0.15);
  EXPECT_EQ(found["geometry"]["axis_tilt_deg"], 1.5);
}

TEST_F(Calibrate, FindsTheShiftOfVectorsWhoseImagesLieOnTheirSide) {
  ScanGeometry stated = scene.geometry();
  stated.shift_image(-2.4, 0);
  stated.reorient(Orientation::turned(90, false, false));
  std::string lines;
  for (const View& view : stated.views) {
    for (const Vec3 v : {view.source, view.center, view.column_step, view.row_step})
      lines += fmt::format("{} {} {} ", v.x, v.y, v.z);
    lines += '\n';
  }
  folder.write("scan/views.txt", lines);
  const fs::path saved = folder / "found.toml";
  const io::Json found =
      calibrate({"geometry.vectors_file=views.txt", "projections.rotate_deg=90"}, {"-o", saved});
  EXPECT_EQ(found["geometry"]["detector_shift_px"][0], 0);
  EXPECT_NEAR(found["geometry"]["detector_shift_px"][1], -2.4, 0.05);
  EXPECT_EQ(recon({"info", saved}).status, 0);
}

TEST_F(Calibrate, TheLeastMemoryThatItNamesIsEnoughWithManyThreads) {
  scene.angles_deg = even_angles(75, 3);
  save(scene.scan());
  const std::string refusal = run({"calibrate", "--memory-limit", "1MiB"}, {}).err;
  const std::size_t figure = refusal.rfind(' ') + 1;
  const std::string least = refusal.substr(figure, refusal.size() - figure - 1);
  EXPECT_EQ(calibrate({}, {"--threads", "32", "--memory-limit", least}), calibrate());
}

TEST_F(Calibrate, FindsLaterFlatsAndBadPixelsAmongTheProjections) {
  save(edited(scene.scan(), [](Place at, float integral) {
    return std::exp(-integral) * (1000 - static_cast<float>(at.view));
  }));
  for (const auto& [name, level] :
       {std::pair{"vflat0.tif", 1000.0F}, {"vflat1.tif", 881.0F}, {"vbad.tif", 0.0F}}) {
    std::vector<float> image(scene.size.pixels(), level);
    if (level == 0) image[100] = 1;
    io::write_tiff(scan / name, scene.size, PixelType::float32, std::as_writable_bytes(std::span(image)),
                   false);
  }
  const Outcome done =
      run({"--batch", "-o", folder / "a.nrrd", "--report", folder / "a.json"},
          {"projections.values=intensity", "projections.flat=vflat*", "projections.flat_after=vflat1.tif",
           "projections.bad_pixels=vbad.tif", "projections.view_stride=2", "corrections.drift=true"});
  ASSERT_EQ(done.status, 0) << done.err;
  const io::Json found = read_json(folder / "a.json")["corrections"];
  EXPECT_EQ(found["bad_pixels"]["with_dead_pixels"], 1);
  EXPECT_EQ(found["drift"]["least_air_level"], 1);
  EXPECT_EQ(found["drift"]["most_air_level"], 1);
}

TEST_F(Calibrate, WarnsOfTheDirection) {
  EXPECT_THAT(calibrate({"geometry.angle_step_deg=-3"})["warnings"].dump(), HasSubstr("other direction"));
}

TEST_F(Calibrate, SaysWhenItCannotDecideAndThenNothingIsWritten) {
  save(scene.scan_of(Phantom({})));
  const io::Json found = calibrate();
  EXPECT_EQ(found["calibration"]["axis_column_px"]["decided"], false);
  EXPECT_THAT(found["warnings"].dump(), HasSubstr("cannot decide geometry.axis_column_px"));
  for (const Words& command :
       {Words{"calibrate", "-o", folder / "a.toml"}, {"--batch", "-o", folder / "a.nrrd"}}) {
    const Outcome done = run(command, {"geometry.axis_column_px=auto"});
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr("cannot decide"));
  }
  EXPECT_THAT(folder.names(), ElementsAre("scan"));
}

TEST_F(Calibrate, TakesTheScaleFromABeadSpacing) {
  scene.resize({160, 160});
  scene.angles_deg = even_angles(18, 20);
  scene.circle.source_to_axis_mm = 90;
  save(scene.scan_of(Phantom({Solid::ball({9, 0, 8}, 1, 1), Solid::ball({0, 9, 3}, 1, 1),
                              Solid::ball({-9, 0, -2}, 1, 1), Solid::ball({9, 0, -8}, 1, 1)})));
  const io::Json found = calibrate({}, {"--beads", "--spacing", "16", "--between", "1", "4"});
  EXPECT_NEAR(found["geometry"]["source_to_axis_mm"], 90, 0.5);
  EXPECT_NEAR(found["geometry"]["source_to_detector_mm"], 200, 1);
  EXPECT_LT(found["calibration"]["reprojection_rms_px"], 0.1);
  EXPECT_EQ(found["calibration"]["beads_mm"].size(), 4);
  EXPECT_THAT(run({"calibrate", "--beads", "--spacing", "16", "--between", "1", "5"}, {}).err,
              HasSubstr("from 1 to 4"));
}

class Corrected : public OffCentre<OnEachBackend> {
 protected:
  /// Returns the report.
  [[nodiscard]] io::Json batch(const Words& settings, Words options = {}) const {
    options.insert(options.end(), {"--batch", "-o", out, "--force", "--report", folder / "report.json",
                                   "--device", GetParam()});
    const Outcome done = run(options, settings);
    EXPECT_EQ(done.status, 0) << done.err;
    return read_json(folder / "report.json");
  }

  fs::path out = folder / "out.nrrd";
};

TEST_P(Corrected, AllThatIsMeasuredIsReportedAndGivesTheSameBitsAsNumbers) {
  const Words wanted{"geometry.axis_column_px=auto",
                     "geometry.axis_tilt_deg=auto",
                     "corrections.rings=true",
                     "corrections.drift=true",
                     "corrections.outliers=true",
                     "corrections.scatter=true",
                     "corrections.paganin=3e5",
                     "corrections.beam_hardening=auto",
                     "corrections.water_region_mm=[-6,0,-3,1.5]",
                     "corrections.air_region_mm=[0,12.5,0,1]"};
  const io::Json report = batch(wanted, {"--repeat", "2"});
  EXPECT_EQ(report["repeat"]["identical"], true);
  EXPECT_NEAR(report["scan"]["geometry"]["axis_column_px"], 34.3, 0.05);
  EXPECT_EQ(report["calibration"]["axis_tilt_deg"]["value"], report["scan"]["geometry"]["axis_tilt_deg"]);
  for (const char* name :
       {"rings", "drift", "outliers", "scatter", "paganin", "beam_hardening", "hounsfield"})
    EXPECT_TRUE(report["corrections"].contains(name)) << name;
  EXPECT_THAT(read_file(out), HasSubstr("sample units: HU"));
  EXPECT_TRUE(io::open_image_file(out)->layout().hounsfield());

  const io::Json& scanned = report["scan"];
  Words numbers(wanted.begin() + 2, wanted.begin() + 7);
  for (const auto& [section, key] : {std::pair{"geometry", "axis_column_px"},
                                     {"geometry", "axis_tilt_deg"},
                                     {"corrections", "beam_hardening"},
                                     {"corrections", "water_per_mm"},
                                     {"corrections", "air_per_mm"}})
    numbers.push_back(fmt::format("{}.{}={}", section, key, scanned[section][key].dump()));
  EXPECT_EQ(batch(numbers, {"--threads", "1"})["hash"], report["hash"]);
}

TEST_P(Corrected, ShiftsOfSingleViewsAreUndone) {
  const Words geometry{"geometry.axis_column_px=34.3", "geometry.axis_tilt_deg=1.5", "volume.size=[44,44,24]",
                       "volume.center_mm=[0,0,0]"};
  const io::Json steady = batch(geometry);
  const std::vector<float> truth = read_volume(out);
  Words with_file = geometry;
  with_file.emplace_back("geometry.shifts_file=../shifts.csv");
  std::string zeros;
  std::string table = "view;dy;dx\n";
  ScanGeometry shaken = scene.geometry();
  for (int view = 0; view < 120; ++view) {
    const int columns = view * 7 % 5 - 2;
    const int rows = view * 5 % 3 - 1;
    shaken.views[view].shift_image(columns, rows);
    table += fmt::format("{};{};{}\n", view, rows, columns);
    zeros += "0 0\n";
  }
  folder.write("shifts.csv", zeros);
  EXPECT_EQ(batch(with_file)["hash"], steady["hash"]);

  save(simulate_scan(scene.phantom(), shaken, scene.orbit(), std::nullopt));
  folder.write("shifts.csv", table);
  EXPECT_TRUE(batch(with_file)["corrections"].contains("shifts"));
  EXPECT_LT(relative_l2(read_volume(out), truth), 0.02);
  EXPECT_THAT(batch(geometry)["corrections"], IsEmpty());
  EXPECT_GT(relative_l2(read_volume(out), truth), 0.1);
}

TEST_P(Corrected, ASweepStacksTheSlicesThatSingleRunsGive) {
  const Words volume{"geometry.axis_tilt_deg=1.5", "volume.size=[40,40,1]", "volume.center_mm=[0,0,1]",
                     "volume.mask=false"};
  const io::Json report = batch(volume, {"--sweep", "geometry.axis_column_px=32.3:36.3:0.5"});
  EXPECT_EQ(report["sweep"]["sharpest"], 34.3);
  EXPECT_EQ(report["sweep"]["sharpness"].size(), 9);
  const std::vector<float> stack = read_volume(out);
  ASSERT_EQ(stack.size(), 9 * 40 * 40);

  Words single = volume;
  single.emplace_back("geometry.axis_column_px=36.3");
  EXPECT_FALSE(batch(single).contains("sweep"));
  EXPECT_TRUE(std::ranges::equal(read_volume(out), std::span(stack).last(40UL * 40)));

  for (const auto& [text, cause] : {std::pair{"geometry.angles_file=1:2:1", "these can"},
                                    {"axis_column_px=1:2", "FIRST:LAST:STEP"},
                                    {"axis_column_px=30:35:0", "from 2 to"},
                                    {"axis_column_px=30:90:10", "at 90 in the sweep"}}) {
    const Outcome done = run({"--batch", "-o", folder / "no.nrrd", "--sweep", text}, {});
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
  EXPECT_FALSE(fs::exists(folder / "no.nrrd"));
}

RECON_ON_EACH_BACKEND(Corrected);

TEST_F(Calibrate, CorrectionsThatMakeNoSenseAreRefusedByName) {
  for (const auto& [setting, cause] :
       {std::pair{"corrections.rings=yes", "true, false or a number"},
        {"corrections.scatter=2", "below 1"},
        {"corrections.beam_hardening=[0.2]", "constant term"},
        {"corrections.air_per_mm=0", "also need water"},
        {"corrections.water_region_mm=[0,0,0,0]", "radius"},
        {"corrections.water_region_mm=[50,0,0,1]", "outside the field of view"},
        {"corrections.water_region_mm=[0,13,0,0.5]", "cannot be"},
        {"projections.flat_after=v1.tif", "projections.flat"}}) {
    const Outcome done =
        run({"--batch", "-o", folder / "no.nrrd"}, {"geometry.axis_column_px=34.3", setting});
    EXPECT_EQ(done.status, 2) << setting;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace recon::test
