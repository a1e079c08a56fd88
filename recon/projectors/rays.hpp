#pragma once

// This file holds what the two projectors need of a view, and the path of a ray through the voxels (Joseph's
// method).  The forward projector gives line integrals times the cosine between the ray and the detector's
// normal. The transpose of that is, but for the interpolation, the plain sum over views of the pixel that a
// voxel meets, over the square of its depth.

#include <array>
#include <cmath>
#include <vector>

#include "recon/core/arithmetic.hpp"
#include "recon/projectors/padded_layout.hpp"

namespace recon {

using Triple = std::array<float, 3>;

/// Returns a line, a plane and a place along the line, counted from the middle of the padded layout.
RECON_HOST_DEVICE inline Triple from_middle(const PaddedLayout& layout, const std::array<int, 3>& index) {
  const auto centred = [](int at, int count) {
    return static_cast<float>(at) - static_cast<float>(count - 1) / 2;
  };
  return {centred(index[0], layout.lines), centred(index[1], layout.planes),
          centred(index[2], layout.length)};
}

/// All coordinates are in voxels along x, y and z, and count the border.
struct RayView {
  /// A sheet is a value for the detector's centre, and its change for each column and each row.
  struct Sheet {
    Triple centre;
    Triple per_column;
    Triple per_row;

    [[nodiscard]] RECON_HOST_DEVICE Triple at(float column, float row) const {
      Triple value{};
      for (int n = 0; n < 3; ++n)
        value[n] = std::fma(row, per_row[n], std::fma(column, per_column[n], centre[n]));
      return value;
    }
  };
  Sheet point;      ///< It lies on the ray and near the volume, so that a far source costs no precision.
  Sheet direction;  ///< This is the ray's change for each millimetre of depth.
  Triple source;
};

/// This takes a voxel, counted from the grid's middle, to (u w, v w, w). u and v run from 0 to 1 across the
/// columns and the rows with their border, and the voxel's weight is 1 / w^2.
struct alignas(16) PixelMatrix {
  std::array<float, 4> u;
  std::array<float, 4> v;
  std::array<float, 4> w;

  /// A voxel with a lower w lies within a few voxels of the source's plane, or behind it.
  [[nodiscard]] RECON_FORMULA float least_w() const {
    return 4 * (std::fabs(w[0]) + std::fabs(w[1]) + std::fabs(w[2]));
  }
};

/// This describes a scan and a grid, as the projectors see them.
struct ProjectorGeometry {
  PaddedLayout volume;
  PaddedLayout views;
  std::vector<RayView> rays;
  std::vector<PixelMatrix> matrices;
  bool upright = true;       ///< Every detector's columns run along z.
  bool near_source = false;  ///< Some voxel may have less than a view's least w.

  ProjectorGeometry(const Geometry& geometry, const VolumeGrid& grid);
};

/// Gives the cosine by which the forward projector weights each pixel of a row.
struct RowCosines {
  float depth;
  std::array<float, 3> squared_length;  ///< That of a ray is this polynomial in its column.

  [[nodiscard]] RECON_HOST_DEVICE float at(int column) const {
    const auto c = static_cast<float>(column);
    return depth / std::sqrt(squared_length[0] + c * (squared_length[1] + c * squared_length[2]));
  }
};

std::vector<RowCosines> row_cosines(const Geometry& geometry, const View& view);
/// Computes them for all pixels, row by row.
void ray_cosines(const Geometry& geometry, const View& view, std::span<float> out);

/// Sample m lies in one plane of voxels across the ray's main direction, at `start + m * slope` along the two
/// other axes, a and b. Samples are in the order of rising y, so that a sum can go on from slab to slab.
struct GridRay {
  int first = 0;
  int end = 0;
  std::array<float, 2> start{};
  std::array<float, 2> slope{};
  std::array<unsigned, 2> stride{};
  unsigned offset = 0;  ///< This leads from the slab's first plane to that of sample 0. It may wrap round.
  unsigned step = 0;
  float sample_mm = 0;  ///< Each sample stands for this much depth.

  /// Keeps the samples at which `from + m * change`, as floats give it, lies in [low, high).
  RECON_HOST_DEVICE void clip(float from, float change, float low, float high) {
    constexpr float kSlack = 0.02F;
    const auto inside = [&](int m) {
      const float at = std::fma(static_cast<float>(m), change, from);
      return at >= low && at < high;
    };
    if (first >= end || (inside(first) && inside(end - 1))) return;
    const float inverse = 1 / (std::fabs(change) > 1e-12F ? change : 1e-12F);
    const float one = (low - kSlack - from) * inverse;
    const float other = (high + kSlack - from) * inverse;
    const auto within = [&](float m) {
      return static_cast<int>(std::fmin(std::fmax(m, static_cast<float>(first)), static_cast<float>(end)));
    };
    end = within(std::fmax(one, other) + 2);
    first = within(std::fmin(one, other));
    while (first < end && !inside(first)) ++first;
    while (first < end && !inside(end - 1)) --end;
  }

