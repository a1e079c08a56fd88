#include <random>

#include "app/gui/render/transfer_editor.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

class AppWithVolume : public App {
 protected:
  void SetUp() override {
    launch();
    open_scan();
    reconstruct();
  }

  /// A blob is what is bright in the 3D view. Its centre is measured right and up from the view's middle.
  struct Blob {
    QPointF center;
    double pixels = 0;
  };
  [[nodiscard]] Blob blob_in_3d() const {
    const QImage shown = screenshot("3D view");
    Blob blob;
    for (int y = 0; y < shown.height() - 36; ++y) {              // The scale bar is below.
      for (int x = shown.width() / 4; x < shown.width(); ++x) {  // The compass is in the first quarter.
        if (qGray(shown.pixel(x, y)) < 60) continue;
        blob.center += QPointF(x - shown.width() / 2.0, shown.height() / 2.0 - y);
        ++blob.pixels;
      }
    }
    blob.center /= blob.pixels;
    return blob;
  }
};

// The phantom's densest insert is at (-0.35, -0.35, 0.35) of its radius, which is voxel (13, 13, 22).

TEST_F(AppWithVolume, TheSlicesAreLinkedAndTheRightWayUp) {
  drag("Slice xy", {13, 13}, {13, 13});
  drag("Slice xz", {13, 22}, {13, 22});
  EXPECT_EQ(workspace().viewer.cursor(), (VoxelIndex{13, 13, 22}));
  EXPECT_THAT(words("Readout"), HasSubstr("voxel 13, 13, 22 at -1.50, -1.50, 1.62 mm: 0.4"));
  for (const auto& [name, up] : {std::pair{"Slice xy", -0.33}, {"Slice xz", 0.33}, {"Slice yz", 0.33}}) {
    EXPECT_GT(grey_at(name, -0.36, up), grey_at(name, -0.36, -up) + 80) << name;
    EXPECT_GT(grey_at(name, -0.36, up), grey_at(name, 0.36, up) + 80) << name;
  }
  press("Up");
  press("PgDown");
  EXPECT_EQ(workspace().viewer.cursor(), (VoxelIndex{13, 12, 23}));
}

TEST_F(AppWithVolume, The3dViewShowsThePhantomTheRightWayUp) {
  const Blob whole = blob_in_3d();
  EXPECT_GT(whole.pixels, 5000);
  EXPECT_LT(whole.center.manhattanLength(), 15);

  choose("Clipping", "Cut at z");
  EXPECT_LT(blob_in_3d().center.y(), whole.center.y() - 5);
  choose("Clipping", "No cut");
  QTest::keyClick(&find("Opacity"), Qt::Key_Home);
  EXPECT_LT(blob_in_3d().pixels, whole.pixels / 10);
  QTest::keyClick(&find("Opacity"), Qt::Key_End);

  // Only the densest insert is left. From the front it is up and to the left.
  choose("3D preset", "Dense parts");
  type("Level", "0.3");
  type("Window", "0.6");
  const Blob insert = blob_in_3d();
  EXPECT_GT(insert.pixels, 20);
  EXPECT_LT(insert.center.x(), -20);
  EXPECT_GT(insert.center.y(), 5);
  click("Top");
  EXPECT_LT(blob_in_3d().center.y(), -20);

  // A clip box that begins to the right of the insert leaves it out.
  click("Clip");
  drag("Slice xy", {0, 19}, {17, 19});
  EXPECT_EQ(workspace().viewer.clip_box()[0], (Range{17, 39}));
  EXPECT_LT(blob_in_3d().pixels, insert.pixels / 10);
  press("Ctrl+Z");

  // Two new points of the transfer function make the body opaque.
  auto& editor = dynamic_cast<gui::TransferEditor&>(reveal("Transfer function"));
  QTest::mousePress(&editor, Qt::LeftButton, {}, editor.position_of({0.25, {}, 0.5}).toPoint());
  QTest::mouseRelease(&editor, Qt::LeftButton);
  QTest::mouseClick(&editor, Qt::LeftButton, {}, editor.position_of({0.15, {}, 0}).toPoint() + QPoint(0, 2));
  EXPECT_EQ(workspace().viewer.look().transfer.points.size(), 5);
  EXPECT_GT(blob_in_3d().pixels, 20 * insert.pixels);
}

