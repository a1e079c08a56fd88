#include <numeric>
#include <random>

#include "recon/projectors/forward_projection.hpp"
#include "recon/projectors/matched/matched_projector.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

struct MatchedCase {
  std::string name;
  Geometry geometry;
  VolumeGrid grid{{23, 20, 17}, {1, 1.1, 0.9}, {0.3, -0.2, 0.4}};
  double tolerance =
      1e-5;  ///< This is the distance from ForwardProjection, which interpolates no flat detector.
};

std::vector<MatchedCase> matched_cases() {
  constexpr double kInterpolated = 0.01;
  std::vector<MatchedCase> cases;
  const auto add = [&](const char* name, const auto& change) -> MatchedCase& {
    Scene scene;
    scene.resize({32, 24});
    scene.angles_deg = even_angles(9, 41, 4);
    change(scene, scene.circle);
    cases.push_back({name, scene.geometry()});
    return cases.back();
  };
  const auto plain = [](Scene&, CircularScan&) {};
  add("two batches", [](Scene& scene, CircularScan&) { scene.angles_deg = even_angles(70, 5, 1); });
  add("helix", [](Scene&, CircularScan& circle) { circle.feed_per_turn_mm = 40; });
  add("slanted", [](Scene&, CircularScan& circle) { circle.detector_slant_deg = 9; });
  add("parallel", [](Scene& scene, CircularScan& circle) {
    circle.pixel_mm = {0.9, 0.9};
    circle.move_source_far_away(scene.size, 10);
  });
  add("lying", plain).geometry.reorient({.transpose = true, .flip_rows = true});
  add("source within", [](Scene&, CircularScan& circle) {
    circle.source_to_axis_mm = 8;
    circle.source_to_detector_mm = 60;
  }).tolerance = 1e-3;
  add("one row", [](Scene& scene, CircularScan& circle) {
    scene.size.rows = 1;
    circle.central_row_px = 0;
  }).grid = {{23, 20, 1}, {1, 1, 1}, {}};
  add("many rows", [](Scene& scene, CircularScan& circle) {
    scene.size.rows = 250;
    circle.pixel_mm[1] = 0.2;
    circle.central_row_px = 120;
  }).grid = {{15, 16, 125}, {0.6, 0.6, 0.16}, {}};
  cases.back().geometry.rescale_pixels({8, 250}, 4, 1);
  add("thin slices", plain).grid = {{12, 11, 60}, {2, 2, 0.2}, {}};
  cases.back().tolerance = 3 * kInterpolated;
  add("fine voxels", plain).grid = {{40, 37, 45}, {0.3, 0.3, 0.3}, {}};
  add("tilted", [](Scene&, CircularScan& circle) { circle.axis_tilt_deg = 7; }).tolerance = kInterpolated;
  add("laminography", [](Scene&, CircularScan& circle) { circle.axis_lean_deg = 55; }).tolerance =
      kInterpolated;
  add("curved", [](Scene&, CircularScan& circle) {
    circle = {30, 60, {2, 2}, 14, 11.5, 2};
    circle.shape = DetectorShape::curved;
  }).tolerance = kInterpolated;
  MatchedCase& free = add("free", plain);
  free.tolerance = kInterpolated;
  for (double angle = 0; View& view : free.geometry.views) {
    angle += 0.4;
    for (Vec3* part : {&view.source, &view.center, &view.column_step, &view.row_step})
      *part = rotated(*part, unit({1, 0.3, 0.2}), angle);
  }
  return cases;
}

std::vector<float> applied_on(const Device& device, const MatchedPlan& plan, bool adjoint,
                              const std::vector<float>& given, int threads = 2) {
  const std::array shapes{plan.volume_shape(), plan.projections_shape()};
  std::vector<float> result(MatchedPlan::floats_in(shapes[adjoint ? 0 : 1]), NAN);
  device.open_matched(plan, threads)
      ->apply({adjoint,
               {given.data(), MatchedPlan::packed_strides(shapes[adjoint ? 1 : 0])},
               result.data(),
               {},
               {}});
  return result;
}

std::vector<float> signed_noise(MatchedPlan::Shape shape) {
  std::mt19937 random(shape[0]);
  std::vector<float> values(MatchedPlan::floats_in(shape));
  std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  return values;
}

double dot_of(const std::vector<float>& a, const std::vector<float>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus{}, std::multiplies<double>{});
}

class Matched : public OnEachDevice {};

TEST_P(Matched, TheAdjointIsTheTranspose) {
  for (const auto& [name, geometry, grid, tolerance] : matched_cases()) {
    const MatchedPlan plan(geometry, grid);
    const std::vector<float> volume = signed_noise(plan.volume_shape());
    const std::vector<float> views = signed_noise(plan.projections_shape());
    const std::vector<float> forward = applied_on(device(), plan, false, volume);
    const std::vector<float> back = applied_on(device(), plan, true, views);
    // The terms have either sign, so the dot product is usually as large as this.
    const double usual =
        std::sqrt(dot_of(forward, forward) * dot_of(views, views) / static_cast<double>(views.size()));
    EXPECT_GT(usual, 1) << name;
    EXPECT_NEAR(dot_of(forward, views), dot_of(volume, back), 1e-6 * usual) << name;
  }
}

TEST_P(Matched, ForwardGivesTheLineIntegrals) {
  for (const auto& [name, geometry, grid, tolerance] : matched_cases()) {
    std::vector<float> blob(grid.voxels());
    for (Index n = 0; n < grid.voxels(); ++n) {
      const Vec3 at =
          grid.position(n % grid.size[0], n / grid.size[0] % grid.size[1], n / grid.slice_voxels());
      const Vec3 off = at - Vec3{2, -1, 0.5};
      blob[n] = static_cast<float>(std::exp(-dot(off, off) / 24));
    }
    std::vector<float> misfit = applied_on(device(), MatchedPlan(geometry, grid), false, blob);
    const double squares = dot_of(misfit, misfit);
    ForwardProjection other(geometry, grid, worker_on(device()), {});
    std::ignore = other.project(
        [&](Index k, std::span<float> slice) {
          std::copy_n(&blob[k * slice.size()], slice.size(), slice.begin());
        },
        [](double) {});
    std::vector<float> pixels(geometry.size.pixels());
    for (Index view = 0; view < geometry.view_count(); ++view) {
      other.read(view, pixels);
      for (std::size_t n = 0; n < pixels.size(); ++n) misfit[view * pixels.size() + n] -= pixels[n];
    }
    EXPECT_LT(std::sqrt(dot_of(misfit, misfit) / squares), tolerance) << name;
  }
}

TEST_P(Matched, EveryDeviceGivesTheSameBits) {
  for (const auto& [name, geometry, grid, tolerance] : matched_cases()) {
    const MatchedPlan plan(geometry, grid);
    for (const bool adjoint : {false, true}) {
      const std::vector<float> given = signed_noise(adjoint ? plan.projections_shape() : plan.volume_shape());
      const Digest own = slice_digest(applied_on(device(), plan, adjoint, given));
      for (const SimdLevel level : simd_levels()) {
        EXPECT_EQ(slice_digest(applied_on(*make_cpu_device(level), plan, adjoint, given, 1)), own)
            << name << ", " << adjoint << ", " << device_name(level);
      }
    }
  }
}

RECON_ON_EACH_DEVICE(Matched);

}  // namespace
}  // namespace recon::test
