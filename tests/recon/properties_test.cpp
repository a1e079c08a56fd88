// These properties must hold for inputs drawn at random. --gtest_random_seed=N draws others.

#include <nlohmann/json.hpp>
#include <random>

#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "recon/cpu/cpu_device.hpp"
#include "recon/geometry/per_view.hpp"
#include "recon/pipeline/portions.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

class Property : public ::testing::Test {
 protected:
  /// Runs the cases until one fails, and names its number.
  static void for_cases(int count, const std::function<void()>& check) {
    for (int n = 0; n < count && !HasFailure(); ++n) {
      SCOPED_TRACE(fmt::format("case {}", n));
      check();
    }
  }

  double real(double least, double most) { return std::uniform_real_distribution(least, most)(random_); }
  Index whole(Index least, Index most) { return std::uniform_int_distribution(least, most)(random_); }
  bool either() { return whole(0, 1) == 1; }
  Vec3 point(double reach) { return {real(-reach, reach), real(-reach, reach), real(-reach, reach)}; }

  Scene any_scene() {
    Scene scene;
    scene.size = {whole(16, 60), whole(16, 300)};
    const auto off_middle = [&](Index pixels) { return static_cast<double>(pixels) * real(0.45, 0.55); };
    const double to_axis = real(200, 900);
    scene.circle = {to_axis,
                    to_axis * real(1.1, 4),
                    {real(0.2, 1), real(0.2, 1)},
                    off_middle(scene.size.columns),
                    off_middle(scene.size.rows),
                    real(-1, 1),
                    real(-2, 2),
                    real(-2, 2)};
    const auto views = static_cast<int>(whole(20, 200));
    scene.angles_deg = even_angles(views, (either() ? 360.0 : -360.0) / views, real(-180, 180));
    return scene;
  }

  void expect_same_image(const Geometry& a, const Geometry& b,
                         const std::function<std::array<double, 2>(double, double)>& moved) {
    const Index view = whole(0, a.view_count() - 1);
    const Vec3 at = point(5);
    const auto [column, row] = a.locate(a.views[view], at);
    const auto [wanted_column, wanted_row] = moved(column, row);
    EXPECT_THAT(b.locate(b.views[view], at), ElementsAre(::testing::DoubleNear(wanted_column, 1e-6),
                                                         ::testing::DoubleNear(wanted_row, 1e-6)));
  }

  std::string any_name() {
    constexpr std::array kParts{"a", " ",  "\"",   "'",    "\\", "\n", "\t", "#",
                                "é", "😀", "\x01", "\x7f", "[",  "=",  "."};
    std::string name;
    for (Index left = whole(1, 8); left > 0; --left) name += kParts[whole(0, kParts.size() - 1)];
    return name;
  }

