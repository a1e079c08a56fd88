#include <numeric>

#include <random>

#include "recon/volume/difference.hpp"
#include "recon/volume/hash.hpp"
#include "recon/volume/statistics.hpp"
#include "tests/support/expect.hpp"

namespace recon::test {
namespace {

TEST(Hash, ImageStepsGiveTheLibrarysDigestsAtAnyLength) {
  constexpr Index kSlices = 3;
  std::vector<float> voxels(kSlices * 70001);
  std::iota(voxels.begin(), voxels.end(), -0.3F);
  std::vector<Index> lengths(600);
  std::iota(lengths.begin(), lengths.end(), 1);
  lengths.push_back(70001);
  for (const Index length : lengths) {
    const std::vector<Digest> found = slice_digests({}, std::span(voxels).first(kSlices * length), kSlices);
    for (Index n = 0; n < kSlices; ++n)
      ASSERT_EQ(found.at(n), slice_digest(std::span(voxels).subspan(n * length, length))) << length;
  }
}

TEST(Hash, IsThatOfThePythonRecipeInTheManual) {
  const std::array digests{slice_digest(std::array{1.F, 2.F, 3.F}),
                           slice_digest(std::array{-4.F, 0.5F, 0.F})};
  EXPECT_EQ(volume_hash(digests), "338d0f7ab2e9cc1b751665c2fd45f08f");
}

TEST(Statistics, FindExtremesAndQuantilesAtAnyScale) {
  for (const float scale : {1e-4F, 1.F, 300.F}) {
    std::vector<float> values{NAN, -INFINITY};
    for (int n = -200; n <= 800; ++n) values.push_back(scale * static_cast<float>(n) / 100);
    Statistics all;
    Statistics part;
    all.add(std::span(values).first(500));
    part.add(std::span(values).subspan(500));
    all.merge(part);
    EXPECT_EQ(all.not_finite, 2);
    EXPECT_EQ(all.finite(), 1001);
    EXPECT_EQ(all.min, values[2]);
    EXPECT_EQ(all.max, values.back());
    EXPECT_NEAR(all.quantile(0.05) / scale, -1.5, 0.01);
    EXPECT_NEAR(all.quantile(0.5) / scale, 3, 0.02);
  }
}

TEST(Difference, SaysHowManyWhereAndHowMuch) {
  const std::vector<float> a(400, 1);
  std::vector<float> b = a;
  b[4 * 3 + 2] = 1.25;
  b[4 * 70 + 1] = -1;
  const Difference d = compare_slice<float>(a, b, 4, 9, 0.5, Threads(2));
  EXPECT_EQ(d.differing, 2);
  EXPECT_EQ(d.over_tolerance, 1);
  EXPECT_EQ(d.max_abs, 2);
  EXPECT_DOUBLE_EQ(d.rmse(), std::sqrt(4.0625 / 400));
  EXPECT_EQ(d.worst, (VoxelIndex{1, 70, 9}));
  EXPECT_THAT(d.first, ElementsAre(1, 3, 9));
  EXPECT_THAT(d.last, ElementsAre(2, 70, 9));
}

TEST(Difference, ComparesBitsAndNeverPassesANan) {
  const std::vector<float> a{0.F, 5, NAN, INFINITY};
  const std::vector<float> b{-0.F, 7, NAN, INFINITY};
  const Difference d = compare_slice<float>(a, b, 4, 0, 100, Threads(1));
  EXPECT_EQ(d.differing, 3);
  EXPECT_EQ(d.over_tolerance, 1);
  EXPECT_EQ(d.max_abs, 2);
  EXPECT_EQ(d.worst, (VoxelIndex{2, 0, 0}));
}

TEST(Difference, SumsInTheSameOrderWithAnyThreads) {
  std::mt19937 random(1);
  std::vector<float> a(100000);
  for (float& value : a) value = std::lognormal_distribution<float>(0, 5)(random);
  const std::vector<float> b(a.size());
  EXPECT_EQ(compare_slice<float>(a, b, 10, 0, 0, Threads(1)).sum_of_squares,
            compare_slice<float>(a, b, 10, 0, 0, Threads(5)).sum_of_squares);
}

}  // namespace
}  // namespace recon::test
