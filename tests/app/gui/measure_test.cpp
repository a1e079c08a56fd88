#include <QLineEdit>
#include <QSlider>
#include <QSpinBox>
#include <QTreeWidget>

#include "app/gui/widgets/plot.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

/// The volume is a ball of value 1 with a round pore, in 64 x 64 x 40 voxels of 0.1 x 0.1 x 0.15 mm. The
/// ball's centre is that of voxel (32, 32, 20).
class AppMeasuring : public App {
 protected:
  static constexpr double kBallMm = 2.5;
  static constexpr double kPoreMm = 0.615;
  static constexpr Vec3 kPoreCenter{1, 0, 0.6};

  void open_ball(std::optional<Index> memory_bytes = {}) {
    std::vector<float> voxels(std::size_t{64} * 64 * 40);
    for (int n = 0; float& voxel : voxels) {
      const std::array at{n % 64 - 32, n / 64 % 64 - 32, n / 64 / 64 - 20};
      const Vec3 point{0.1 * at[0], 0.1 * at[1], 0.15 * at[2]};
      const double depth_mm = std::min(kBallMm - norm(point), norm(point - kPoreCenter) - kPoreMm);
      voxel = static_cast<float>(std::clamp(0.5 + depth_mm / 0.3, 0.01, 1.0));
      ++n;
    }
    if (!fs::exists(file)) {
      folder.write("ball.nrrd",
                   "NRRD0004\ntype: float\ndimension: 3\nsizes: 64 64 40\nspacings: 0.1 0.1 0.15\nendian: "
                   "little\nencoding: raw\n\n" +
                       bytes_of(voxels));
    }
    environment.volume_memory_bytes = memory_bytes;
    launch();
    drop(file);
    wait_for_rest();
  }

  void SetUp() override {}

  app::MarkingFigures draw(const char* tool, const char* slice, QPointF from, QPointF to) {
    click(tool);
    drag(slice, from, to);
    return selected();
  }

  [[nodiscard]] app::MarkingFigures selected() const {
    wait_for_rest();
    return *workspace().markings.measured(workspace().markings.selected());
  }

  void wait_for_slice(const char* name) const {
    wait_for(name, [&] { return view(name).badge().isEmpty(); });
  }

  fs::path file = folder / "ball.nrrd";
};

double ball_mm3(double radius_mm) { return 4 * kPi / 3 * std::pow(radius_mm, 3); }

TEST_F(AppMeasuring, EachToolFindsThePhantomsSizesThoughOnlyAReducedCopyIsInMemory) {
  open_ball(30000);
  ASSERT_GT(workspace().viewer.volume()->reduction(), 2);
  EXPECT_NEAR(draw("Ruler", "Slice xz", {17, 20 - 2 / 0.15}, {47, 20 + 2 / 0.15}).length_mm.value_or(0),
              2 * kBallMm, 0.05);
  drag("Slice xz", {47, 20 + 2 / 0.15}, {32, 20});
  EXPECT_NEAR(selected().length_mm.value_or(0), kBallMm, 0.05);

  EXPECT_NEAR(draw("Angle", "Slice xy", {10, 10}, {50, 10}).angle_deg.value_or(0), 90, 1e-6);
  drag("Slice xy", {10, 30}, {40, 40});
  EXPECT_NEAR(selected().angle_deg.value_or(0), 45, 1);

  const app::MarkingFigures profile = draw("Profile", "Slice yz", {2, 20}, {62, 20});
  const auto within =
      static_cast<double>(std::ranges::count_if(profile.profile, [](double value) { return value > 0.5; }));
  EXPECT_NEAR(0.1 * within, 2 * kBallMm, 0.11);
  EXPECT_EQ(find<gui::Plot>("Measured profile").series().values, profile.profile);

  const app::MarkingFigures box = draw("Box", "Slice xy", {20, 28}, {29, 35});
  EXPECT_EQ(box.voxels, 80);
  EXPECT_EQ(box.mean, 1);
  EXPECT_EQ(box.deviation, 0);
  type("Depth", "0.75");
  EXPECT_NEAR(selected().volume_mm3.value_or(0), 1 * 0.8 * 0.75, 1e-6);

  const app::MarkingFigures circle = draw("Circle", "Slice yz", {32, 20}, {52, 20});
  EXPECT_NEAR(circle.area_mm2.value_or(0), kPi * 4, 0.3);
  EXPECT_NEAR(circle.volume_mm3.value_or(0), 0.1 * circle.area_mm2.value_or(0), 0.02);

  draw("Sphere", "Slice xy", {32, 32}, {32, 54});
  click("Thresholded");
  type("Material threshold", "0.5");
  const app::MarkingFigures inner = selected();
  EXPECT_NEAR(inner.porosity_percent.value_or(0),
              100 * std::pow(2 * kPoreMm / inner.diameter_mm.value_or(0), 3), 0.06);
  drag("Slice xy", {32, 54}, {32, 60});
  EXPECT_NEAR(selected().material_mm3.value_or(0), ball_mm3(kBallMm) - ball_mm3(kPoreMm), 0.3);
  EXPECT_THAT(words("Figures"), HasSubstr("Material 64."));
}

