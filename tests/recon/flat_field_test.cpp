#include "recon/projections/flat_field.hpp"

#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

struct FlatField : PixelCalibration {
  Warnings warnings;
};

FlatField flat_field_of(const Acquisition& scan) {
  const Context context;
  MeasurementCache cache;
  return {calibrate_flat_field(scan, cache, context), context.warnings()};
}

Acquisition counted_scan() {
  Scene scene;
  scene.angles_deg = even_angles(10, 36);
  scene.detector = SimulatedDetector{};
  return scene.scan();
}

/// Returns a scan with air at 1000, noise of 30, and a sample over most of the detector.
Acquisition scan_without_references() {
  Acquisition scan = counted_scan();
  scan.flats = scan.darks = nullptr;
  EditableSource& images = make_editable(scan.projections);
  for (Index view = 0; view < 10; ++view) {
    for (Index n = 0; std::uint16_t& pixel : bytes_as<std::uint16_t>(images.view_bytes(view))) {
      pixel = static_cast<std::uint16_t>((n % 64 < 12 ? 1000 : 400) + n * n * 7919 % 61 - 30);
      ++n;
    }
  }
  return scan;
}

TEST(FlatField, MeasuresTheWhiteLevelFromTheAirAndSaysSo) {
  const FlatField found = flat_field_of(scan_without_references());
  EXPECT_NEAR(found.white_level.value_or(0), 1000, 5);
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("measured from the air")));
}

TEST(FlatField, WarnsOfAWhiteLevelThatIsFarFromTheAir) {
  Acquisition scan = scan_without_references();
  scan.white_level = 1050;
  EXPECT_THAT(flat_field_of(scan).warnings, IsEmpty());
  scan.white_level = 255;
  EXPECT_THAT(flat_field_of(scan).warnings, ElementsAre(HasSubstr("3.9")));
}

TEST(FlatField, TakesTheDarkOffTheWhiteLevel) {
  Acquisition scan = scan_without_references();
  scan.darks = counted_scan().darks;
  scan.white_level = 1000;
  const FlatField found = flat_field_of(scan);
  EXPECT_NEAR(1 / found.maps.inverse_gain->at(5), 900, 1);
  EXPECT_THAT(*found.maps.inverse_gain, ::testing::Each(found.maps.inverse_gain->at(5)));
}

TEST(FlatField, HotPixelsDoNotRaiseTheWhiteLevel) {
  Acquisition scan = scan_without_references();
  EditableSource& images = make_editable(scan.projections);
  for (Index view = 0; view < 10; ++view) {
    for (Index n = 0; n < 40; ++n) images.at<std::uint16_t>(view, n * 7 % 64, n) = 65535;
  }
  EXPECT_NEAR(flat_field_of(scan).white_level.value_or(0), 1000, 5);
}

TEST(FlatField, APixelThatIsStuckBrightIsDeadButAKeenOneIsNot) {
  Acquisition scan = counted_scan();
  EditableSource& flat = make_editable(scan.flats);
  EditableSource& images = make_editable(scan.projections);
  flat.at<std::uint16_t>(0, 9, 9) = flat.at<std::uint16_t>(0, 30, 20) = 65535;
  for (Index view = 0; view < 10; ++view) images.at<std::uint16_t>(view, 30, 20) = 65535;
  const FlatField found = flat_field_of(scan);
  EXPECT_EQ(found.dead_pixels, 1);
  EXPECT_EQ(found.maps.inverse_gain->at(20 * 64 + 30), 0);
}

TEST(FlatField, RefusesAFlatThatIsNoBrighterThanTheDark) {
  Acquisition scan = counted_scan();
  EXPECT_THAT(flat_field_of(scan).warnings, IsEmpty());
  std::swap(scan.flats, scan.darks);
  EXPECT_THAT(error_of([&] { flat_field_of(scan); }), HasSubstr("swapped"));
}

TEST(FlatField, DoubtsLineIntegralsThatLookLikeCounts) {
  ViewTally tally;
  tally.count({30000, Flaw::none});
  EXPECT_THAT(describe_flaws(*counted_scan().projections, std::array{tally}),
              ElementsAre(HasSubstr("projections.values")));
}

TEST(PixelFormula, FillsAFlawFromItsNearestSoundNeighbours) {
  const std::vector<float> pixels{9, 9, 8, 9, 1, NAN, NAN, 4, 9, 9, 2, 9};
  const DetectorResponse detector{.columns = 4, .rows = 3};
  const CorrectedPixel found = correct_pixel(detector, RawRows<float>{pixels.data(), 0, {}}, 2, 1);
  EXPECT_EQ(found.flaw, Flaw::not_finite);
  EXPECT_FLOAT_EQ(found.value, (0.5F * 1 + 4 + 8 + 2) / 3.5F);
}

TEST(PixelFormula, BoundsAStarvedRegion) {
  const std::vector<std::uint16_t> pixels(9, 0);
  const DetectorResponse detector{
      .columns = 3, .rows = 3, .intensities = true, .inverse_white = 1e-3F, .least_signal = 0.5F};
  const CorrectedPixel found = correct_pixel(detector, RawRows<std::uint16_t>{pixels.data(), 0, {}}, 1, 1);
  EXPECT_EQ(found.flaw, Flaw::zero);
  EXPECT_FLOAT_EQ(found.value, std::log(2000.0F));
}

TEST(Phantom, ALaterSolidReplacesAnEarlierOne) {
  const std::array<Vec3, 3> half{Vec3{4, 0, 0}, Vec3{0, 5, 0}, Vec3{0, 0, 6}};
  const Phantom phantom(
      {{Shape::box, {}, half, 1}, {Shape::cylinder, {0, 5, 0}, half, 3}, Solid::ball({0, -3, 0}, 1, 0)});
  float integral = 0;
  phantom.project_row(circular_geometry({100, 200, {1, 1}, 0, 0, 0}, {1, 1}, std::array{0.0}), 0, 0, 1,
                      {&integral, 1});
  EXPECT_FLOAT_EQ(integral, 3 * 1 + 10 * 3);
  EXPECT_EQ(phantom.attenuation_at({3.9, 0.5, 0}), 1);
  EXPECT_EQ(phantom.attenuation_at({0, 0.5, 5.9}), 3);
}

}  // namespace
}  // namespace recon::test
