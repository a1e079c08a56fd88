#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QSpinBox>
#include <cstring>
#include <map>

#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

class Export : public App {
 protected:
  void SetUp() override {
    App::SetUp();
    open_scan();
    reconstruct();
  }

  /// `fields` are the names and the new texts of the dialog's choices and numbers.
  void export_as(
      const fs::path& file, const std::vector<std::pair<QString, QString>>& fields,
      const std::function<void()>& add_steps = [] {}) {
    on_dialog([fields](QWidget& dialog) {
      for (const auto& [name, text] : fields) {
        auto* field = dialog.findChild<QWidget*>(name);
        if (auto* box = qobject_cast<QComboBox*>(field)) {
          box->setCurrentText(text);
          continue;
        }
        QTest::keySequence(field, QKeySequence::SelectAll);
        QTest::keyClicks(field, text);
        QTest::keyClick(field, Qt::Key_Tab);
      }
    });
    answer_with_button("Export");
    answer_with_file(file);
    add_steps();
    press("Ctrl+E");
    wait_for_rest();
  }
};

using StlCorner = std::array<float, 3>;

std::vector<std::array<StlCorner, 3>> read_stl(const fs::path& file) {
  const std::string bytes = read_file(file);
  std::uint32_t count = 0;
  std::memcpy(&count, &bytes.at(80), sizeof(count));
  EXPECT_EQ(bytes.size(), 84 + std::size_t{50} * count);
  std::vector<std::array<StlCorner, 3>> triangles(count);
  for (std::size_t n = 0; n < count; ++n)
    std::memcpy(&triangles[n], &bytes.at(84 + 50 * n + 12), sizeof(triangles[n]));
  return triangles;
}

TEST_F(Export, GivesTheFilesOfTheCommandLine) {
  for (const auto& [format, name] :
       {std::pair{"NIfTI", "v.nii"}, {"TIFF stack (BigTIFF)", "v.tif"}, {"MetaImage", "v.mha"}}) {
    export_as(folder / name,
              {{"Format", format}, {"Voxel type", "16-bit"}, {"Window from", "-0.1"}, {"Window to", "0.4"}});
    fs::create_directory(folder / "batch");
    const Outcome batch = recon({"--batch", scan, "-o", folder / "batch" / name, "--device", "cpu", "--set",
                                 "output.type=uint16", "--set", "output.window=[-0.1, 0.4]"});
    ASSERT_EQ(batch.status, 0) << batch.err;
    EXPECT_TRUE(read_file(folder / name) == read_file(folder / "batch" / name)) << name;
  }
}

TEST_F(Export, ASeriesGetsAFolder) {
  export_as(folder / "slices", {{"Format", "DICOM CT series"}, {"Last z", "4"}});
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder / "slices")), 5);
  EXPECT_TRUE(fs::exists(folder / "slices/slices_0004.dcm"));
}

TEST_F(Export, TheDialogsTakeAZarrFolderForAFile) {
  const std::vector<std::pair<QString, QString>> zarr{{"Format", "OME-Zarr"}};
  export_as(folder / "v.zarr", zarr);
  export_as(folder / "v.zarr", {zarr[0], {"Last z", "4"}},
            [&] { expect_question("v.zarr", QMessageBox::Yes); });
  answer_with_file(folder / "v.zarr");
  press("Ctrl+Shift+O");
  wait_for_rest();
  EXPECT_EQ(workspace().viewer.volume()->file().path(), folder / "v.zarr");
  EXPECT_EQ(workspace().viewer.volume()->grid().size[2], 5);
}

TEST_F(Export, NeverReplacesTheProjections) {
  const std::string before = read_file(scan / "view_0000.tif");
  fs::create_directory_symlink(scan, folder / "view");
  on_dialog([](QWidget& dialog) { dialog.findChild<QComboBox*>("Format")->setCurrentText("TIFF series"); });
  answer_with_button("Export");
  answer_with_file(folder / "view.tif");
  answer_with_button("Yes");
  press("Ctrl+E");
  wait_for_rest();
  EXPECT_TRUE(read_file(scan / "view_0000.tif") == before);
}

