// Each correction is held to the volume of a scan without its artefact, and must leave that scan alone.

#include <random>

#include "recon/analytic/fdk.hpp"
#include "recon/calibration/hardening.hpp"
#include "recon/calibration/region.hpp"
#include "recon/volume/difference.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

constexpr float kOpenBeam = 1000;

class Correction : public OnEachDevice {
 protected:
  Correction() {
    scene.phantom_radius_mm = 11;
    scene.rays = 2;
    scene.volume.size = {56, 56, 24};
  }

  /// Returns a scan of the given phantom, or else of the scene's, as intensities in floats.
  [[nodiscard]] Acquisition clean(const std::optional<Phantom>& phantom = {}) const {
    Acquisition scan = scene.scan_of(phantom.value_or(scene.phantom()));
    scan = edited(scan, [](Place, float integral) { return kOpenBeam * std::exp(-integral); });
    scan.values = Values::intensity;
    scan.white_level = kOpenBeam;
    return scan;
  }

  [[nodiscard]] Volume volume(const Acquisition& scan, const Corrections& corrections = {}) const {
    return run(device(), Scan(scan, corrections), scene.setup());
  }

  /// Returns the relative error against the volume of `truth`.
  [[nodiscard]] double error(const Acquisition& scan, const Corrections& corrections,
                             const Acquisition& truth) const {
    return relative_l2(volume(scan, corrections).voxels, volume(truth).voxels);
  }

  /// Returns one image of the detector's size.
  [[nodiscard]] std::shared_ptr<const ProjectionSource> image(
      const std::function<float(Place)>& value) const {
    Acquisition one = scene.scan_of(Phantom({}));
    one.keep_views({0});
    return edited(one, [&](Place at, float) { return value(at); }).projections;
  }

  /// Rings are a few pixels wide, so the sample must be many more.
  void use_finer_pixels() {
    scene.resize({128, 32});
    scene.volume.size = {112, 112, 16};
  }

  Scene scene;
};

Corrections only(std::string_view key, CorrectionValue value) {
  return corrections_with({{key, std::move(value)}});
}
Corrections polynomial(std::vector<double> terms) { return only("beam_hardening", OrAuto{std::move(terms)}); }

Warnings hardening_warnings(const Acquisition& scan) {
  const Context context;
  fit_hardening(Scan(scan), context);
  return context.warnings();
}

