#include "recon/iterative/shear.hpp"

#include "recon/projectors/filtered/row_math.hpp"

namespace recon {
namespace {

/// Two pixels that lie closer together than this share of one are in the same place.
constexpr double kSamePlace = 1e-3;
/// So few rows are not worth the interpolation, since a GPU projects them no sooner if they are upright.
constexpr Index kFewRows = 32;
/// The detector may grow by this share of its width, which costs less than the shear saves.
constexpr double kMostGrowth = 0.25;

/// Returns by how many columns each row must be shifted against the last, if one number suits all views.
std::optional<double> columns_a_row(const Geometry& geometry, Vec3 up) {
  const View& first = geometry.views.front();
  const Vec3 level = flattened(first.column_step, up);
  const double shift = dot(first.row_step, level) / dot(level, level);
  const auto rows = static_cast<double>(geometry.size.rows);
  const bool suits = std::ranges::all_of(geometry.views, [&](const View& view) {
    return rows / 2 * norm(flattened(view.row_step - shift * view.column_step, up)) <
           kSamePlace * norm(view.column_step);
  });
  const double growth = std::abs(shift) * rows;
  if (suits && growth > kSamePlace && growth <= kMostGrowth * static_cast<double>(geometry.size.columns))
    return shift;
  return std::nullopt;
}

}  // namespace

Shear::Shear(Geometry given, const VolumeGrid& grid)
    : geometry_(std::move(given)), first_columns_(geometry_.size.rows) {
  const Vec3 up = grid.axes[2];
  const std::optional<double> shift = columns_a_row(geometry_, up);
  if (!shift || geometry_.size.rows <= kFewRows) return;

  const double middle = static_cast<double>(geometry_.size.rows - 1) / 2;
  const Index border = std::lround(std::abs(*shift) * middle);
  for (Index row = 0; row < geometry_.size.rows; ++row) {
    const double exact = *shift * (static_cast<double>(row) - middle);
    first_columns_[row] = static_cast<int>(border + std::lround(exact));
    remainders_.push_back(static_cast<float>(std::round(exact) - exact));
  }
  geometry_.size.columns += 2 * border;
  for (View& view : geometry_.views) view.row_step = dot(view.row_step - *shift * view.column_step, up) * up;
}

std::vector<float> Shear::applied(std::vector<float> image) const {
  if (remainders_.empty()) return image;
  const auto [columns, rows] = geometry_.size;
  const Index width = std::ssize(image) / rows;
  std::vector<float> shifted(columns * rows);
  std::vector<float> padded(width + kResampleTaps);
  for (Index row = 0; row < rows; ++row) {
    const auto given = std::span(image).subspan(row * width, width);
    std::fill_n(padded.begin(), kResampleRows, given.front());
    std::fill_n(std::ranges::copy(given, padded.begin() + kResampleRows).out, kResampleRows, given.back());
    const float remainder = remainders_[row];
    const auto weights = spline_weights(remainder - std::floor(remainder));
    const float* taps = &padded[remainder < 0 ? 0 : 1];
    float* out = &shifted[row * columns + first_columns_[row]];
    for (Index column = 0; column < width; ++column) {
      float sum = 0;
      for (int tap = 0; tap < kResampleTaps; ++tap) sum += weights[tap] * taps[column + tap];
      out[column] = sum;
    }
  }
  return shifted;
}

}  // namespace recon
