// The app's views of a scan must agree with a run. tests/end_to_end/test_one_engine.py holds the other
// callers to the same.

#include "app/core/previews/live_scan.hpp"

#include <nlohmann/json.hpp>

#include "app/core/jobs/in_memory.hpp"
#include "app/core/previews/previewer.hpp"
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

  static app::PreviewSlice slice(const io::Json& scan, double position = 0.5,
                                 const app::Resources& resources = {}) {
    return app::Previewer().slice(scan, {.position = position}, on_cpu(app::host_context(resources)));
  }

  [[nodiscard]] app::HeldVolume batch() const {
    app::Job job;
    job.settings = source.settings_of(document);
    job.device = "cpu";
    app::JobObserver observer;
    return app::run_job_in_memory(job, {}, observer, {});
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

  const app::PreviewSlice previewed = slice(opened.preview());
  EXPECT_EQ(previewed.picture.values, wanted);
  EXPECT_EQ(previewed.warnings, report.warnings);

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
  EXPECT_EQ(slice(opened.preview()).picture.values,
            std::vector<float>(voxels.get(), voxels.get() + report.grid.voxels()));
}

TEST_F(LiveViews, AnEditedNumberIsPreviewedBeforeItIsAnalysed) {
  set("volume.center_mm", {0, 0, 0});
  const app::LiveScan before = live();
  set("geometry.axis_column_px", 19.7);
  set("corrections.rings", 0.4);
  EXPECT_EQ(slice(before.preview_after(document)).picture.values, slice(live().preview()).picture.values);
  set("geometry.axis_column_px", "auto");
  EXPECT_TRUE(before.preview_after(document).is_null());
}

TEST_F(LiveViews, OnlyASliceOutsideTheFieldOfViewIsAir) {
  set("volume.size", {30, 28, 900});
  EXPECT_THAT(slice(live().preview(), 0).picture.values, ::testing::Each(0));
  EXPECT_THAT(error_of([&] { std::ignore = slice(live().preview(), 0.5, {0, 1000, {}}); }),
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
