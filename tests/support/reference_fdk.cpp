#include "tests/support/reference_fdk.hpp"

#include <cmath>
#include <numbers>

namespace recon::test {
namespace {

constexpr double kHalfTurn = std::numbers::pi;

/// Evaluates the natural cubic spline through six samples at -2 to 3, at 0 <= t < 1.
double spline(const std::array<double, 6>& y, double t) {
  std::array<double, 6> curvature{};
  for (int sweep = 0; sweep < 16; ++sweep) {
    for (int n = 1; n < 5; ++n)
      curvature[n] = (6 * (y[n - 1] - 2 * y[n] + y[n + 1]) - curvature[n - 1] - curvature[n + 1]) / 4;
  }
  const double s = 1 - t;
  return s * y[2] + t * y[3] + ((s * s * s - s) * curvature[2] + (t * t * t - t) * curvature[3]) / 6;
}

double sample(const std::vector<float>& image, ImageSize size, double column, double row) {
  const auto left = static_cast<Index>(std::floor(column));
  const auto top = static_cast<Index>(std::floor(row));
  std::array<double, 6> lines{};
  for (Index r = 0; r < 6; ++r) {
    std::array<double, 6> line{};
    for (Index c = 0; c < 6; ++c) {
      line[c] = image[std::clamp<Index>(top + r - 2, 0, size.rows - 1) * size.columns +
                      std::clamp<Index>(left + c - 2, 0, size.columns - 1)];
    }
    lines[r] = spline(line, column - std::floor(column));
  }
  return spline(lines, row - std::floor(row));
}

/// Holds a view on a level grid in the detector's plane. `a` runs across and `b` up, in mm from the central
/// ray.
class FilteredView {
 public:
  FilteredView(const Scene& scene, const std::vector<float>& image)
      : pitch_(scene.circle.pixel_mm),
        columns_(scene.size.columns + 2 * kMargin),
        rows_(scene.size.rows + 2 * kMargin) {
    const CircularScan& c = scene.circle;
    const double cos_t = std::cos(c.axis_tilt_deg * kHalfTurn / 180);
    const double sin_t = std::sin(c.axis_tilt_deg * kHalfTurn / 180);
    const double right = (static_cast<double>(scene.size.columns - 1) / 2 - c.axis_column_px) * pitch_[0];
    const double down = (static_cast<double>(scene.size.rows - 1) / 2 - c.central_row_px) * pitch_[1];
    first_a_ = right * cos_t + down * sin_t - static_cast<double>(columns_ - 1) / 2 * pitch_[0];
    first_b_ = right * sin_t - down * cos_t - static_cast<double>(rows_ - 1) / 2 * pitch_[1];

    const double distance = c.source_to_detector_mm;
    std::vector<double> weighted(columns_);
    for (Index v = 0; v < rows_; ++v) {
      const double b = first_b_ + static_cast<double>(v) * pitch_[1];
      for (Index u = 0; u < columns_; ++u) {
        const double a = first_a_ + static_cast<double>(u) * pitch_[0];
        const double value = sample(image, scene.size, c.axis_column_px + (a * cos_t + b * sin_t) / pitch_[0],
                                    c.central_row_px + (a * sin_t - b * cos_t) / pitch_[1]);
        weighted[u] = value * distance / std::sqrt(distance * distance + a * a + b * b);
      }
      append_convolved(weighted, pitch_[0] * c.source_to_axis_mm / distance);
    }
  }

  [[nodiscard]] double at(double a, double b) const {
    const double u = std::clamp((a - first_a_) / pitch_[0], 0.0, static_cast<double>(columns_ - 2));
    const double v = std::clamp((b - first_b_) / pitch_[1], 0.0, static_cast<double>(rows_ - 2));
    const double* p = &values_[static_cast<Index>(v) * columns_ + static_cast<Index>(u)];
    const double across = u - std::floor(u);
    return std::lerp(std::lerp(p[0], p[1], across), std::lerp(p[columns_], p[columns_ + 1], across),
                     v - std::floor(v));
  }

 private:
  static constexpr Index kMargin = 4;

  void append_convolved(const std::vector<double>& row, double spacing) {
    for (Index u = 0; u < columns_; ++u) {
      double sum = row[u] / 4;
      for (Index n = (u + 1) % 2; n < columns_; n += 2)
        sum -= row[n] / (kHalfTurn * kHalfTurn * static_cast<double>((u - n) * (u - n)));
      values_.push_back(sum / spacing);
    }
  }

  std::array<double, 2> pitch_;
  Index columns_;
  Index rows_;
  double first_a_ = 0;
  double first_b_ = 0;
  std::vector<double> values_;
};

}  // namespace

std::vector<float> reference_fdk(const Scene& scene, const VolumeGrid& grid) {
  const Acquisition scan = scene.scan();
  const double radius = scene.circle.source_to_axis_mm;
  const double half_step = kHalfTurn / static_cast<double>(scene.angles_deg.size());
  std::vector<double> sums(grid.voxels());
  std::vector<float> image(scene.size.pixels());
  for (Index view = 0; view < std::ssize(scene.angles_deg); ++view) {
    scan.projections->read(view, {0, scene.size.rows}, std::as_writable_bytes(std::span(image)));
    const FilteredView filtered(scene, image);
    const double cos_a = std::cos(scene.angles_deg[view] * kHalfTurn / 180);
    const double sin_a = std::sin(scene.angles_deg[view] * kHalfTurn / 180);
    auto sum = sums.begin();
    for (Index k = 0; k < grid.size[2]; ++k) {
      for (Index j = 0; j < grid.size[1]; ++j) {
        for (Index i = 0; i < grid.size[0]; ++i) {
          const auto [x, y, z] = grid.position(i, j, k);
          const double depth = radius - x * sin_a + y * cos_a;
          const double scale = scene.circle.source_to_detector_mm / depth;
          *sum++ += half_step * radius * radius / (depth * depth) *
                    filtered.at(scale * (x * cos_a + y * sin_a), scale * z);
        }
      }
    }
  }
  return {sums.begin(), sums.end()};
}

}  // namespace recon::test