TEST_F(AppMeasuring, MeasurementsAreNamedKeptExportedAndUndone) {
  open_ball();
  draw("Ruler", "Slice xy", {7, 32}, {57, 32});
  draw("Box", "Slice xy", {20, 20}, {29, 27});
  auto& list = dynamic_cast<QTreeWidget&>(reveal("Measurements"));
  QTest::qWait(50);
  for (int n = 0; const char* name : {"=1+1", "3,5 \"mm\""}) {
    const QPoint place =
        list.viewport()->mapTo(window.get(), list.visualItemRect(list.topLevelItem(n++)).center());
    QTest::mouseDClick(window->windowHandle(), Qt::LeftButton, {}, place);
    auto* editor = list.findChild<QLineEdit*>();
    ASSERT_NE(editor, nullptr) << name;
    editor->selectAll();
    QTest::keyClicks(editor, name);
    ASSERT_EQ(editor->text().toStdString(), name);
    QTest::keyClick(editor, Qt::Key_Return);
    wait_for("the editor to close", [&] { return list.findChild<QLineEdit*>() == nullptr; });
    QTest::qWait(100);
    ASSERT_EQ(workspace().markings.all()[n - 1].name, name);
  }
  click("Delete the measurement");
  EXPECT_EQ(list.topLevelItemCount(), 1);
  press("Ctrl+Z");

  open_ball();
  answer_with_file(folder / "table.csv");
  click("Export the table");
  EXPECT_THAT(read_file(folder / "table.csv"),
              AllOf(HasSubstr("z_mm,length_mm,"),
                    ::testing::ContainsRegex("\n'=1\\+1,Ruler,3\\.[12][^,]*,[^,]*,3,(5|4\\.9)"),
                    HasSubstr("\n\"3,5 \"\"mm\"\"\",Box,2.45,2.35,3,,,,1,0.8,0.15,0.8,80,0.12,")));

  folder.write("ball.nrrd.notes", "{ mine");
  open_ball();
  draw("Ruler", "Slice xy", {7, 32}, {57, 32});
  EXPECT_THAT(words("Error"), HasSubstr("not saved"));
  EXPECT_EQ(read_file(folder / "ball.nrrd.notes"), "{ mine");
}