TEST_F(AppWithVolume, TheHistogramSetsTheGreyWindow) {
  const int automatic = grey_at("Slice xy", 0.3, -0.3);
  QWidget& plot = reveal("Histogram");
  QTest::mousePress(&plot, Qt::LeftButton, {}, {plot.width() * 5 / 6, 40});
  QTest::mouseMove(&plot, {plot.width() * 4 / 6, 40});
  QTest::mouseRelease(&plot, Qt::LeftButton);
  EXPECT_GT(grey_at("Slice xy", 0.3, -0.3), automatic + 20);
  click("Auto");
  EXPECT_EQ(grey_at("Slice xy", 0.3, -0.3), automatic);

  click("Contrast");
  drag("Slice xy", {19, 10}, {19, 16});
  EXPECT_GT(grey_at("Slice xy", 0.3, -0.3), automatic + 20);
  press("Ctrl+Z");
  choose("Colour map", "Inverted");
  EXPECT_NEAR(grey_at("Slice xy", 0.3, -0.3), 255 - automatic, 3);
}

TEST_F(AppWithVolume, AnyViewCanFillTheWindow) {
  for (const char* name : {"Slice yz", "3D view"}) {
    QWidget& shown = find(name);
    const QSize before = shown.size();
    shown.setFocus();
    QTest::mouseDClick(&shown, Qt::LeftButton);
    wait_for("the view to grow", [&] { return shown.width() > 1300 && shown.height() > 600; });
    press("F");
    wait_for("the view to shrink", [&] { return shown.size() == before; });
  }
}

TEST_F(App, AVolumeLargerThanMemoryShowsFullSlicesFromDisk) {
  ASSERT_EQ(recon({"--batch", scan, "-o", folder / "large.nrrd"}).status, 0);
  environment.volume_memory_bytes = 20000;
  launch();
  drop(folder / "large.nrrd");
  wait_for_rest();
  ASSERT_EQ(workspace().viewer.volume()->reduction(), 3);
  const std::vector<float> voxels = read_volume(folder / "large.nrrd");
  for (const char* name : {"Slice xy", "Slice xz", "Slice yz"}) {
    wait_for("the full slice", [&] { return view(name).picture()->reduction == 1; });
  }
  EXPECT_EQ(view("Slice xy").picture()->at(11, 7), voxels[(16 * 39 + 7) * 39 + 11]);
  EXPECT_EQ(view("Slice xz").picture()->at(11, 7), voxels[(7 * 39 + 19) * 39 + 11]);
  EXPECT_EQ(view("Slice yz").picture()->at(11, 7), voxels[(7 * 39 + 11) * 39 + 19]);
  const QImage render = screenshot("3D view");
  EXPECT_GT(qGray(render.pixel(render.rect().center())), 60);
}

