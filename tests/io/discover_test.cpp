#include "io/scan/discover.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

/// Each name is a format for the numbers from 0.
std::string discovered(std::initializer_list<std::pair<const char*, int>> series) {
  const Scratch folder;
  for (const auto& [name, count] : series) {
    for (int n = 0; n < count; ++n)
      folder.write(fmt::format(fmt::runtime(name), n), std::string(count == 1 ? std::strlen(name) : 1, ' '));
  }
  io::ScanSettings settings;
  settings.projections = io::discover_images(folder.path());
  return io::given_keys(settings)["projections"].dump();
}

TEST(Discover, FindsTheSeriesTheFlatsAndTheDarks) {
  EXPECT_EQ(discovered({{"scan_{:06}.tif", 12}, {"io{:06}.tif", 2}, {"di{:06}.tif", 1}, {"result.nrrd", 1}}),
            R"({"files":"scan_*.tif","flat":"io*.tif","dark":"di000000.tif"})");
  EXPECT_EQ(discovered({{"images/{}.png", 11}, {"Flats/{}.png", 2}, {"rec/slice{}.png", 30}}),
            R"({"files":"images/*.png","flat":"Flats/*.png"})");
  EXPECT_EQ(discovered({{"s2_{}.tif", 11}, {"s2_dark_{}.tif", 2}}),
            R"({"files":"s2_[0-9]*.tif","dark":"s2_dark_*.tif"})");
  EXPECT_EQ(discovered({{"all the views.tif", 1}, {"flat_field.tif", 1}}),
            R"({"files":"all the views.tif","flat":"flat_field.tif"})");
}

TEST(Discover, DoesNotPickOneOfTwoScans) {
  EXPECT_THAT(error_of([] { discovered({{"A/{}.tif", 18}, {"B/{}.tif", 20}}); }), HasSubstr("B and A"));
}

TEST(Discover, ASamplesOwnNameMakesNoFlatOrDark) {
  EXPECT_EQ(discovered({{"dark_oak_{}.tif", 120}, {"dark_oak_flat_{}.tif", 2}, {"dark_oak_photo.tif", 1}}),
            R"({"files":"dark_oak_[0-9]*.tif","flat":"dark_oak_flat_*.tif"})");
  EXPECT_THAT(error_of([] { discovered({{"notes.txt", 1}}); }), HasSubstr("no images"));
}

}  // namespace
}  // namespace recon::test
