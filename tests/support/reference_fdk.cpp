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

/// Returns the mean of a column over `height` rows, with each pixel even throughout.
double mean_of_rows(const std::vector<float>& image, ImageSize size, double column, double row,
                    double height) {
  double sum = 0;
  for (Index r = std::lround(row - height / 2); r <= std::lround(row + height / 2); ++r) {
    const auto middle = static_cast<double>(r);
    sum += (std::min(middle + 0.5, row + height / 2) - std::max(middle - 0.5, row - height / 2)) *
           image[std::clamp<Index>(r, 0, size.rows - 1) * size.columns +
                 std::clamp<Index>(std::lround(column), 0, size.columns - 1)];
  }
  return sum / height;
}

/// Returns a voxel's edges in pixels. Those of up to 1.4 count as one pixel.
std::array<double, 3> edges_px(const CircularScan& c, const VolumeGrid& grid) {
  std::array<double, 3> edges{};
  for (int axis = 0; axis < 3; ++axis) {
    const double edge =
        grid.voxel_mm[axis] * c.source_to_detector_mm / c.source_to_axis_mm / c.pixel_mm[axis / 2];
    edges[axis] = edge > 1.401 ? std::round(1024 * edge) / 1024 : 1;
  }
  return edges;
}

/// Returns the ramp filter's taps. For a large voxel, a mean over its shadow takes the place of the pixel's.
std::vector<double> ramp_taps(Index count, const std::array<double, 3>& edges, double angle) {
  constexpr int kFrequencies = 512;
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(kHalfTurn * x) / (kHalfTurn * x); };
  std::vector<double> taps(count);
  taps[0] = 0.25;
  for (Index n = 1; n < count; n += 2) taps[n] = -1 / std::pow(kHalfTurn * static_cast<double>(n), 2);
  for (int step = 0; edges[0] * edges[1] > 1 && step < kFrequencies; ++step) {
    const double f = (step + 0.5) / kFrequencies / 2;
    const double change =
        sinc(edges[0] * std::cos(angle) * f) * sinc(edges[1] * std::sin(angle) * f) / sinc(f) - 1;
    for (Index n = 0; n < count; ++n)
      taps[n] += f * change * std::cos(2 * kHalfTurn * f * static_cast<double>(n)) / kFrequencies;
  }
  return taps;
}

/// Holds a view on a level grid in the detector's plane. `a` runs across and `b` up, in mm from the central
/// ray.
class FilteredView {
 public:
  FilteredView(const Scene& scene, const std::vector<float>& image, const std::array<double, 3>& edges,
               double angle)
      : pitch_(scene.circle.pixel_mm),
        columns_(scene.size.columns + 2 * kMargin),
        rows_(scene.size.rows + 2 * kMargin),
        taps_(ramp_taps(columns_, edges, angle)) {
    const CircularScan& c = scene.circle;
    const double cos_t = std::cos(c.axis_tilt_deg * kHalfTurn / 180);
    const double sin_t = std::sin(c.axis_tilt_deg * kHalfTurn / 180);
    const double right = (static_cast<double>(scene.size.columns - 1) / 2 - c.axis_column_px) * pitch_[0];
    const double down = (static_cast<double>(scene.size.rows - 1) / 2 - c.central_row_px) * pitch_[1];
    first_a_ = right * cos_t + down * sin_t - static_cast<double>(columns_ - 1) / 2 * pitch_[0];
    first_b_ = right * sin_t - down * cos_t - static_cast<double>(rows_ - 1) / 2 * pitch_[1];
    if (edges[2] > 1) {
      // The rows of thick slices start just below the detector, and at most four lie in each slice.
      first_b_ += (kMargin - (std::lround(edges[2]) % 2 == 0 ? 1.5 : 1)) * pitch_[1];
      pitch_[1] *= std::max(edges[2] / 4, 1.0);
    }

    const double distance = c.source_to_detector_mm;
    std::vector<double> weighted(columns_);
    for (Index v = 0; v < rows_; ++v) {
      const double b = first_b_ + static_cast<double>(v) * pitch_[1];
      for (Index u = 0; u < columns_; ++u) {
        const double a = first_a_ + static_cast<double>(u) * pitch_[0];
        const double column = c.axis_column_px + (a * cos_t + b * sin_t) / c.pixel_mm[0];
        const double row = c.central_row_px + (a * sin_t - b * cos_t) / c.pixel_mm[1];
        const double value = edges[2] > 1 ? mean_of_rows(image, scene.size, column, row, edges[2])
                                          : sample(image, scene.size, column, row);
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
      double sum = 0;
      for (Index n = 0; n < columns_; ++n) sum += row[n] * taps_[std::abs(u - n)];
      values_.push_back(sum / spacing);
    }
  }

  std::array<double, 2> pitch_;
  Index columns_;
  Index rows_;
  std::vector<double> taps_;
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
    const double angle = scene.angles_deg[view] * kHalfTurn / 180;
    const FilteredView filtered(scene, image, edges_px(scene.circle, grid), angle);
    const double cos_a = std::cos(angle);
    const double sin_a = std::sin(angle);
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