/// Returns a value from -1 to 1 for each pixel, which is the same in every view.
float pattern(Place at) {
  static const std::vector<float> values = [] {
    std::mt19937 random;
    std::vector<float> drawn(64UL * 128);
    std::ranges::generate(drawn, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
    return drawn;
  }();
  return values[at.column * 64 + at.row];
}

Acquisition with_flawed_pixels(const Acquisition& scan) {
  return edited(scan, [](Place at, float value) {
    const float flaw = std::abs(pattern(at)) > 0.95F ? 0.06F * pattern(at) : 0;
    return value * (1 + flaw + (at.column == 44 ? 0.04F : 0));
  });
}

TEST_P(Correction, RingsGoFromFlawedPixelsAndColumns) {
  use_finer_pixels();
  const Acquisition truth = clean();
  const Corrections rings = only("rings", 1.0);
  for (const bool logarithms : {false, true}) {
    Acquisition scan = with_flawed_pixels(truth);
    if (logarithms) {
      scan = edited(scan, [](Place, float value) { return -std::log(value / kOpenBeam); });
      scan.values = Values::line_integral;
    }
    EXPECT_LT(error(scan, rings, truth), 0.4 * error(scan, {}, truth));
    const Corrections found = volume(scan, rings).result.corrections;
    EXPECT_GT(std::get<double>(found.figures(*found.in_use().at(0)).at(1).value), 0.005);
  }
  EXPECT_LT(error(truth, rings, truth), 0.01);
  scene.angles_deg = even_angles(70, 3);
  EXPECT_LT(error(clean(), rings, clean()), 0.015);
}

TEST_P(Correction, RingsSpareAThinTubeAndAWireOnTheAxis) {
  use_finer_pixels();
  const auto rod = [](double radius, double attenuation) {
    return Solid{Shape::cylinder, {}, {Vec3{radius, 0, 0}, Vec3{0, radius, 0}, Vec3{0, 0, 30}}, attenuation};
  };
  scene.circle.axis_column_px = 64.2;
  scene.circle.axis_tilt_deg = 1;
  const Acquisition truth = clean(Phantom({rod(12, 0.03), rod(8, 0.1), rod(7.7, 0.03), rod(0.2, 0.3)}));
  const Corrections rings = only("rings", 1.0);
  EXPECT_LT(error(truth, rings, truth), 0.015);
  const Acquisition scan = with_flawed_pixels(truth);
  EXPECT_LT(error(scan, rings, truth), 0.6 * error(scan, {}, truth));
}

float drifted(Place at, float value) {
  return value * (0.95F + 0.0004F * static_cast<float>(at.view) + 0.02F * pattern({0, at.view, 0}));
}

TEST_P(Correction, DriftIsMeasuredFromTheAir) {
  const Acquisition truth = clean();
  const Corrections drift = only("drift", true);
  const Acquisition scan = edited(truth, drifted);
  EXPECT_GT(error(scan, {}, truth), 0.01);
  EXPECT_LT(error(scan, drift, truth), 1e-4);
  EXPECT_NEAR(1 / Scan(scan, drift).corrected({}).calibration().factors.at(77).inverse_exposure,
              drifted({77, 0, 0}, 1), 1e-4);
  EXPECT_LT(error(truth, drift, truth), 1e-5);
}

TEST_P(Correction, DriftIsNotFooledByAPartThatSweepsThroughTheAir) {
  const Solid rib{Shape::cylinder, {16, 0, 0}, {Vec3{2.5, 0, 0}, Vec3{0, 2.5, 0}, Vec3{0, 0, 40}}, 0.05};
  const Acquisition truth = clean(Phantom({Solid::ball({}, 11, 0.05), rib}));
  EXPECT_LT(error(edited(truth, drifted), only("drift", true), truth), 0.002);
}

TEST_P(Correction, DriftDoesNotTakeAFaintSampleForAir) {
  for (const double off_axis : {0.0, 5.0}) {
    const Solid faint{
        Shape::cylinder, {off_axis, 0, 0}, {Vec3{13.5, 0, 0}, Vec3{0, 13.5, 0}, Vec3{0, 0, 40}}, 0.003};
    const Acquisition truth = clean(Phantom({faint}));
    EXPECT_LT(error(truth, only("drift", true), truth), 0.002) << off_axis;
    const Acquisition noisy = edited(truth, [](Place at, float value) {
      return value * (1 + 0.02F * pattern({0, (at.column + 5 * at.view) % 128, (at.row + at.view) % 64}));
    });
    EXPECT_NEAR(volume(noisy, only("drift", true)).result.statistics.quantile(0.5),
                volume(noisy).result.statistics.quantile(0.5), 2e-4)
        << off_axis;
  }
}

TEST_P(Correction, DriftIsLeftOutWithAWarningIfThereIsNoAir) {
  scene.phantom_radius_mm = 26;
  const Volume found = volume(clean(), only("drift", true));
  EXPECT_EQ(found.result.hash, volume(clean()).result.hash);
  EXPECT_THAT(found.warnings, Contains(HasSubstr("drift was left out")));
}

TEST_P(Correction, FlatsFromBeforeAndAfterAreInterpolated) {
  const Acquisition truth = clean();
  const auto gain = [](Place at) {
    return 1 + (0.05F * pattern(at) - 0.1F) * static_cast<float>(at.view) / 119;
  };
  Acquisition scan = edited(truth, [&](Place at, float value) { return value * gain(at); });
  scan.flats = image([](Place) { return kOpenBeam; });
  EXPECT_GT(error(scan, {}, truth), 0.02);
  scan.late_flats = image([&](Place at) { return kOpenBeam * gain({119, at.column, at.row}); });
  for (int view = 0; view < 120; ++view) scan.moments.push_back(view / 119.0);
  EXPECT_LT(error(scan, {}, truth), 1e-4);

  scan.projections = truth.projections;
  scan.late_flats = scan.flats;
  EXPECT_LT(error(scan, {}, truth), 1e-5);
}

TEST_P(Correction, OutliersAreReplacedAndCounted) {
  const Acquisition truth = clean();
  const Corrections outliers = only("outliers", 0.05);
  const Acquisition scan = edited(truth, [](Place at, float value) {
    const bool hit = at.column == 16 + at.view % 32 && at.row == 19 + at.view % 10;
    return hit ? value * (at.view % 2 == 0 ? 6.0F : 0.15F) : value;
  });
  EXPECT_LT(error(scan, outliers, truth), 0.05 * error(scan, {}, truth));
  EXPECT_EQ(volume(scan, outliers).result.count(&ViewTally::outliers), 120);
  EXPECT_EQ(volume(truth, outliers).result.hash, volume(truth).result.hash);

  scene.detector = SimulatedDetector{.photons = 2000};
  EXPECT_LT(volume(scene.scan(), outliers).result.count(&ViewTally::outliers), 120 * 64 * 48 / 1000);
}

TEST_P(Correction, MarkedPixelsAreReplaced) {
  const Acquisition truth = clean();
  const auto bad = [](Place at) { return at.column == 36 || (at.column == 25 && at.row == 20); };
  Acquisition scan = edited(truth, [&](Place at, float value) { return bad(at) ? 0.6F * value : value; });
  const double before = error(scan, {}, truth);
  scan.bad_pixels = image([&](Place at) { return bad(at) ? 255.0F : 0.0F; });
  EXPECT_LT(error(scan, {}, truth), 0.05 * before);
  EXPECT_EQ(volume(scan).result.dead_pixels, 49);

  scan.projections = truth.projections;
  scan.bad_pixels = image([](Place) { return 0.0F; });
  EXPECT_EQ(volume(scan).result.hash, volume(truth).result.hash);
  scan.bad_pixels = image([&](Place at) { return bad(at) ? 0.0F : 1.0F; });
  EXPECT_THAT(error_of([&] { std::ignore = Scan(scan).corrected({}); }), HasSubstr("marks most"));
}

TEST_P(Correction, ScatterIsTakenAway) {
  const Acquisition truth = clean();
  const Acquisition scan =
      edited(truth, [](Place, float value) { return 0.95F * value + 0.05F * kOpenBeam; });
  EXPECT_GT(error(scan, {}, truth), 0.05);
  EXPECT_LT(error(scan, only("scatter", OrAuto{0.05}), truth), 1e-4);
  // With no scatter in it, a scan gains a little contrast at the usual level, and stays finite at any.
  EXPECT_LT(error(truth, only("scatter", OrAuto{0.01}), truth), 0.03);
  const Volume swamped = volume(truth, only("scatter", OrAuto{0.9}));
  EXPECT_EQ(swamped.result.statistics.not_finite, 0);
  EXPECT_THAT(swamped.warnings, ElementsAre(HasSubstr("too high")));
}

TEST_P(Correction, APolynomialUndoesHardening) {
  const Acquisition truth = clean();
  const Acquisition scan = edited(truth, [](Place, float value) {
    return kOpenBeam * std::exp(-(std::sqrt(1 - 1.2F * std::log(value / kOpenBeam)) - 1) / 0.6F);
  });
  EXPECT_GT(error(scan, {}, truth), 0.1);
  EXPECT_LT(error(scan, polynomial({0, 1, 0.3}), truth), 1e-4);
  EXPECT_EQ(volume(truth, polynomial({0, 1, 0})).result.hash, volume(truth).result.hash);
}

TEST_P(Correction, HardeningIsMeasuredInOneMaterial) {
  scene.resize({96, 48});
  const Acquisition truth = clean(Phantom(
      {Solid::ball({1, 0, 0}, 13, 0.07), Solid::ball({5, 3, 0}, 2.5, 0), Solid::ball({-4, -5, 1}, 2, 0)}));
  // The beam has two energies, whose mean attenuation is the true one.
  const Acquisition scan = edited(truth, [](Place, float value) {
    return kOpenBeam / 2 * (std::pow(value / kOpenBeam, 1.5F) + std::pow(value / kOpenBeam, 0.5F));
  });
  const HardeningFit fit = fit_hardening(Scan(scan), {});
  EXPECT_THAT(hardening_warnings(scan), IsEmpty());
  EXPECT_LT(fit.spread_after, 0.3 * fit.spread_before);
  EXPECT_LT(error(scan, polynomial(fit.polynomial), truth), 0.2 * error(scan, {}, truth));
  EXPECT_LT(error(truth, polynomial(fit_hardening(Scan(truth), {}).polynomial), truth), 0.005);

  const Acquisition wide = clean(Phantom({Solid::ball({}, 30, 0.03)}));
  EXPECT_THAT(hardening_warnings(wide), ElementsAre(HasSubstr("wider than the detector")));
  EXPECT_THAT(hardening_warnings(clean(Phantom({}))), ElementsAre(HasSubstr("no part thick enough")));
}

TEST_P(Correction, PaganinRemovesTheFringesOfPropagation) {
  const Acquisition truth = clean();
  const Corrections paganin = only("paganin", 2.5e5);
  // This is delta / beta * wavelength * distance / (4 pi), in pixels of 0.5 mm at the sample. The effective
  // distance is half of 100 mm.
  const auto square = static_cast<float>(2.5e5 * (1.23984e-6 / 25) * 50 / (4 * kPi) / 0.25);
  const Acquisition scan = edited(truth, [&](Place at, float value) {
    const auto near = [&](Index across, Index down) {
      const Index row = std::clamp<Index>(at.row + down, 0, 47);
      return read_floats(*truth.projections, at.view,
                         {row, row + 1})[std::clamp<Index>(at.column + across, 0, 63)];
    };
    return value - square * (near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1) - 4 * value);
  });
  EXPECT_GT(error(scan, {}, truth), 0.05);
  EXPECT_LT(error(scan, paganin, truth), 1e-3);

  // With no fringes to remove it smooths, but keeps the values.
  const Errors found = errors(volume(truth, paganin), scene.phantom());
  EXPECT_LT(found.bias, 0.01);
  EXPECT_LT(found.rms, 0.02);
  EXPECT_THAT(volume(truth, only("paganin", 500.0)).warnings, ElementsAre(HasSubstr("next to nothing")));
}

