#include <nlohmann/json.hpp>

#include "app/core/runs/verdict.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/process.hpp"

namespace recon::test {
namespace {

class Diff : public ::testing::Test {
 protected:
  template <class Value>
  [[nodiscard]] std::string save(
      const char* name, const std::vector<Value>& voxels, std::string_view sizes = "2 2 3",
      std::string_view space =
          "space: LPS\nspace origin: (1,2,3)\nspace directions: (1,0,0) (0,1,0) (0,0,1)") const {
    return folder.write(
        name,
        fmt::format("NRRD0004\ntype: {}\ndimension: 3\nsizes: {}\nendian: little\nencoding: raw\n{}\n\n{}",
                    sizeof(Value) == 4 ? "float" : "double", sizes, space, bytes_of(voxels)));
  }

  Scratch folder;
  std::vector<float> ones = std::vector<float>(12, 1);
  std::string a = save("a.nrrd", ones);
};

TEST_F(Diff, ShowsTheFiguresTheProfileAndTheDifference) {
  EXPECT_EQ(recon({"diff", a, a}).status, 0);
  ones[9] = 1.5;
  const std::string b = save("b.nrrd", ones);
  const Outcome text = recon({"diff", a, b, "-o", folder / "d.nrrd"});
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.out, AllOf(HasSubstr("1 of 12 differ"), HasSubstr("0.5 at [1, 0, 2]"), HasSubstr("###")));
  EXPECT_THAT(read_volume(folder / "d.nrrd"), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 0, -0.5, 0, 0));

  const Outcome within = recon({"diff", a, b, "--tolerance", "0.5", "--json"});
  EXPECT_EQ(within.status, 0);
  const io::Json json = io::Json::parse(within.out);
  EXPECT_EQ(json["identical"], false);
  EXPECT_EQ(json["slices"]["max_abs"], io::Json({0, 0, 0.5}));
  EXPECT_EQ(recon({"diff", a, b, "--tolerance", "0.4"}).status, 1);
}

TEST_F(Diff, SeesWhatAFloatCouldNotHold) {
  std::vector<double> precise(12, 1);
  EXPECT_EQ(recon({"diff", a, save("b.nrrd", precise)}).status, 0);
  precise[0] += 1e-12;
  EXPECT_EQ(recon({"diff", a, save("b.nrrd", precise)}).status, 1);
}

TEST_F(Diff, AnotherGridAlwaysDiffers) {
  const Outcome reshaped = recon({"diff", a, save("b.nrrd", ones, "2 3 2"), "--tolerance", "9", "--json"});
  EXPECT_EQ(reshaped.status, 1);
  EXPECT_TRUE(io::Json::parse(reshaped.out)["max_abs"].is_null());

  const auto in_ras = [&](std::string_view origin) {
    const std::string space =
        fmt::format("space: RAS\nspace origin: {}\nspace directions: (-1,0,0) (0,-1,0) (0,0,1)", origin);
    return recon({"diff", a, save("b.nrrd", ones, "2 2 3", space)});
  };
  EXPECT_EQ(in_ras("(-1,-2,3)").status, 0);
  EXPECT_THAT(in_ras("(-1,-2,4)").out, HasSubstr("origins are 1 mm apart"));
}

TEST_F(Diff, RefusesBadFiles) {
  EXPECT_EQ(recon({"diff", a, folder / "absent.nrrd"}).status, 2);
  EXPECT_THAT(recon({"diff", a, save("short.nrrd", ones, "2 2 4")}).err, HasSubstr("short.nrrd is cut off"));
  EXPECT_THAT(recon({"diff", a, a, "-o", a, "--force"}).err, HasSubstr("one of the inputs"));
}

TEST(Verdict, AKeyThatAnEarlierVersionLackedIsNoChange) {
  const app::Provenance earlier{"a", {}, "1", "0.1.0 on AVX2", R"({"volume": {"mask": true}})"};
  const auto outcome = [&](const char* settings) {
    return app::judge({"b", {}, "2", earlier.build_and_device, settings}, earlier, {}).outcome;
  };
  EXPECT_EQ(outcome(R"({"volume": {"mask": true}, "corrections": {"rings": false}})"), app::Outcome::alarm);
  EXPECT_EQ(outcome(R"({"volume": {"mask": true}, "corrections": {"rings": true}})"), app::Outcome::changed);
}

}  // namespace
}  // namespace recon::test
