// These tests save scans under the names that people and scanners give their files.

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "io/scan/open_scan.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

using Names = std::vector<std::string>;

template <class Naming>
Names names_of(int count, const Naming& naming) {
  Names names(count);
  for (int n = 0; n < count; ++n) names[n] = naming(n);
  return names;
}

/// Formats the numbers from 0 up.
Names numbered(std::string_view format, int count) {
  return names_of(count, [&](int n) { return fmt::format(fmt::runtime(format), n); });
}

/// Formats each view's angle, and its number.
Names angled_names(std::string_view format, const std::vector<double>& angles) {
  return names_of(static_cast<int>(angles.size()),
                  [&](int n) { return fmt::format(fmt::runtime(format), angles[n], n); });
}

/// Formats each image's view, its frame, and its own number.
Names framed_names(std::string_view format, int views, int frames) {
  return names_of(views * frames,
                  [&](int n) { return fmt::format(fmt::runtime(format), n / frames, n % frames, n); });
}

std::vector<double> steps_of(double first, double step, int count, bool wrapped = false) {
  std::vector<double> angles(count);
  for (int n = 0; n < count; ++n)
    angles[n] = wrapped ? std::fmod(first + n * step + 720, 360) : first + n * step;
  return angles;
}

std::string listed_angles(const std::vector<double>& angles) {
  return fmt::format("geometry.angles_deg=[{}]", fmt::join(angles, ","));
}

