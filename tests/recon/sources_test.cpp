#include <atomic>

#include "io/system/scratch_file.hpp"
#include "recon/cpu/cpu_device.hpp"
#include "recon/projections/decoded_source.hpp"
#include "recon/projections/row_cache.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

TEST(RowCache, ReadsEachRowOnceWithinItsLimit) {
  std::shared_ptr<const ProjectionSource> slow = Scene{}.scan().projections;
  const std::vector<float> expected = read_floats(*slow, 7, {20, 24});
  std::atomic<int> reads = 0;
  make_editable(slow).before_read = [&](Index) { ++reads; };

  const auto cache = RowCache::of_recent_rows(slow, kFloatBytes * 120 * 64 * 10);
  const ProjectionSource& ten_rows = *cache;
  EXPECT_EQ(read_floats(ten_rows, 7, {20, 24}), expected);
  std::ignore = read_floats(ten_rows, 7, {18, 26});
  EXPECT_EQ(reads, 1);
  std::ignore = read_floats(ten_rows, 7, {0, 11});
  EXPECT_EQ(read_floats(ten_rows, 7, {20, 24}), expected);
  EXPECT_EQ(reads, 2);
}

TEST(DecodedSource, DecodesEachViewOnce) {
  const Scratch scratch;
  std::shared_ptr<const ProjectionSource> slow = Scene{}.scan().projections;
  const std::vector<float> upper = read_floats(*slow, 7, {20, 24});
  const std::vector<float> lower = read_floats(*slow, 7, {40, 41});
  std::atomic<int> reads = 0;
  make_editable(slow).before_read = [&](Index) { ++reads; };

  for (const auto& file :
       {std::shared_ptr<float>(),
        io::map_scratch_file(scratch / "volume.nrrd", DecodedSource::file_floats(slow->info()))}) {
    const DecodedSource decoded(slow, true, file, {});
    EXPECT_EQ(read_floats(decoded, 7, {20, 24}), upper);
    std::ignore = read_floats(decoded, 8, {0, 1});
    EXPECT_EQ(read_floats(decoded, 7, {40, 41}), lower);
    EXPECT_EQ(reads.exchange(0), 2);
  }
}

TEST(Acquisition, BinnedAndThinnedGivesTheSameObjectInTheSamePlace) {
  Scene scene;
  scene.resize({131, 62});
  scene.angles_deg = even_angles(200, 1.8);
  scene.detector = SimulatedDetector{.noisy = false};
  scene.volume.voxel_mm = {0.5, 0.5, 0.5};
  Acquisition scan = scene.scan();
  const Vec3 first_block = scan.geometry.pixel(scan.geometry.views[2], 0.5, 1);
  scan.bin({2, 3});
  std::vector<Index> every_second(100);
  for (Index n = 0; n < 100; ++n) every_second[n] = 2 * n;
  scan.keep_views(every_second);

  EXPECT_EQ(scan.projections->info().size, (ImageSize{65, 20}));
  EXPECT_TRUE(near(scan.geometry.pixel(scan.geometry.views[1], 0, 0), first_block));
  const Errors found =
      errors(run(*make_cpu_device(), scan, set_up_fdk(scan.geometry, scan.orbit, scene.volume, {})),
             scene.phantom());
  EXPECT_LT(found.bias, 0.005);
  EXPECT_LT(found.rms, 0.03);
}

}  // namespace
}  // namespace recon::test
