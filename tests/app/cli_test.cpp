#include <csignal>
#include <nlohmann/json.hpp>

#include "io/images/image_file.hpp"
#include "io/text/text_file.hpp"
#include "recon/volume/hash.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/process.hpp"

namespace recon::test {
namespace {

class Batch : public OnEachBackend {
 protected:
  [[nodiscard]] std::vector<std::string> command(const std::vector<std::string>& options) const {
    std::vector<std::string> words{recon_program(), "--batch", scan, "-o", out, "--device", GetParam()};
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }
  [[nodiscard]] Outcome batch(const std::vector<std::string>& options = {}) const {
    return Process(command(options)).wait();
  }

  Scratch folder;
  fs::path scan = folder.small_scan();
  fs::path out = folder / "out.nrrd";
};

TEST_P(Batch, WritesVolumeReportAndPreview) {
  const Outcome done = batch({"--report", folder / "report.json", "--preview", folder / "preview.png"});
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, AllOf(HasSubstr("full turn"), HasSubstr(backend().description())));

  const std::vector<float> voxels = read_volume(out);
  std::vector<Digest> digests(32);
  for (std::size_t k = 0; k < 32; ++k)
    digests[k] = slice_digest(std::span(voxels).subspan(k * 39 * 39, 39UL * 39));
  const io::Json report = read_json(folder / "report.json");
  EXPECT_EQ(report["hash"], volume_hash(digests));
  EXPECT_THAT(done.out, HasSubstr(volume_hash(digests)));
  EXPECT_EQ(report["scan"]["volume"]["size"], io::Json({39, 39, 32}));
  EXPECT_EQ(report["device_kind"], backend().kind());
  EXPECT_GE(report["seconds"]["total"], report["seconds"]["startup"]);

  // The phantom's dark insert is at -x, +y, so at the upper left of the first panel.
  const ImageSize size = io::open_image_file(folder / "preview.png")->layout().size;
  const std::vector<float> picture = read_volume(folder / "preview.png");
  const auto grey = [&](double x, double y) {
    const auto half = static_cast<double>(size.rows) / 2;
    return picture[std::lround(half * (1 - y)) * size.columns + std::lround(half * (1 + x))];
  };
  EXPECT_GT(size.columns, 3 * size.rows);
  EXPECT_LT(grey(-0.18, 0.46) + 30, grey(-0.18, -0.46));
  EXPECT_LT(grey(-0.18, 0.46) + 30, grey(0.18, 0.46));
}

TEST_P(Batch, CanBeQuietOrSpeakJson) {
  const Outcome quiet = batch({"--quiet"});
  EXPECT_EQ(quiet.status, 0);
  EXPECT_EQ(quiet.out + quiet.err, "");

  const Outcome done = batch({"--force", "--progress", "json", "--set", "projections.flat=[]"});
  std::vector<std::string> events;
  for (const std::string_view line : io::split(done.err, '\n')) {
    if (!line.empty()) events.push_back(io::Json::parse(line)["event"]);
  }
  events.erase(std::ranges::unique(events).begin(), events.end());
  EXPECT_THAT(events, ElementsAre("start", "warning", "progress", "done"));
  EXPECT_THAT(batch({"--force", "--progress", "bar"}).err,
              HasSubstr("\r[##############################] 100%"));
}

TEST_P(Batch, TheSettingsInTheVolumeMakeItAgain) {
  ASSERT_EQ(batch({"--set", "reconstruction.filter=cosine", "--set", "geometry.axis_tilt_deg=0.3"}).status,
            0);
  const std::string file = read_file(out);
  const std::size_t start = file.find("recon_settings:=") + 16;
  const io::Json settings = io::Json::parse(file.substr(start, file.find('\n', start) - start));
  std::vector<std::string> options{"--force"};
  for (const auto& [section, keys] : settings.items()) {
    for (const auto& [key, value] : keys.items())
      options.insert(options.end(), {"--set", fmt::format("{}.{}={}", section, key, value.dump())});
  }
  ASSERT_EQ(batch(options).status, 0);
  EXPECT_TRUE(read_file(out) == file);
}

TEST_P(Batch, ASignalLeavesNothingBehindAndKeepsTheEarlierFile) {
  folder.write("out.nrrd", "earlier result");
  for (const int signal : {SIGINT, SIGTERM}) {
    Process process(command({"--force", "--repeat", "1000", "--progress", "json", "--report",
                             folder / "report.json", "--set", "volume.voxel_mm=0.05"}));
    ASSERT_TRUE(process.wait_for_error_text("\"progress\""));
    process.signal(signal);
    const Outcome ended = process.wait();
    EXPECT_EQ(ended.status, 128 + signal);
    EXPECT_THAT(ended.err, HasSubstr("cancelled"));
    EXPECT_THAT(folder.names(), ElementsAre("out.nrrd", "scan"));
    EXPECT_EQ(read_file(out), "earlier result");
  }
}

TEST_P(Batch, AFailedWriteIsStatus3) {
  std::vector<std::string> limited = command({});
  limited.insert(limited.begin(), {"sh", "-c", "ulimit -f 100; exec \"$@\"", "sh"});
  const Outcome failed = Process(limited).wait();
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.err, HasSubstr("cannot write " + out.string()));
  EXPECT_THAT(folder.names(), ElementsAre("scan"));
}

