#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "io/volumes/pending_volume.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

struct Format {
  const char* name;
  io::OutputSettings output;
};

class FormatWriter : public ::testing::TestWithParam<Format> {
 protected:
  FormatWriter() {
    std::minstd_rand random(5);  // NOLINT(bugprone-random-generator-seed)
    for (float& voxel : voxels_) voxel = static_cast<float>(random() % 1000) / 7;
    values_.add(voxels_);
  }

  [[nodiscard]] std::span<const float> part(Range slices) const {
    return std::span(voxels_).subspan(slices.begin * grid_.slice_voxels(),
                                      slices.size() * grid_.slice_voxels());
  }

  static std::map<std::string, std::string> files_in(const Scratch& folder) {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "")) {
      if (entry.is_directory()) continue;
      std::ifstream file(entry.path(), std::ios::binary);
      files[entry.path().lexically_relative(folder / "")] = {std::istreambuf_iterator(file), {}};
    }
    return files;
  }

  auto written_when_finished() {
    const Scratch folder;
    {
      io::PendingVolume volume(folder / GetParam().name, GetParam().output, false);
      const auto read = [&](Index k, std::span<float> out) {
        std::ranges::copy(part({k, k + 1}), out.begin());
      };
      volume.write({grid_, fields_, read, {}}, {}, [](double /*share*/) {});
      volume.publish();
    }
    return files_in(folder);
  }

  auto written_as_made(std::initializer_list<Range> slabs, int threads, Index spare_bytes) {
    const Scratch folder;
    {
      io::PendingVolume volume(folder / GetParam().name, GetParam().output, false);
      Context context;
      context.threads = threads;
      const auto writer = volume.open({grid_, {{"recon_hash", hex_text({})}}, {}, {}}, context);
      EXPECT_LE(writer->use_spare(spare_bytes), spare_bytes);
      for (const Range slab : slabs) writer->write(slab, part(slab));
      writer->finish(fields_, values_, [](double /*share*/) {});
      volume.publish();
    }
    return files_in(folder);
  }

 private:
  VolumeGrid grid_{{37, 20, 30}, {1, 1, 1}, {}};
  io::Json fields_{{"recon_hash", "0123456789abcdef0123456789abcdef"}};
  std::vector<float> voxels_ = std::vector<float>(grid_.voxels());
  Statistics values_;
};

TEST_P(FormatWriter, GivesTheSameFilesForAnyOrderMemoryAndThreads) {
  const auto expected = written_when_finished();
  ASSERT_FALSE(expected.empty());
  for (const Index spare_bytes : {Index{0}, Index{10'000}, 100 * kMiB}) {
    for (const int threads : {1, 5}) {
      EXPECT_TRUE(written_as_made({{0, 1}, {1, 30}}, threads, spare_bytes) == expected);
      EXPECT_TRUE(written_as_made({{20, 29}, {3, 11}, {0, 3}, {29, 30}, {11, 20}}, threads, spare_bytes) ==
                  expected);
    }
  }
}

TEST_P(FormatWriter, RefusesToFinishWithoutEverySlice) {
  EXPECT_THROW(written_as_made({{0, 10}, {11, 30}}, 3, 100 * kMiB), Error);
}

constexpr io::OutputSettings kWindowed{io::VoxelType::uint8, {{0, 100}}};
INSTANTIATE_TEST_SUITE_P(
    , FormatWriter,
    ::testing::Values(Format{"v.nrrd", {.type = io::VoxelType::uint16}}, Format{"v.nrrd", {.compress = true}},
                      Format{"v.nhdr", {.compress = true}}, Format{"v.tif", {}},
                      Format{"v.tif", {.compress = true}}, Format{"v_%02d.tif", kWindowed},
                      Format{"v.nii.gz", {}}, Format{"v.mha", kWindowed}, Format{"v.dcm", {}},
                      Format{"v.vgi", {}}, Format{"v.zarr", {}}, Format{"v.zarr", kWindowed}),
    [](const auto& each) { return std::to_string(each.index); });

}  // namespace
}  // namespace recon::test
