// The app's views of a scan must agree with a run. tests/end_to_end/test_one_engine.py holds the other
// callers to the same.

#include "app/core/viewing/live_scan.hpp"

#include <nlohmann/json.hpp>

#include "app/core/jobs/in_memory.hpp"
#include "io/scan/settings_json.hpp"
#include "recon/cpu/cpu_device.hpp"
#include "recon/volume/difference.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

class LiveViews : public ::testing::Test {
 protected:
  LiveViews() {
    fs::copy_file(scan / "dark.tif", scan / "view_0007.tif", fs::copy_options::overwrite_existing);
    set("corrections.rings", true);
    set("volume.size", {30, 28, 1});
  }

  void set(std::string_view key, io::Json value) { io::override_setting(document, key, std::move(value)); }
  [[nodiscard]] app::LiveScan live() const { return {source, document, nullptr, app::host_context()}; }

  [[nodiscard]] app::HeldVolume batch() const {
    app::Job job;
    job.settings = source.settings_of(document);
    job.device = "cpu";
    app::JobObserver observer;
    return app::run_job_in_memory(job, observer, {});
  }

  Scratch folder;
  fs::path scan = folder.small_scan();
  io::ScanSource source = io::ScanSource::locate(scan);
  io::Json document = source.read();
};

TEST_F(LiveViews, APreviewAndASweepGiveTheVoxelsAndTheWarningsOfARun) {
  set("projections.inspect", false);
  const auto [report, voxels] = batch();
  const std::vector<float> wanted(voxels.get(), voxels.get() + report.grid.voxels());
  ASSERT_THAT(report.warnings, Contains(HasSubstr("view_0007.tif")));
  const app::LiveScan opened = live();

  const Context previewing = app::host_context();
  EXPECT_EQ(opened.slice(kPlanes[0], 0, false, previewing).values, wanted);
  EXPECT_EQ(previewing.warnings(), report.warnings);

  const Context sweeping = on_cpu(app::host_context());
  const double axis = opened.scan().settings.geometry.axis_column_px.value_or(OrAuto<double>{}).value;
  std::vector<std::vector<float>> slices;
  app::run_sweep({"axis_column_px", axis - 1, 1, 3}, opened.resolved(), 0, sweeping,
                 [&](app::SweptSlice slice) { slices.push_back(std::move(slice.voxels)); });
  EXPECT_EQ(slices.at(1), wanted);
  EXPECT_EQ(sweeping.warnings(), report.warnings);
}

TEST_F(LiveViews, APreviewIsInspectedAndMendedAsARunIs) {
  set("projections.flat", {});
  const auto [report, voxels] = batch();
  ASSERT_EQ(report.findings.size(), 2);
  const app::LiveScan opened = live();
  EXPECT_EQ(opened.resolved().findings, report.findings);
  EXPECT_EQ(opened.slice(kPlanes[0], 0, false, app::host_context()).values,
            std::vector<float>(voxels.get(), voxels.get() + report.grid.voxels()));
}

TEST_F(LiveViews, OnlyASliceOutsideTheFieldOfViewIsAir) {
  set("volume.size", {30, 28, 900});
  EXPECT_THAT(live().slice(kPlanes[0], 0, false, app::host_context()).values, ::testing::Each(0));
  EXPECT_THAT(
      error_of([&] { std::ignore = live().slice(kPlanes[0], 450, false, app::host_context({0, 1000, {}})); }),
      HasSubstr("memory limit"));
  set("geometry.axis_column_px", -20);
  set("projections.inspect", false);
  EXPECT_FALSE(live().can_preview());
  EXPECT_THAT(live().problem(), HasSubstr("runs off the detector"));
}

TEST_F(LiveViews, CorrectedProjectionsAreWhatARunReconstructs) {
  const Context context = app::host_context();
  const std::vector<float> plain = live().projection(3, true, context).values;
  set("corrections.paganin", 1e6);
  const app::LiveScan retrieved = live();
  const app::Picture picture = retrieved.projection(3, true, context);
  EXPECT_GT(relative_l2(picture.values, plain), 0.01);
  const app::Picture sinogram = retrieved.sinogram(9, true, context);
  const Index columns = picture.size.columns;
  EXPECT_TRUE(std::ranges::equal(std::span(sinogram.values).subspan(3 * columns, columns),
                                 std::span(picture.values).subspan(9 * columns, columns)));
}

}  // namespace
}  // namespace recon::test
