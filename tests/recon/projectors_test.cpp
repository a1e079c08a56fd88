
#include <numeric>
#include <random>

#include "recon/projectors/forward_projection.hpp"
#include "recon/projectors/launch_sizes.hpp"
#include "recon/volume/difference.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scene.hpp"

namespace recon::test {
namespace {

/// Returns six scenes: upright, tilted, helical, steep, with one row, and with many that reach past the
/// volume.
std::vector<Scene> projector_scenes() {
  std::vector<Scene> scenes(6);
  for (Scene& scene : scenes) scene.angles_deg = even_angles(21, 17, 4);
  scenes[1].circle.axis_tilt_deg = 7;
  scenes[1].circle.detector_slant_deg = 5;
  scenes[2].circle.feed_per_turn_mm = 20;
  scenes[3].circle.axis_lean_deg = 50;
  scenes[4].size.rows = 1;
  scenes[4].circle.central_row_px = 0;
  scenes[5].size.rows = 120;
  scenes[5].circle.pixel_mm[1] = 0.6;
  scenes[5].circle.central_row_px = 50;
  return scenes;
}

VolumeGrid projector_grid(const Scene& scene) {
  if (scene.size.rows == 1) return {{53, 50, 1}, {0.5, 0.55, 0.5}, {0.3, -0.2, 0}};
  return {{53, 50, 45}, {0.5, 0.55, 0.45}, {0.3, -0.2, 0.4}};
}

class Projectors : public OnEachDevice {
 protected:
  struct Pair {
    std::vector<float> forward;
    std::vector<float> back;
    /// This is the difference between the two ways to get one dot product, over the geometric mean of their
    /// bounds.
    double mismatch = 0;
  };