  io::Json any_value() {
    const auto number = [&]() -> io::Json {
      return either() ? io::Json(whole(0, 300)) : io::Json(real(-0.3, 1) * std::pow(10, real(-11, 11)));
    };
    const auto list = [](Index count, const std::function<io::Json()>& item) {
      io::Json items = io::Json::array();
      for (; count > 0; --count) items.push_back(item());
      return items;
    };
    constexpr std::array kWords{"auto",     "hann",          "cgls", "uint16", "big",
                                "reversed", "line_integral", "mhd",  "zero"};
    const std::array<std::function<io::Json()>, 8> kinds{
        number,
        [&] { return io::Json(either()); },
        [&] { return io::Json(any_name()); },
        [&] { return io::Json(kWords[whole(0, kWords.size() - 1)]); },
        [&] { return list(either() ? whole(2, 4) : whole(1, 20), number); },
        [&] { return list(whole(2, 4), [&] { return io::Json(whole(1, 99)); }); },
        [&] { return list(whole(1, 20), [&] { return io::Json(any_name()); }); },
        [&] { return list(whole(1, 20), [&, each = either() ? 2 : 12] { return list(each, number); }); }};
    return kinds[whole(0, kinds.size() - 1)]();
  }

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

/// Returns the view's projection matrix, multiplied by a `scale` of either sign.
ViewNumbers matrix_of(const Geometry& geometry, const View& view, double scale) {
  const Vec3 first = geometry.pixel(view, 0, 0) - view.source;
  const std::array rows{cross(view.row_step, first), cross(first, view.column_step),
                        cross(view.column_step, view.row_step)};
  ViewNumbers numbers{};
  for (std::size_t n = 0; n < 3; ++n) {
    const Vec3 row = scale * rows[n];
    std::ranges::copy(std::array{row.x, row.y, row.z, -dot(row, view.source)}, &numbers[4 * n]);
  }
  return numbers;
}

TEST_F(Property, VectorsAndMatricesKeepTheImageAndTheAxis) {
  for_cases(200, [&] {
    const Geometry geometry = any_scene().geometry();
    std::vector<ViewNumbers> vectors;
    std::vector<ViewNumbers> matrices;
    for (const View& view : geometry.views) {
      vectors.push_back(numbers_of(view));
      matrices.push_back(matrix_of(geometry, view, (either() ? 1 : -1) * std::pow(10, real(-12, 12))));
    }
    for (const Geometry& again :
         {geometry_from_vectors(vectors, geometry.size), geometry_from_matrices(matrices, geometry.size)}) {
      expect_same_image(geometry, again, [](double column, double row) { return std::array{column, row}; });
      EXPECT_NEAR(std::abs(fit_orbit(again).axis.z), 1, 1e-9);
    }
  });
}

TEST_F(Property, TurnsCropsAndShiftsMoveTheImageAsTheyMoveThePixels) {
  for_cases(500, [&] {
    const Geometry geometry = any_scene().geometry();
    const Orientation turn{either(), either(), either()};
    const Crop crop{whole(0, 7), whole(0, 7), whole(0, 7), whole(0, 7)};
    const Vec3 shift = point(9);
    Geometry changed = geometry;
    changed.reorient(turn);
    const ImageSize turned = changed.size;
    changed.shift_image(shift.x, shift.y);
    changed.crop(crop);
    expect_same_image(geometry, changed, [&](double column, double row) {
      if (turn.transpose) std::swap(column, row);
      if (turn.flip_columns) column = static_cast<double>(turned.columns - 1) - column;
      if (turn.flip_rows) row = static_cast<double>(turned.rows - 1) - row;
      return std::array{column + shift.x - static_cast<double>(crop.left),
                        row + shift.y - static_cast<double>(crop.top)};
    });
  });
}

void expect_sound(const Plan& plan, const FdkSetup& setup, Index first_slice, Index portion) {
  Index next = first_slice;
  Index counted_from = setup.detector.rows;
  for (const Slab& slab : plan.slabs) {
    EXPECT_EQ(slab.slices.begin, std::exchange(next, slab.slices.end));
    EXPECT_EQ(slab.slices.begin / portion, (slab.slices.end - 1) / portion);
    const RowBand needed = setup.band_for(slab.slices);
    EXPECT_EQ(intersection(slab.band.raw, needed.raw), needed.raw);
    EXPECT_EQ(intersection(slab.band.stored, needed.stored), needed.stored);
    EXPECT_TRUE(slab.slices.size() <= plan.shape.slab_depth && slab.band.raw.size() <= plan.shape.raw_rows &&
                slab.band.stored.size() <= plan.shape.stored_rows);
    if (slab.new_rows.empty()) continue;
    EXPECT_LE(slab.new_rows.end, std::exchange(counted_from, slab.new_rows.begin));
  }
  EXPECT_EQ(next, setup.grid.size[2]);
}

TEST_F(Property, APlanCoversEachSliceOnceWithinItsLimitOrNamesOneThatWorks) {
  const auto cpu = make_cpu_device();
  int refused = 0;
  for_cases(100, [&] {
    Scene scene = any_scene();
    scene.volume.size = {whole(1, 300), whole(1, 300), whole(1, 400)};
    const Scan scan(scene.scan());
    const FdkSetup setup = scene.setup();
    const Index slices = setup.grid.size[2];
    const Index workers = either() ? 1 : whole(2, 9);
    const Index portion =
        portion_depth(slices, workers, cpu->traits().slab_granule, cpu->traits().slab_alignment);
    const Index first = workers == 1 ? whole(0, slices - 1) : 0;
    Worker budget = budget_of(std::lround(std::pow(2, real(18, 27))), static_cast<int>(whole(1, 8)));
    const auto plan_now = [&] {
      return workers == 1 ? make_plan(scan, setup, worker_on(*cpu, budget), {first, slices})
                          : make_shared_plan(scan, setup, worker_on(*cpu, budget), portion);
    };
    try {
      plan_now();
    } catch (const InputError& error) {
      const std::string message = error.what();
      budget.host.bytes = std::stol(message.substr(message.rfind(' '))) * kMiB;
      ++refused;
    }
    const Plan plan = plan_now();
    EXPECT_LE(plan.memory.host, budget.host.bytes);
    expect_sound(plan, setup, first, portion);
  });
  EXPECT_TRUE(refused > 0 && refused < 100);
}

TEST_F(Property, AScanFileAndItsOverridesGiveTheSettingsBack) {
  const Scratch folder;
  for_cases(30, [&] {
    io::Json document = io::Json::object();
    for (int attempt = 0; attempt < 400; ++attempt) {
      io::Json changed = document;
      io::override_setting(changed, io::all_keys()[whole(0, std::ssize(io::all_keys()) - 1)].path(),
                           any_value());
      try {
        io::settings_from_json(changed);
        document = std::move(changed);
      } catch (const InputError&) {
        continue;  // That key does not take this value.
      }
    }
    const io::ScanSettings settings = io::settings_from_json(document);
    EXPECT_GT(io::overrides_of(document).size(), 10);
    const fs::path file = folder.write("scan.toml", io::scan_file_text(settings));
    EXPECT_EQ(io::to_json(io::settings_from_json(io::parse_scan_file(file))), io::to_json(settings));
    EXPECT_EQ(io::to_json(io::settings_from_json(io::document_of(io::overrides_of(document)))),
              io::to_json(settings));
  });
}

}  // namespace
}  // namespace recon::test