TEST_F(App, ALargeVolumeIsOnViewBeforeItHasBeenRead) {
  ASSERT_EQ(recon({"--batch", scan, "-o", folder / "large.nrrd"}).status, 0);
  environment.volume_memory_bytes = 20000;
  launch();
  std::vector<std::shared_ptr<const app::OpenVolume>> stages;
  const QObject listener;
  const gui::Viewer& viewer = workspace().viewer;
  for (const auto signal : {&gui::Viewer::volume_changed, &gui::Viewer::volume_refined}) {
    QObject::connect(&viewer, signal, &listener, [&] {
      if (viewer.volume()) stages.push_back(viewer.volume());
    });
  }
  drop(folder / "large.nrrd");
  wait_for_rest();
  ASSERT_EQ(stages.size(), 2);

  // The sketch takes one slice for each layer, and the reduced copy all three.
  const std::vector<float> voxels = read_volume(folder / "large.nrrd");
  const auto mean_of = [&](Range slices) {
    double sum = 0;
    for (Index n = 9 * slices.begin; n < 9 * slices.end; ++n)
      sum += voxels[(n / 9 * 39 + 12 + n / 3 % 3) * 39 + 9 + n % 3];
    return sum / static_cast<double>(9 * slices.size());
  };
  constexpr int kCube = (7 * 13 + 4) * 13 + 3;
  EXPECT_NEAR(stages[0]->reduced()[kCube], mean_of({21, 22}), 1e-6);
  EXPECT_NEAR(stages[1]->reduced()[kCube], mean_of({21, 24}), 1e-6);
  EXPECT_EQ(stages[0]->full_slice(kPlanes[0], 5, {}).at(11, 7), voxels[(5 * 39 + 7) * 39 + 11]);
}

TEST_F(App, ACutFaceShowsTheSlicesGreyValues) {
  // The volume is a noisy block in air, with a denser half at low x.
  constexpr int kEdge = 32;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> noise(-0.02F, 0.02F);
  std::vector<float> voxels(std::size_t{kEdge} * kEdge * kEdge);
  for (int n = 0; float& voxel : voxels) {
    const std::array at{n % kEdge, n / kEdge % kEdge, n / kEdge / kEdge};
    const float material = at[0] < kEdge / 2 ? 0.8F : 0.5F;
    voxel = noise(random) + (std::ranges::min(at) >= 4 && std::ranges::max(at) < kEdge - 4 ? material : 0);
    ++n;
  }
  drop(
      folder.write("block.nrrd",
                   "NRRD0004\ntype: float\ndimension: 3\nsizes: 32 32 32\nendian: little\nencoding: raw\n\n" +
                       bytes_of(voxels)));
  wait_for_rest();
  type("Level", "0.5");
  type("Window", "1");
  for (const char* cut : {"Cut at y", "Cut at z"}) {
    choose("Clipping", cut);
    const QImage shown = screenshot("3D view");
    for (const auto& [side, grey] : {std::pair{-1, 205}, {1, 128}}) {
      const QPoint middle = shown.rect().center() + QPoint(side * shown.height() / 9, 0);
      for (int n = 0; n < 49; ++n) {
        const QColor colour = shown.pixelColor(middle + QPoint(n % 7 - 3, n / 7 - 3));
        ASSERT_EQ(colour.red(), colour.blue()) << cut;
        ASSERT_NEAR(colour.red(), grey, 7) << cut;
      }
    }
  }
}

TEST_F(AppWithVolume, TheRulersLabelLeavesItsLineClearAndHasTheScaleBarsUnit) {
  gui::ImageView& slice = view("Slice xy");
  click("Ruler");
  for (const QLineF line : {QLineF(10, 8, 10, 30), QLineF(8, 8, 30, 30), QLineF(8, 30, 30, 26)}) {
    drag("Slice xy", line.p1(), line.p2());
    wait_for_rest();
    const QImage shown = slice.grab().toImage();
    for (int step = 0; step <= 50; ++step) {
      const QPoint at = slice.to_widget(line.pointAt(step / 50.0)).toPoint();
      int yellow = 0;
      for (int n = 0; n < 25; ++n) {
        const QColor colour = shown.pixelColor(at + QPoint(n % 5 - 2, n / 5 - 2));
        yellow = std::max(yellow, colour.red() - colour.blue());
      }
      ASSERT_GT(yellow, 120) << line.x1() << " " << step;
    }
    press("Del");
  }

  EXPECT_STREQ(slice.length_unit().name, "mm");
  slice.setFocus();
  for (int step = 0; step < 10; ++step) press("+");
  EXPECT_STREQ(slice.length_unit().name, "µm");
  EXPECT_EQ(slice.length_unit().format(0.05048), "50.48 µm");
}

}  // namespace
}  // namespace recon::test