  [[nodiscard]] RECON_HOST_DEVICE float length_mm() const {
    return static_cast<float>(end - first) * sample_mm;
  }
};

/// Returns the samples whose y, with the border, lies in `slab`. They need only the planes from slab.begin to
/// slab.end, both included.
RECON_HOST_DEVICE inline GridRay trace(const RayView& view, const PaddedLayout& views, int column, int row,
                                       const PaddedLayout& volume, Range slab) {
  const Triple from_centre = from_middle(views, {column, 0, row});
  const Triple p = view.point.at(from_centre[0], from_centre[2]);
  const Triple d = view.direction.at(from_centre[0], from_centre[2]);
  const bool steep = std::fabs(d[2]) > std::fmax(std::fabs(d[0]), std::fabs(d[1]));
  const bool along_y = !steep && std::fabs(d[1]) >= std::fabs(d[0]);
  // This puts the main axis first, then a and b.
  const auto ordered = [&](auto x, auto y, auto z) {
    return steep ? std::array{z, y, x} : std::array{along_y ? y : x, along_y ? x : y, z};
  };
  const Triple point = ordered(p[0], p[1], p[2]);
  const Triple direction = ordered(d[0], d[1], d[2]);
  const auto count = ordered(volume.lines, volume.planes, volume.length);
  const auto plane = static_cast<unsigned>(volume.plane_floats());
  const auto stride = ordered(static_cast<unsigned>(volume.pitch()), plane, 1U);

  const bool rising = along_y || (d[1] >= 0) == (direction[0] >= 0);
  const float sign = rising ? 1 : -1;
  const int first_plane = rising ? 1 : count[0];
  const float inverse = 1 / direction[0];
  GridRay ray;
  ray.end = count[0];
  ray.stride = {stride[1], stride[2]};
  ray.offset = static_cast<unsigned>(first_plane) * stride[0] - static_cast<unsigned>(slab.begin) * plane;
  ray.step = rising ? stride[0] : 0U - stride[0];
  ray.sample_mm = std::fabs(inverse);
  for (int n = 0; n < 2; ++n) {
    const float slope = direction[n + 1] * inverse;
    ray.start[n] = std::fma(static_cast<float>(first_plane) - point[0], slope, point[n + 1]);
    ray.slope[n] = sign * slope;
    ray.clip(ray.start[n], ray.slope[n], 0, static_cast<float>(count[n + 1] + 1));
  }
  const float outwards = direction[0] > 0 ? 1 : -1;
  const float source = ordered(view.source[0], view.source[1], view.source[2])[0];
  ray.clip(outwards * (static_cast<float>(first_plane) - source), outwards * sign, 0, 1e30F);
  ray.clip(along_y ? 1 : ray.start[0], along_y ? 1 : ray.slope[0], static_cast<float>(slab.begin),
           static_cast<float>(slab.end));
  return ray;
}

/// Applies one row of a PixelMatrix to a voxel.
template <class Real>
RECON_FORMULA Real applied(const std::array<float, 4>& row, Real x, Real y, Real z) {
  return fused(row[0], x, fused(row[1], y, fused(row[2], z, row[3])));
}

/// A tile is a box of voxels, counted from the grid's middle.
struct VoxelTile {
  Triple middle;
  Triple half{};

  RECON_HOST_DEVICE VoxelTile(const PaddedLayout& volume, const std::array<int, 3>& corner,
                              const std::array<int, 3>& size)
      : middle(from_middle(volume, corner)) {
    for (int n = 0; n < 3; ++n) middle[n] += half[n] = static_cast<float>(size[n] - 1) / 2;
  }

  /// Returns the greatest value in the box of this mixture of the matrix's rows.
  [[nodiscard]] RECON_HOST_DEVICE float most(const PixelMatrix& m, float u, float v, float w) const {
    std::array<float, 4> row{};
    for (int n = 0; n < 4; ++n) row[n] = u * m.u[n] + v * m.v[n] + w * m.w[n];
    return applied(row, middle[0], middle[1], middle[2]) + std::fabs(row[0]) * half[0] +
           std::fabs(row[1]) * half[1] + std::fabs(row[2]) * half[2];
  }

  /// A view that does not see a tile would add exactly 0 to each voxel, so the tiles' shape changes no bit.
  [[nodiscard]] RECON_HOST_DEVICE bool is_seen_by(const PixelMatrix& m) const {
    constexpr float kSlack = 1.0F / 512;
    return most(m, 0, 0, 1) > 0 && most(m, 1, 0, kSlack) > 0 && most(m, -1, 0, 1 + kSlack) > 0 &&
           most(m, 0, 1, kSlack) > 0 && most(m, 0, -1, 1 + kSlack) > 0;
  }
};

/// A slab of the volume begins at a multiple of this, so that it cuts no tile of a back-projector.
inline constexpr Index kSlabGranule = 16;

/// A job covers some planes of a volume and some views, each with the border before and after. Both arrays
/// have fewer than 2^31 values.
struct ProjectorJob {
  PaddedLayout volume;
  PaddedLayout views;
  Range planes;
  Range batch;
  float* voxels = nullptr;  ///< It starts at the plane before planes.begin.
  float* pixels = nullptr;  ///< It starts at the view before batch.begin.
  bool upright = false;     ///< This is as in ProjectorGeometry.
  bool adds = false;        ///< If set, back-projection adds to the sums that are there.

  /// Returns the slab for trace(). The last slab also takes the samples between its last plane and the
  /// border.
  [[nodiscard]] RECON_HOST_DEVICE Range sampled() const {
    return {planes.begin, planes.end + (is_last() ? 1 : 0)};
  }
  [[nodiscard]] RECON_HOST_DEVICE bool is_last() const { return planes.end == volume.planes; }
};

}  // namespace recon
