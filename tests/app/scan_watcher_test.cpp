#include "app/core/runs/scan_watcher.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "app/core/tools/simulate.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr double kNever = 1e9;

class Watching : public ::testing::Test {
 protected:
  Watching() {
    fs::create_directories(folder / "in");
    app::Simulation simulation;
    simulation.size = {32, 8};
    simulation.views = 12;
    simulation.rays = 1;
    app::write_simulation(simulation, folder / "whole", {}, [](double) {});
  }

  /// Copies the scan but for its last view.
  [[nodiscard]] fs::path begin_scan(const std::string& name) const {
    const fs::path place = folder / "in" / name;
    fs::create_directories(place);
    fs::copy(folder / "whole", place);
    fs::remove(place / kLastView);
    return place / "scan.toml";
  }
  void end_scan(const fs::path& scan) const { fs::copy(folder / "whole" / kLastView, scan.parent_path()); }
  [[nodiscard]] app::ScanWatcher watcher(app::ScanWatcher::Patience patience) const {
    return {folder / "in", folder / "in/out", patience};
  }

  static constexpr const char* kLastView = "view_0011.tif";
  Scratch folder;
};

TEST_F(Watching, AScanIsTakenOnceItsSettingsShowThatItIsWhole) {
  for (const std::vector<std::string>& overrides : {std::vector<std::string>{}, {"projections.count=12"}}) {
    fs::remove_all(folder / "in/monday");
    app::ScanWatcher watch = watcher({0, kNever, kNever});
    EXPECT_THAT(watch.look(overrides), IsEmpty());
    const fs::path scan = begin_scan("monday/a");
    EXPECT_THAT(watch.look(overrides), IsEmpty());
    end_scan(scan);
    std::vector<fs::path> found;
    for (int look = 0; look < 50 && found.empty(); ++look) found = watch.look(overrides);
    EXPECT_THAT(found, ElementsAre(scan));
    EXPECT_THAT(watch.look(overrides), IsEmpty());
  }
}

TEST_F(Watching, AnArcFitsAnyNumberOfViewsAndSoProvesNothing) {
  end_scan(begin_scan("a"));
  const std::vector<std::string> arc{"geometry.angle_step_deg=", "geometry.arc_deg=360"};
  EXPECT_THAT(watcher({0, 0, kNever}).look(arc), IsEmpty());
  EXPECT_THAT(watcher({kNever, kNever, 0}).look(arc), ElementsAre(folder / "in/a/scan.toml"));
}

TEST_F(Watching, AScanWhoseFilesCameSlowlyMustRestLonger) {
  app::ScanWatcher watch = watcher({0, kNever, kNever});
  const fs::path scan = begin_scan("a");
  EXPECT_THAT(watch.look({}), IsEmpty());
  std::this_thread::sleep_for(std::chrono::seconds(1));
  EXPECT_THAT(watch.look({}), IsEmpty());
  end_scan(scan);
  EXPECT_THAT(watch.look({}), IsEmpty());
}

TEST_F(Watching, ABrokenScanIsListedOnceAndTakenAgainWhenItIsMended) {
  const std::vector<std::string> counted{"projections.count=12"};
  app::ScanWatcher watch = watcher({0, 0, kNever});
  const fs::path scan = begin_scan("a");
  EXPECT_THAT(watch.look(counted), ElementsAre(scan));
  EXPECT_THAT(watch.look(counted), IsEmpty());
  end_scan(scan);
  EXPECT_THAT(watch.look(counted), ElementsAre(scan));
}

TEST_F(Watching, AScanIsTakenAgainIfItsAnglesComeLate) {
  const fs::path place = begin_scan("a").parent_path();
  end_scan(place / "scan.toml");
  fs::remove(place / "scan.toml");
  folder.write(
      "in/a/a.xtekct",
      "[XTekCT]\nName=view\nSrcToObject=16\nSrcToDetector=32\nDetectorPixelsX=32\nDetectorPixelsY=8\n"
      "DetectorPixelSizeX=0.5\nDetectorPixelSizeY=0.5\nProjections=12\nAngularStep=30\n");
  app::ScanWatcher watch = watcher({0, kNever, kNever});
  EXPECT_THAT(watch.look({}), ElementsAre(place / "a.xtekct"));
  std::string angles = "Proj Angle(deg)\n";
  for (int view = 0; view < 12; ++view) angles += fmt::format("{}: {}\n", view + 1, 30 * view + view % 2);
  folder.write("in/a/a.ang", angles);
  EXPECT_THAT(watch.look({}), ElementsAre(place / "a.xtekct"));
}

TEST_F(Watching, OutputsAreNeverTakenForScans) {
  end_scan(begin_scan("out/slices"));
  EXPECT_THAT(watcher({0, 0, 0}).look({}), IsEmpty());
  EXPECT_THROW(app::ScanWatcher(folder / "in", folder / "in/", {}), InputError);
  EXPECT_THROW(app::ScanWatcher(folder / "absent", folder / "out", {}), InputError);
}

}  // namespace
}  // namespace recon::test
