#include "recon/projectors/flat_detector.hpp"

#include "recon/projections/derived_source.hpp"
#include "recon/projectors/filtered/camera.hpp"
#include "recon/projectors/view_steps.hpp"

namespace recon {
namespace {

class FlattenedSource final : public DerivedSource {
 public:
  FlattenedSource(const Scan& curved, Geometry flat)
      : DerivedSource(curved.shared_images()),
        curved_(curved),
        flat_(std::move(flat)),
        tallies_(flat_.view_count()) {
    const ScanOutline outline = curved.outline();
    const SourceInfo& stored = outline.images;
    info_ = {.size = flat_.size,
             .views = stored.views,
             .sequential = stored.sequential,
             .scratch_bytes =
                 std::max(outline.least_bytes, stored.scratch_bytes + 10 * flat_.size.pixels() * kFloatBytes),
             .resident_bytes = stored.resident_bytes + outline.kept_bytes};
    mark_as_slow();
  }

  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override {
    ViewTally tally;
    const auto line_integrals = [&](Range real) {
      auto values = home_.allocate<float>(real.size() * curved_.geometry().size.columns);
      tally = LineIntegralReader(curved_, home_).read(view, real, values.get());
      return values;
    };
    resample_view(curved_.geometry(), flat_, view, rows, line_integrals, bytes_as<float>(out), home_);
    const std::scoped_lock lock(mutex_);
    tallies_[view] = tally;
  }

  [[nodiscard]] std::vector<ViewTally> tallies() const override {
    std::vector<ViewTally> whole = curved_.images().tallies();
    const std::scoped_lock lock(mutex_);
    return whole.empty() ? tallies_ : whole;
  }

 private:
  Scan curved_;
  Geometry flat_;
  mutable std::mutex mutex_;
  mutable std::vector<ViewTally> tallies_;
};

Index whole_pixels(double pixels) { return std::lround(std::floor(pixels + 1e-6)); }

}  // namespace

Geometry flat_within(Geometry geometry) {
  if (!geometry.is_curved()) return geometry;
  double left = HUGE_VAL;
  double right = HUGE_VAL;
  for (const View& view : geometry.views) {
    const auto corners = geometry.outline(view);
    const auto column = [&](int n) { return geometry.locate(view, corners[n])[0] + 0.5; };
    left = std::min({left, -column(0), -column(3)});
    right = std::min(right, std::min(column(1), column(2)) - static_cast<double>(geometry.size.columns));
  }
  geometry.shape = DetectorShape::flat;
  geometry.crop({-whole_pixels(left), 0, -whole_pixels(right), 0});
  return geometry;
}

Geometry flat_around(Geometry geometry) {
  if (!geometry.is_curved()) return geometry;
  const auto [columns, rows] = geometry.size;
  std::array<double, 4> beyond{};
  for (const View& view : geometry.views) {
    for (const Index column : {Index{0}, columns - 1}) {
      for (const Index row : {Index{0}, rows - 1}) {
        const auto [origin, direction] =
            geometry.ray(view, static_cast<double>(column), static_cast<double>(row));
        const auto [u, v] = geometry.locate(view, origin + direction);
        beyond = {std::max(beyond[0], -u), std::max(beyond[1], -v),
                  std::max(beyond[2], u - static_cast<double>(columns - 1)),
                  std::max(beyond[3], v - static_cast<double>(rows - 1))};
      }
    }
  }
  const auto edge = [&](int n) { return -whole_pixels(beyond[n]) - kResampleRows; };
  geometry.shape = DetectorShape::flat;
  geometry.crop({edge(0), edge(1), edge(2), edge(3)});
  return geometry;
}

void sample_rays(const Geometry& geometry, Index view, std::span<const Vec3> directions,
                 const RowReader& read, std::span<float> out, const Site& site) {
  std::vector<std::array<float, 2>> places;
  places.reserve(out.size());
  Bounds reached;
  for (const Vec3 direction : directions) {
    const auto [u, v] = geometry.pixel_hit_by(geometry.views[view], direction);
    reached.include(places.emplace_back(as_floats(u, v))[1]);
  }
  const Range needed = reached.rows(kResampleRows, geometry.size.rows);
  const std::shared_ptr<float> values = read(needed);
  const CorrectedRows image{values.get(), static_cast<int>(geometry.size.columns),
                            static_cast<int>(needed.begin), static_cast<int>(geometry.size.rows)};
  const auto table = site.lend(places);
  site.run(steps::SampleView{image, table.get(), out.data()}, 1, std::ssize(places));
}

void resample_view(const Geometry& from, const Geometry& to, Index view, Range rows, const RowReader& read,
                   std::span<float> out, const Site& site) {
  std::vector<Vec3> directions;
  directions.reserve(out.size());
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (Index column = 0; column < to.size.columns; ++column)
      directions.push_back(
          to.ray(to.views[view], static_cast<double>(column), static_cast<double>(row)).direction);
  }
  sample_rays(from, view, directions, read, out, site);
}

Scan on_flat_detector(const Scan& scan) {
  if (!scan.geometry().is_curved()) return scan;
  Acquisition flat;
  flat.geometry = flat_within(scan.geometry());
  flat.orbit = scan.orbit();
  flat.values = Values::line_integral;
  flat.projections = std::make_shared<FlattenedSource>(scan, flat.geometry);
  return Scan(flat).with(PixelCalibration::identity(flat.projections->info()));
}

}  // namespace recon