Names operator+(Names names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

/// This is a folder of raw images of four pixels.
class Saved {
 public:
  explicit Saved(const Names& names, std::size_t pages = 1) {
    const fs::path image = folder_.write("image", std::string(4 * pages, 'x'));
    for (const std::string& name : names) fs::create_hard_link(image, folder_ / (name + ".tif"));
    folder_.write("scan.toml",
                  "[projections]\nfiles = '*.tif'\nraw_type = 'uint8'\nimage_size_px = [2, 2]\n"
                  "[geometry]\nsource_to_axis_mm = 100\nsource_to_detector_mm = 200\npixel_mm = 1\n");
  }

  /// It also checks that the scan's own settings open to the same views.
  [[nodiscard]] io::OpenScan open(const Names& overrides) const {
    io::OpenScan scan = io::open_scan(io::load_settings(folder_.path(), overrides));
    const io::OpenScan again = io::open_scan(io::with_overrides(scan.settings, {}));
    EXPECT_EQ(again.view_files, scan.view_files);
    EXPECT_EQ(io::to_json(again.settings), io::to_json(scan.settings));
    EXPECT_THAT(scan.warnings, IsEmpty());
    return scan;
  }
  [[nodiscard]] Names order(const Names& overrides) const {
    const auto files = open(overrides).view_files;
    return names_of(static_cast<int>(files.size()), [&](int n) { return files[n].stem().string(); });
  }
  [[nodiscard]] Index views(const Names& overrides) const { return open(overrides).views; }
  [[nodiscard]] std::string complaint(const Names& overrides) const {
    return error_of([&] { std::ignore = open(overrides); });
  }
  void remove_scan_file() const { fs::remove(folder_ / "scan.toml"); }

 private:
  Scratch folder_;
};

constexpr const char* kSixDegrees = "geometry.angle_step_deg=6";
constexpr const char* kFullTurn = "geometry.arc_deg=360";

TEST(Names, OrdinaryOnesKeepTheirOrderAndRaiseNoAlarm) {
  const auto timed = [](std::string_view format, int first, int step) {
    return names_of(120, [&](int n) {
      const int time = first + n * step;
      return fmt::format(fmt::runtime(format), n, time / 3600, time / 60 % 60, time % 60,
                         time < 43200 ? "AM" : "PM", time * 7 % 10);
    });
  };
  for (const Names& names :
       {numbered("S12_80.5kV_2024-03-05_{:04}", 120), numbered("scan2.{:04}", 120), numbered("angle_{}", 120),
        numbered("0.5deg_{:03}_of_120", 120), numbered("view-{}", 120), numbered("p_{}00", 120),
        numbered("a_{}", 60) + names_of(60, [](int n) { return fmt::format("b_{}", n + 60); }),
        timed("img_{1:02}-{2:02}-{3:02}", 36000, 1), timed("img_{1:02}{2:02}{3:02}", 36010, 1),
        timed("05.03.2024 {1:02}.{2:02}.{3:02}.{5}", 36000, 2), timed("{1}h{2:02}m{3:02}s", 0, 1),
        timed("p_{0}_{1}.{2:02}.{3:02} {4}", 43100, 1), timed("80.{5}kV_{0:03}", 0, 1),
        timed("v{0}_23.{5}", 0, 1),
        names_of(120, [](int n) { return fmt::format("v_{:03}_{:x}", n, n * 2654435761U); }),
        names_of(120, [](int n) { return fmt::format("t_{}s", n * 1.25 + (n < 50 ? 0 : 7)); }),
        names_of(120, [](int n) { return fmt::format("{}_{}", 1700000000 + n / 4, n % 4); }),
        names_of(120, [](int n) { return fmt::format("a{}", n * 3 / 2); })}) {
    SCOPED_TRACE(names[1]);
    const Saved saved(names);
    EXPECT_EQ(saved.order({"geometry.angle_step_deg=-3"}), names);
    EXPECT_EQ(saved.open({kFullTurn}).settings.geometry.angle_step_deg, 3);
    EXPECT_THAT(saved.complaint({}), HasSubstr("angle_step_deg is missing"));
  }
}

TEST(Names, AStrayIsRefusedByName) {
  for (const char* stray :
       {"view_0010 - Copy", "view_0010 (1)", "view_0010_old", "Copy of view_0010", "preview", "view_0010_1",
        "view_0010.1", "view_0010-2", "view_10", "view_0060_dark", "view_9999"})
    EXPECT_THAT(Saved(numbered("view_{:04}", 60) + Names{stray}).complaint({kSixDegrees}), HasSubstr(stray));
  for (const char* copies : {"view_{:04} - Copy", "view_{:04} (1)", "other_{:04}"}) {
    const Saved twice(numbered("view_{:04}", 60) + numbered(copies, 60));
    EXPECT_THAT(twice.complaint({kSixDegrees}), HasSubstr("narrow the pattern"));
    EXPECT_THAT(twice.complaint({kFullTurn}), HasSubstr("narrow the pattern"));
  }
  EXPECT_EQ(Saved(numbered("a_{}", 30) + numbered("b_{}", 30)).views({kSixDegrees}), 60);
}

TEST(Names, AGapIsRefusedWhereverTheNumberStands) {
  const auto without_one = [](Names names) {
    names.erase(names.begin() + 31);
    return Saved(names).complaint({kSixDegrees});
  };
  EXPECT_THAT(without_one(numbered("s2_{}0", 60)), HasSubstr("number 310 is missing"));
  EXPECT_THAT(without_one(angled_names("v_{:.2f}_{}", steps_of(0, 111.25, 60, true))),
              HasSubstr("number 31 is missing"));
  EXPECT_THAT(without_one(numbered("1_{}", 60) + numbered("2_{}", 60)), HasSubstr("number 31 is missing"));
  EXPECT_THAT(without_one(angled_names("v_{:.1f}", steps_of(0, 6, 60))),
              AllOf(HasSubstr("v_180.0"), HasSubstr("order")));
  Names whole_degrees = numbered("v_{}deg", 200);
  whole_degrees.erase(whole_degrees.begin() + 31);
  const Saved gapped(whole_degrees);
  EXPECT_THAT(gapped.complaint({"geometry.angle_step_deg=1"}), HasSubstr("v_32deg"));
  EXPECT_TRUE(gapped.open({}).settings.geometry.angles_deg);
  EXPECT_THAT(without_one(framed_names("v_{}_{}", 60, 3)), HasSubstr("v_10_2.tif has 2"));
}

TEST(Names, ShowTheFramesOfEachView) {
  for (const char* format :
       {"view_{:04}_{}", "v{}f{}", "v_{}.{}", "{2}_v{0}_{1}", "frame{1}_view{0}", "v_{0}0deg_{2}"}) {
    SCOPED_TRACE(format);
    const Names names = framed_names(format, 36, 3);
    const Saved saved(names);
    for (const std::string& angles :
         Names{"geometry.angle_step_deg=10", kFullTurn, listed_angles(steps_of(0, 10, 36))}) {
      EXPECT_EQ(saved.order({angles}), names);
      EXPECT_EQ(saved.views({angles}), 36);
    }
  }
  std::vector<double> each_frame;
  for (const double angle : steps_of(0, 6, 60)) each_frame.insert(each_frame.end(), 2, angle);
  EXPECT_EQ(Saved(framed_names("v_{}_{}", 60, 2)).views({listed_angles(each_frame)}), 60);
  EXPECT_EQ(Saved(numbered("stack_{}", 60), 3).views({kSixDegrees}), 60);
}

TEST(Names, WithTwoReadingsAreDecidedByTheAnglesOrTheKey) {
  EXPECT_EQ(Saved(framed_names("v_{}_{}", 40, 3)).views({"geometry.angle_step_deg=3"}), 120);
  const Saved pairs(framed_names("v_{}_{}", 60, 2));
  EXPECT_THAT(pairs.complaint({"geometry.angle_step_deg=3"}), HasSubstr("projections.frames_per_view"));
  EXPECT_EQ(pairs.views({"geometry.angle_step_deg=3", "projections.frames_per_view=1"}), 120);
  EXPECT_EQ(pairs.views({listed_angles(steps_of(0, 3, 120))}), 120);
  EXPECT_THAT(pairs.complaint({listed_angles(steps_of(0, 6, 120))}), HasSubstr("order"));

  const Names turns = numbered("1_{}", 60) + numbered("2_{}", 60);
  const Saved passes(turns);
  EXPECT_EQ(passes.order({kSixDegrees}), turns);
  EXPECT_EQ(passes.order({"geometry.angle_step_deg=3"}), turns);
  EXPECT_THAT(passes.complaint({kFullTurn}), HasSubstr("projections.frames_per_view"));
  EXPECT_THAT(passes.complaint({"geometry.angle_step_deg=3.5"}), HasSubstr("projections.frames_per_view"));
  EXPECT_EQ(passes.order({kFullTurn, "projections.frames_per_view=2"})[1], "2_0");
}

/// Expects each view at the angle that it was saved with.
void expect_angles(const io::OpenScan& scan, const Names& names, const std::vector<double>& angles) {
  ASSERT_EQ(scan.view_files.size(), names.size());
  for (Index view = 0; view < scan.views; ++view) {
    const double angle =
        radians(angles[std::ranges::find(names, scan.view_files[view].stem().string()) - names.begin()]);
    ASSERT_TRUE(near(scan.acquisition.geometry.views[view].source,
                     {100 * std::sin(angle), -100 * std::cos(angle), 0}, 0.02));
  }
}

TEST(Names, GiveEachFileItsAngle) {
  struct Case {
    const char* format;
    double first;
    double step;
    int count;
    bool wrapped;
  };
  for (const auto& [format, first, step, count, wrapped] :
       {Case{"view_{:.4f}_{:03}", 0, 111.2461, 60, true}, Case{"view_{:.4f}", 0, 111.2461, 60, true},
        Case{"img_{:.2f}deg", -100, 2.5, 81, false}, Case{"img_{:+07.2f}", 100, -2.5, 81, false},
        Case{"img-{:.1f}", -90, 4.5, 80, false}, Case{"img_{:g}", 0, -4.5, 80, false},
        Case{"p{:g}", 0, 4.5, 81, false}, Case{"80kV_{:03.0f}°", 300, 5, 44, true},
        Case{"p_{1}_angle{0:.0f}", 20, -5, 72, true}, Case{"p_{:.2f}", 0, 360.0 / 77, 77, false}}) {
    SCOPED_TRACE(format);
    const std::vector<double> angles = steps_of(first, step, count, wrapped);
    const Names names = angled_names(format, angles);
    const Saved saved(names);
    EXPECT_EQ(saved.order({listed_angles(angles)}), names);
    EXPECT_EQ(saved.order({fmt::format("geometry.first_angle_deg={}", first),
                           fmt::format("geometry.angle_step_deg={}", step)}),
              names);
    const io::OpenScan unaided = saved.open({});
    expect_angles(unaided, names, angles);
    EXPECT_EQ(unaided.settings.geometry.direction, io::Turning::automatic);
  }
}

TEST(Names, HoldAnglesInManySpellings) {
  const std::vector<double> angles = steps_of(-180, 4.5, 80);
  for (const char* point : {",", "p"}) {
    const Names names = names_of(80, [&](int n) {
      const int tenths = static_cast<int>(std::abs(angles[n]) * 10);
      return fmt::format("proj_{}{}{}{}", angles[n] < 0 ? "m" : "", tenths / 10, point, tenths % 10);
    });
    expect_angles(Saved(names).open({kFullTurn}), names, angles);
  }
}

TEST(Names, LeaveTheSignAndTheStepToTheScanFile) {
  const Names names = angled_names("p_{:.1f}", steps_of(0, 4.5, 80));
  const Saved saved(names);
  EXPECT_EQ(saved.order({"geometry.angle_step_deg=-4.5"}), names);
  EXPECT_EQ(saved.order({"geometry.angle_step_deg=4.4"}), names);
  EXPECT_THAT(saved.complaint({listed_angles(steps_of(0, 111.2461, 80, true))}), HasSubstr("order"));
  const Names two_counts = names_of(60, [](int n) { return fmt::format("v_{}_{}", n * 7 % 60, n); });
  EXPECT_THAT(Saved(two_counts).complaint({kSixDegrees}), HasSubstr("order"));
}

TEST(Names, InABareFolderAreOneSeriesWhateverTheirSigns) {
  const Names names = angled_names("img_{:g}", steps_of(-90, 4.5, 41));
  const Saved saved(names + Names{"img_9 - Copy"});
  saved.remove_scan_file();
  EXPECT_EQ(saved.order({"projections.raw_type=uint8", "projections.image_size_px=[2,2]",
                         "geometry.source_to_axis_mm=100", "geometry.source_to_detector_mm=200",
                         "geometry.pixel_mm=1"}),
            names);
}

}  // namespace
}  // namespace recon::test