TEST_P(Correction, HounsfieldUnitsPutWaterAtZeroAndAirAtMinusAThousand) {
  scene.volume.size = {64, 64, 8};
  const Acquisition scan = clean(Phantom({Solid::ball({}, 11, 0.02), Solid::ball({5, 0, 0}, 3, 0.04)}));
  const auto mean_at = [&](Vec3 center) {
    return mean_in_ball(Scan(scan), Fdk(scene.options), scene.setup().grid, center, 1.5, {});
  };
  EXPECT_NEAR(mean_at({-5, 0, 0}).value_or(0), 0.02, 1e-4);
  EXPECT_NEAR(mean_at({0, 13.3, 0}).value_or(1), 0, 1e-4);
  EXPECT_FALSE(mean_at({0, 17, 0}));

  const Volume found = volume(scan, only("water_per_mm", std::optional(0.02)));
  const auto at = [&](Index i, Index j) { return found.voxels[(Index{4} * 64 + j) * 64 + i]; };
  EXPECT_NEAR(at(22, 32), 0, 15);
  EXPECT_NEAR(at(41, 32), 1000, 20);
  EXPECT_EQ(at(0, 0), -1000);
  EXPECT_EQ(found.result.statistics.max, std::ranges::max(found.voxels));
  std::vector<float> back = found.voxels;
  for (float& value : back) value = 0.02F * (1 + value / 1000);
  EXPECT_LT(relative_l2(back, volume(scan).voxels), 1e-6);

  Acquisition empty = scene.scan_of(Phantom({}));
  EXPECT_THROW(volume(empty, only("water_per_mm", std::optional(0.02))).result.require_plausible(),
               ResultError);
}

RECON_ON_EACH_DEVICE(Correction);

}  // namespace
}  // namespace recon::test
