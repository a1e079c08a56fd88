#include "recon/iterative/shear.hpp"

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
    : geometry_(std::move(given)),
      first_columns_(geometry_.size.rows),
      given_columns_(geometry_.size.columns) {
  const Vec3 up = grid.axes[2];
  const std::optional<double> shift = columns_a_row(geometry_, up);
  if (!shift || geometry_.size.rows <= kFewRows) return;

  const double middle = static_cast<double>(geometry_.size.rows - 1) / 2;
  const Index border = std::lround(std::abs(*shift) * middle);
  for (Index row = 0; row < geometry_.size.rows; ++row) {
    const double exact = *shift * (static_cast<double>(row) - middle);
    first_columns_[row] = static_cast<int>(border + std::lround(exact));
    // The row's new pixels lie this share of a pixel beyond its given ones.
    const auto remainder = static_cast<float>(std::round(exact) - exact);
    shifts_.push_back({first_columns_[row], (remainder < 0 ? 0 : 1) - kResampleRows,
                       spline_weights(remainder - std::floor(remainder))});
  }
  geometry_.size.columns += 2 * border;
  for (View& view : geometry_.views) view.row_step = dot(view.row_step - *shift * view.column_step, up) * up;
}

std::shared_ptr<float> Shear::applied(const Site& site, std::shared_ptr<float> image) const {
  if (shifts_.empty()) return image;
  const auto [columns, rows] = geometry_.size;
  const auto shifts = site.lend(shifts_);
  auto shifted = site.allocate<float>(columns * rows);
  site.run(steps::ShiftRows{image.get(), given_columns_, shifts.get(), shifted.get(), columns}, rows,
           columns);
  return shifted;
}

}  // namespace recon