  /// `pieces` are the planes of a slab and the views of a batch, or zeros for one of each. Thick slabs go to
  /// two workers.
  static Pair apply_on(const Device& device, const Scene& scene, float least,
                       std::array<Index, 2> pieces = {},
                       Index launch_updates = ProjectorCut{}.launch_updates) {
    const ProjectorGeometry projection(scene.geometry(), projector_grid(scene));
    Context context;
    context.workers.assign(pieces[0] > 16 ? 2 : 1, worker_on(device));
    ProjectorShape shape = shape_projector(projection, {2, 0, 1}, 0, context);
    if (pieces[0] > 0) shape.projected = Home::host;
    for (ProjectorCut& cut : shape.cuts) {
      if (pieces[0] > 0) cut = {pieces[0], pieces[1]};
      cut.launch_updates = launch_updates;
    }
    const auto projector = std::make_unique<Projector>(projection, shape, context);
    std::mt19937 random;
    const auto noise = [&](const PaddedLayout& layout) {
      std::vector<float> values(layout.floats());
      for (Index line = 0; line < Index{layout.lines} * layout.planes; ++line)
        std::generate_n(&values[layout.start(line % layout.lines, line / layout.lines)], layout.length,
                        [&] { return std::uniform_real_distribution<float>(least, 1)(random); });
      return values;
    };
    const auto copy_of = [&](const std::vector<float>& values) {
      float* copy = projector->allocate(std::ssize(values), Use::projected);
      projector->upload(copy, values);
      return copy;
    };
    const std::vector<float> voxels = noise(projection.volume);
    const std::vector<float> pixels = noise(projection.views);
    Pair pair{pixels, voxels};
    // The buffers for the results hold noise too, which must be overwritten.
    float* projected = copy_of(pixels);
    float* spread = copy_of(voxels);
    projector->forward(copy_of(voxels), {0, projection.views.planes}, projected);
    projector->back(copy_of(pixels), {0, projection.views.planes}, spread);
    projector->download(projected, pair.forward);
    projector->download(spread, pair.back);
    const auto product = [](const std::vector<float>& a, const std::vector<float>& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    const double bound = std::pow(product(pair.forward, pair.forward) * product(pixels, pixels) *
                                      product(pair.back, pair.back) * product(voxels, voxels),
                                  0.25);
    pair.mismatch = std::abs(product(pair.forward, pixels) - product(pair.back, voxels)) / bound;
    return pair;
  }
};

TEST_P(Projectors, AreAdjoint) {
  std::string figures;
  for (const Scene& scene : projector_scenes()) {
    const double positive = apply_on(device(), scene, 0).mismatch;
    const double with_signs = apply_on(device(), scene, -1).mismatch;
    figures += fmt::format("{:.1e} {:.1e}; ", positive, with_signs);
    // The rays of a single row do not spread along z, as the back-projector's weight supposes.
    EXPECT_LT(positive, scene.size.rows == 1 ? 2e-2 : 1e-3);
    EXPECT_LT(with_signs, 1e-2);
  }
  RecordProperty("mismatch", figures);
}

TEST_P(Projectors, GiveTheSameBitsInAnyPieces) {
  for (const Scene& scene : projector_scenes()) {
    const Pair whole = apply_on(device(), scene, -1);
    for (const std::array<Index, 2> pieces : {std::array<Index, 2>{16, 1}, {32, 8}}) {
      const Pair cut = apply_on(device(), scene, -1, pieces);
      EXPECT_TRUE(cut.forward == whole.forward);
      EXPECT_TRUE(cut.back == whole.back);
    }
    for (const Index launch_updates : {1, 1000, 8000}) {
      const Pair cut = apply_on(device(), scene, -1, {}, launch_updates);
      EXPECT_TRUE(cut.forward == whole.forward);
      EXPECT_TRUE(cut.back == whole.back);
    }
  }
}

TEST(LaunchSizes, StayWithinWhatASmallCardCanDo) {
  const PaddedLayout volume{6, 6, 1000};
  const PaddedLayout views{1, 1, 512};
  std::vector<float> voxels(volume.floats());
  std::vector<float> pixels(views.floats());
  const ProjectorJob job{volume, views, {0, 1000}, {0, 512}, voxels.data(), pixels.data()};
  for (const Index most : {3000, 100'000, 5'000'000}) {
    for (const auto& launches : {forward_launches(job, most), back_launches(job, most)}) {
      Index done = 0;
      for (const ProjectorJob& launch : launches) {
        EXPECT_LE(launch.planes.size() * launch.batch.size() * volume.plane_floats(), most);
        done += launch.planes.size() * launch.batch.size();
      }
      EXPECT_EQ(done, 1000 * 512);
    }
  }
}

TEST_P(Projectors, ForwardGivesTheLineIntegralsOfASmoothBlob) {
  constexpr Vec3 kMiddle{2, -1.5, 0};
  constexpr double kWidth = 2;
  for (const Scene& scene : projector_scenes()) {
    const Geometry geometry = scene.geometry();
    const VolumeGrid grid = projector_grid(scene);
    const auto blob = [&](Vec3 offset) { return std::exp(-dot(offset, offset) / (2 * kWidth * kWidth)); };
    ForwardProjection projection(geometry, grid, worker_on(device()), {});
    std::ignore = projection.project(
        [&](Index k, std::span<float> voxels) {
          for (Index n = 0; n < std::ssize(voxels); ++n)
            voxels[n] =
                static_cast<float>(blob(grid.position(n % grid.size[0], n / grid.size[0], k) - kMiddle));
        },
        [](double /*share*/) {});
    std::vector<float> found(geometry.size.pixels());
    std::vector<float> truth = found;
    for (const Index view : {3, 8, 13}) {
      projection.read(view, found);
      const View& at = geometry.views[view];
      for (Index n = 0; n < std::ssize(truth); ++n) {
        const Index row = n / geometry.size.columns;
        const Vec3 ray = unit(
            geometry.pixel(at, static_cast<double>(n % geometry.size.columns), static_cast<double>(row)) -
            at.source);
        truth[n] =
            static_cast<float>(std::sqrt(2 * kPi) * kWidth * blob(flattened(kMiddle - at.source, ray)));
      }
      EXPECT_LT(relative_l2(found, truth), 0.01);
    }
  }
}

TEST_P(Projectors, AgreeWithEachInstructionSetOfTheCpu) {
  for (const Scene& scene : projector_scenes()) {
    const Pair own = apply_on(device(), scene, 0);
    for (const SimdLevel level : simd_levels()) {
      const Pair other = apply_on(*make_cpu_device(level), scene, 0);
      EXPECT_TRUE(own.forward == other.forward) << device_name(level);
      EXPECT_TRUE(own.back == other.back) << device_name(level);
    }
  }
}

RECON_ON_EACH_DEVICE(Projectors);

}  // namespace
}  // namespace recon::test
