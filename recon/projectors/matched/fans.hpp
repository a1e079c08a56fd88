#pragma once

// These formulas define, to the bit, a projector and its exact transpose (Joseph's method). Each view has an
// upright detector, whose columns run along the volume's lines. So the rays of a column form a flat fan,
// which crosses each plane of voxels in one place. Both directions take their weights from that same
// Crossing.

#include "recon/projectors/ray_math.hpp"

namespace recon {

/// This says where a fan crosses a plane of voxels. All positions count the border.
struct Crossing {
  float across;
  float low;    ///< Row 0 passes at this share of the lines' length.
  float pitch;  ///< Each row passes so much higher than the last.

  template <class Real>
  [[nodiscard]] RECON_FORMULA Real share(Real row) const {
    return fused(row, pitch, low);
  }
};

/// A fan is sampled once in each plane across its main axis, which is the layout's lines or its planes.
struct alignas(16) RayFan {
  /// The planes across the second axis are numbered from here.
  static constexpr int kSecondAxis = 1 << 20;

  Crossing start;
  Crossing slope;
  int first;  ///< It meets the volume, in front of the source, from this plane up to `end`.
  int end;

  [[nodiscard]] RECON_FORMULA int main_axis() const { return first >= kSecondAxis ? 1 : 0; }
  [[nodiscard]] RECON_FORMULA bool crosses(int axis, int plane) const {
    return first <= axis * kSecondAxis + plane && axis * kSecondAxis + plane < end;
  }
  [[nodiscard]] RECON_FORMULA Crossing at(float plane) const {
    return {fused(plane, slope.across, start.across), fused(plane, slope.low, start.low),
            fused(plane, slope.pitch, start.pitch)};
  }
};

/// This describes a volume, and the upright detectors whose columns run along its lines.
struct FanLayout {
  PaddedLayout volume;
  Triple voxel_mm{};  ///< The order is lines, planes, length.
  int columns = 0;
  int rows = 0;

  [[nodiscard]] RECON_FORMULA int count(int axis) const { return axis == 0 ? volume.lines : volume.planes; }
  [[nodiscard]] RECON_FORMULA int stride(int axis) const {
    return axis == 0 ? volume.pitch() : static_cast<int>(volume.plane_floats());
  }
  /// A share of 1 stands for this position along a line.
  [[nodiscard]] RECON_FORMULA float height() const { return static_cast<float>(volume.length + 1); }

  /// Returns the length of a ray from one plane to the next.
  [[nodiscard]] RECON_FORMULA float sample_mm(const RayFan& fan, int row) const {
    const bool second = fan.main_axis() == 1;
    const float ahead = second ? voxel_mm[1] : voxel_mm[0];
    const float aside = (second ? voxel_mm[0] : voxel_mm[1]) * fan.slope.across;
    const float up = voxel_mm[2] * height() * fan.slope.share(static_cast<float>(row));
    return std::sqrt(fused(ahead, ahead, fused(aside, aside, up * up)));
  }

  /// Returns the planes outside which the rays of these rows meet nothing but the border.
  [[nodiscard]] RECON_HOST_DEVICE Range planes_met(const RayFan& fan, int lowest_row, int highest_row) const {
    constexpr float kFar = 1e30F;
    constexpr float kSlack = 0.5F;
    GridRay path{.first = fan.first % RayFan::kSecondAxis, .end = fan.end % RayFan::kSecondAxis};
    const auto clip = [&](int row, float from, float to) {
      const auto at = static_cast<float>(row);
      path.clip(height() * fan.start.share(at), height() * fan.slope.share(at), from, to);
    };
    clip(lowest_row, -kFar, height() + kSlack);
    clip(highest_row, -kSlack, kFar);
    return {path.first, path.end};
  }
};

/// This finds the rows of a fan that pass within one voxel of each voxel of a line.
struct RowWindow {
  float per_voxel;
  float offset;
  int count;

  RECON_FORMULA static RowWindow of(const Crossing& crossing, const FanLayout& layout) {
    const float per_share = 1 / crossing.pitch;
    const float per_voxel = per_share / layout.height();
    const float rounding = 6e-7F * (std::fabs(crossing.low) + 2) * per_share;
    const auto count =
        static_cast<int>(std::fmin(2 * (per_voxel + rounding) + 1, static_cast<float>(layout.rows)));
    const float per_row = 1 / std::fmax(static_cast<float>(layout.rows - count), 1.0F);
    return {per_voxel * per_row, (1 - per_voxel - crossing.low * per_share - rounding) * per_row, count};
  }

  /// This is a share of the last row with which the `count` rows may begin. Each device clamps it to the
  /// range from 0 to 1, and begins at the floor of the exact product.
  template <class Real>
  [[nodiscard]] RECON_FORMULA Real first_row(Real voxel) const {
    return fused(voxel, per_voxel, offset);
  }
};

/// Returns whether any of a fan's rows passes within one voxel of these voxels of a line.
RECON_FORMULA bool reaches(const Crossing& crossing, const FanLayout& layout, int lowest, int highest) {
  return crossing.low * layout.height() < static_cast<float>(highest + 2) &&
         crossing.share(static_cast<float>(layout.rows - 1)) * layout.height() >
             static_cast<float>(lowest - 2);
}

/// Returns how far above a voxel a row passes. The row's weight is 1 less the size of that, if above 0.
template <class Real>
RECON_FORMULA Real rise_above(const Crossing& crossing, float height, Real row, Real voxel) {
  return fused(crossing.share(row), height, -voxel);
}

}  // namespace recon