TEST_P(Batch, BadInputIsStatus2) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--memory-limit", "1.5KiB"}, "least that works"},
      {{"--memory-limit", "lots"}, "--memory-limit"},
      {{"--threads", "0"}, "--threads"},
      {{"--preview", folder / "p.jpg"}, ".png"},
      {{"--report", scan / "../out.nrrd"}, "name of its own"},
      {{"--force", "--report", scan / "scan.toml"}, "one of the inputs"},
      {{"--set", "geometry.axis_column_px=auto", "--memory-limit", "100KiB"}, "to be measured is"},
  };
  for (const auto& [options, words] : cases) {
    const Outcome refused = batch(options);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(words));
  }
  EXPECT_THAT(folder.names(), ElementsAre("scan"));
}

RECON_ON_EACH_BACKEND(Batch);

TEST(Cli, ExplainsItself) {
  EXPECT_THAT(recon({"--help"}).out,
              AllOf(HasSubstr("Examples"), HasSubstr("--repeat"), HasSubstr("simulate")));
  EXPECT_THAT(recon({"--version"}).out, ::testing::MatchesRegex("recon [0-9.]+\n"));
  EXPECT_THAT(recon({"devices"}).out, ::testing::StartsWith("cpu "));
  EXPECT_THAT(recon({"scan.toml", "-o", "out.nrrd"}).err, HasSubstr("--batch"));
  EXPECT_EQ(recon({"--batch"}).status, 2);
}

TEST(Cli, LinksNeitherQtNorVtkNorTheDriver) {
  const Outcome libraries = Process({"ldd", recon_program()}).wait();
  EXPECT_THAT(libraries.out, HasSubstr("libtiff"));
  EXPECT_THAT(libraries.out, Not(::testing::ContainsRegex("libQt|libvtk|libcuda\\.|not found")));
}

TEST(Cli, InfoShowsTheDefaultsAndThePlanOrWhyThereIsNone) {
  const Scratch folder;
  const fs::path scan = folder.small_scan();
  EXPECT_THAT(recon({"info", scan}).out, AllOf(HasSubstr("36 views of 40 x 32 pixels"), HasSubstr("Memory")));
  const io::Json json = io::Json::parse(recon({"info", scan, "--json", "--device", "cpu"}).out);
  EXPECT_NEAR(json["volume"]["voxel_mm"][2], 0.25, 1e-12);
  EXPECT_GT(json["plan"]["host_bytes"], 39 * 39 * 32 * 4);

  const Outcome unusable = recon({"info", scan, "--json", "--set", "geometry.angle_step_deg=0.17"});
  EXPECT_EQ(unusable.status, 0);
  EXPECT_THAT(io::Json::parse(unusable.out)["warnings"][0].get<std::string>(), HasSubstr("radians"));
}

TEST(Cli, SimulateMakesTheDemo) {
  const Scratch folder;
  const fs::path demo = source_folder() / "data/demo";
  ASSERT_EQ(recon({"simulate", "-o", folder / "demo", "--compress"}).status, 0);
  EXPECT_EQ(read_file(folder / "demo/scan.toml"), read_file(demo / "scan.toml"));
  EXPECT_EQ(recon({"diff", folder / "demo/view_0123.tif", demo / "view_0123.tif", "--tolerance", "1"}).status,
            0);
  EXPECT_THAT(recon({"simulate", "-o", folder / "demo"}).err, HasSubstr("not an empty folder"));

  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(demo)) bytes += file.file_size();
  EXPECT_LE(bytes, 3'000'000);
}

}  // namespace
}  // namespace recon::test
