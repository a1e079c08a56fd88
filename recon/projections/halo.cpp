#include "recon/projections/halo.hpp"

#include "recon/core/vec3.hpp"

namespace recon {
namespace {

/// Gives the share that goes from each of so many places to each. What leaves the image is lost.
std::vector<float> spreading(Index count, double width) {
  const auto bell = [&](Index distance) {
    return math::exp(-0.5 * math::pow(static_cast<double>(distance) / width, 2));
  };
  // A detector with one row stands for a sample that is the same above and below.
  const double sum = count == 1 ? 1 : std::max(width * std::sqrt(2 * kPi), 1 + 2 * bell(1) + 2 * bell(2));
  std::vector<float> shares(count * count);
  for (Index n = 0; n < count * count; ++n) shares[n] = static_cast<float>(bell(n / count - n % count) / sum);
  return shares;
}

/// The second matrix has so many columns.
std::vector<float> matrix_product(const std::vector<float>& a, const std::vector<float>& b, Index columns) {
  const Index inner = std::ssize(b) / columns;
  std::vector<float> product(std::ssize(a) / inner * columns);
  for (Index n = 0; n < std::ssize(a); ++n) {
    float* sums = &product[n / inner * columns];
    const float* terms = &b[n % inner * columns];
    for (Index column = 0; column < columns; ++column) sums[column] += a[n] * terms[column];
  }
  return product;
}

}  // namespace

Halo::Halo(const Geometry& geometry, double width_mm) {
  const ImageSize block = block_of(geometry.size);
  const auto [across, down] = geometry.views.front().pixel_mm();
  across_ = spreading(geometry.size.columns / block.columns,
                      width_mm / across / static_cast<double>(block.columns));
  down_ = spreading(geometry.size.rows / block.rows, width_mm / down / static_cast<double>(block.rows));
}

Raster Halo::cast_by(Raster integrals, double share) const {
  for (float& value : integrals.values) value = static_cast<float>(share) * math::exp(-value) * value;
  const Index columns = integrals.size.columns;
  return {integrals.size, matrix_product(down_, matrix_product(integrals.values, across_, columns), columns)};
}

Raster Halo::contained_in(const Raster& integrals, double share) const {
  Raster scatter = cast_by(integrals, share);
  for (int round = 0; round < 2; ++round) {
    std::ranges::transform(integrals.values, scatter.values, scatter.values.begin(), without_scatter);
    scatter = cast_by(std::move(scatter), share);
  }
  return scatter;
}

}  // namespace recon