TEST_F(AppMeasuring, ObliqueSlicesAndSlabsFindThePoreFromMemoryAndFromDisk) {
  std::vector<std::vector<float>> oblique;
  for (const std::optional<Index> memory_bytes : {std::optional<Index>(), std::optional<Index>(30000)}) {
    open_ball(memory_bytes);
    find<QSlider>("Position z").setValue(12);
    wait_for_slice("Slice xy");
    EXPECT_EQ(view("Slice xy").picture()->at(42, 32), 1);
    choose("Slab blend", "minimum");
    type("Slab", "25");
    wait_for_slice("Slice xy");
    EXPECT_EQ(view("Slice xy").picture()->at(42, 32), 0.01F);
    type("Slab", "1");

    // The line runs through the centres of the ball and the pore.
    click("Turn");
    drag("Slice xz", {12, 12}, {52, 28});
    wait_for_slice("Slice xy");
    const VoxelIndex cursor = workspace().viewer.cursor();
    const QPointF middle(static_cast<double>(cursor[0]), static_cast<double>(cursor[1]));
    const std::vector<double> profile = draw("Profile", "Slice xy", middle, middle + QPointF(20, 0)).profile;
    EXPECT_NEAR(
        0.1 * static_cast<double>(std::ranges::count_if(profile, [](double value) { return value < 0.5; })),
        2 * kPoreMm, 0.11);
    EXPECT_LT(view("Slice xy").picture()->at(middle.x() + 10 * norm(kPoreCenter), middle.y()), 0.02);
    oblique.push_back(view("Slice xy").picture()->values);
    click("Delete the measurement");
  }
  EXPECT_EQ(oblique[0], oblique[1]);
}

TEST_F(AppMeasuring, FiguresHaveTheChosenSizeAndTrueBarsButNoCrosshair) {
  open_ball();
  const auto sized = [](QWidget& dialog) {
    dialog.findChild<QSpinBox*>("Figure height")->setValue(1000);
    dialog.findChild<QSpinBox*>("Figure width")->setValue(1300);
  };
  // Counts the pixels of a row that are not dark, in the part to the left of the colour bar.
  const auto lit_in_row = [](const QImage& figure, int row, int least_grey) {
    int count = 0;
    for (int x = 0; x < 1150; ++x) count += static_cast<int>(qGray(figure.pixel(x, row)) > least_grey);
    return count;
  };
  click("Front");
  for (const auto& [name, bar_mm] : {std::pair{"Slice yz", 1.0}, {"3D view", 2.0}}) {
    find(name).setFocus();
    const QImage figure = save_figure(sized);
    ASSERT_EQ(figure.size(), QSize(1300, 1000)) << name;
    const int ball = std::max(lit_in_row(figure, 490, 45), lit_in_row(figure, 500, 45));
    EXPECT_NEAR(bar_mm * ball / lit_in_row(figure, 981, 150), 2 * kBallMm, 0.2) << name;
    EXPECT_GT(qGray(figure.pixel(1232, 320)), qGray(figure.pixel(1232, 680)) + 60) << name;
  }

  view("Slice xy").setFocus();
  const auto is_coloured = [](const QImage& image) {
    const std::span pixels(reinterpret_cast<const QRgb*>(image.constBits()),
                           image.sizeInBytes() / sizeof(QRgb));
    return std::ranges::any_of(pixels, [](QRgb pixel) { return std::abs(qRed(pixel) - qGreen(pixel)) > 30; });
  };
  EXPECT_FALSE(is_coloured(save_figure(sized)));
  const auto middle_row = [&] { return screenshot("Slice xy").copy(0, 40, 2000, 20); };
  EXPECT_TRUE(is_coloured(middle_row()));
  click("Show the crosshair");
  EXPECT_FALSE(is_coloured(middle_row().copy(5, 0, view("Slice xy").width() - 10, 20)));

  reveal("Histogram").setFocus();
  EXPECT_GT(lit_in_row(save_figure(sized), 500, 60), 10);
}

TEST(ColourBar, ItsEndsCanBeToldApartAndHaveNoNeedlessExponent) {
  EXPECT_EQ(gui::end_label(0.22817, {-0.01, 0.22817}), "0.228");
  EXPECT_EQ(gui::end_label(-1000, {-1000, 3071.2}), "-1000");
  EXPECT_EQ(gui::end_label(3071.2, {-1000, 3071.2}), "3071");
  EXPECT_EQ(gui::end_label(0.10042, {0.1001, 0.10042}), "0.10042");
  EXPECT_EQ(gui::end_label(-0.0, {-0.0, 1}), "0");
}

}  // namespace
}  // namespace recon::test