TEST_F(Export, TheSurfaceIsClosedFacesOutAndEnclosesTheVoxelsAboveTheThreshold) {
  const app::OpenVolume& volume = *workspace().viewer.volume();
  const VolumeGrid& grid = volume.grid();
  const float threshold = std::ranges::max(volume.reduced()) / 4;
  constexpr Index kFirstX = 14;  // This cuts through the sample.
  export_as(folder / "part", {{"Format", "STL surface"},
                              {"Threshold", QString::number(threshold)},
                              {"First x", QString::number(kFirstX)}});

  std::map<std::pair<StlCorner, StlCorner>, int> edges;
  double enclosed = 0;
  Vec3 moment;
  for (const auto& corners : read_stl(folder / "part.stl")) {
    const auto at = [&](int n) { return Vec3{corners[n][0], corners[n][1], corners[n][2]}; };
    for (int n = 0; n < 3; ++n) {
      ++edges[{corners[n], corners[(n + 1) % 3]}];
      --edges[{corners[(n + 1) % 3], corners[n]}];
    }
    const double cone = dot(at(0), cross(at(1), at(2))) / 6;
    enclosed += cone;
    moment = moment + cone / 4 * (at(0) + at(1) + at(2));
  }
  EXPECT_TRUE(std::ranges::all_of(edges, [](const auto& edge) { return edge.second == 0; }));

  double voxels = 0;
  Vec3 sum;
  for (Index n = 0; n < std::ssize(volume.reduced()); ++n) {
    const Index i = n % grid.size[0];
    if (i < kFirstX || volume.reduced()[n] <= threshold) continue;
    ++voxels;
    sum = sum + grid.position(i, n / grid.size[0] % grid.size[1], n / grid.size[0] / grid.size[1]);
  }
  EXPECT_NEAR(enclosed / (voxels * std::pow(grid.voxel_mm[0], 3)), 1, 0.04);
  EXPECT_LT(norm(1 / enclosed * moment - 1 / voxels * sum), 0.3 * grid.voxel_mm[0]);
}

TEST_F(Export, RemembersItsFormForAllScansAndItsNumbersForThisOne) {
  const auto expect_fields = [&](const char* window_to, int last_z) {
    on_dialog([=](QWidget& dialog) {
      EXPECT_EQ(dialog.findChild<QComboBox*>("Format")->currentText(), "MetaImage");
      EXPECT_EQ(dialog.findChild<QComboBox*>("Voxel type")->currentText(), "8-bit");
      EXPECT_EQ(dialog.findChild<QAbstractSpinBox*>("Window to")->text(), window_to);
      EXPECT_EQ(dialog.findChild<QSpinBox*>("Last z")->value(), last_z);
    });
    answer_with_button("Export");
    on_dialog([&](QWidget& dialog) {
      EXPECT_EQ(dynamic_cast<QFileDialog&>(dialog).directory().path().toStdString(), folder / "out");
      dialog.close();
    });
    press("Ctrl+E");
  };
  fs::create_directory(folder / "out");
  export_as(folder / "out/v.mha", {{"Format", "MetaImage"},
                                   {"Voxel type", "8-bit"},
                                   {"Window from", "-1"},
                                   {"Window to", "2"},
                                   {"Last z", "9"}});
  reconstruct();
  expect_fields("2", 9);
  drop(folder / "out/v.mha");
  wait_for_rest();
  expect_fields("", 9);
  launch();
  open_scan();
  reconstruct();
  expect_fields("", 31);
}

TEST_F(Export, AsksAboutEveryFileThatItReplaces) {
  for (const auto& [format, name, beside] : {std::tuple{"MetaImage with a detached header", "v.mhd", "v.raw"},
                                             {"STL surface", "s.stl", "s.stl"}}) {
    for (const char* file : {name, beside}) folder.write(file, "mine");
    for (const auto answer : {QMessageBox::No, QMessageBox::Yes}) {
      export_as(folder / name, {{"Format", format}}, [&] { expect_question(beside, answer); });
      for (const char* file : {name, beside})
        EXPECT_EQ(read_file(folder / file) == "mine", answer == QMessageBox::No) << file;
    }
  }
}

}  // namespace
}  // namespace recon::test
