#pragma once

// A forward projection is Pad, and then ProjectFans and Resample for each batch of views. The adjoint runs
// their transposes in the opposite order: Spread, GatherFans and Unpad. Every value is gathered by one thread
// in a fixed order, so all devices give the same bits.

#include <variant>

#include "recon/projectors/matched/detector_map.hpp"
#include "recon/projectors/matched/fans.hpp"

namespace recon {

struct FanView {
  DetectorMap map;
  int number;  ///< This is its place among the caller's projections.
  /// These take a line, a plane and 1 to the column of the fan through there times a depth, and to that
  /// depth.
  Triple column;
  Triple depth;
};

/// These are some views, and the working arrays that go with them.
struct FanBatch {
  FanLayout layout;
  int count = 0;
  const FanView* views = nullptr;
  const RayFan* fans = nullptr;  ///< There is one for each column of each view.
  float* rays = nullptr;         ///< There is one for each row of each fan.
  float* voxels = nullptr;

  [[nodiscard]] RECON_FORMULA int fan_at(int view, int column) const {
    return view * layout.columns + column;
  }
  [[nodiscard]] RECON_FORMULA int ray_at(int view, int column) const {
    return fan_at(view, column) * layout.rows;
  }
};

/// This is one of the caller's arrays. Strides count floats.
template <class Value>
struct Strided {
  Value* first = nullptr;
  std::array<Index, 3> strides{};

  RECON_FORMULA Value& operator()(Index i, Index j, Index k) const {
    return first[i * strides[0] + j * strides[1] + k * strides[2]];
  }
};

namespace stages {

using Extent = std::array<int, 3>;

struct Clear {
  float* values;
  Index count;
};

/// This fills the rays with their line integrals.
struct ProjectFans {
  FanBatch batch;
};

/// Each voxel adds up what it gets from the fans of one main axis, by views and then by columns. That sum is
/// then added to it.
struct GatherFans {
  FanBatch batch;
  int axis = 0;
};

// The other stages are called with each index of their extent. The first runs along their output.

struct Pad {
  PaddedLayout layout;
  float* padded = nullptr;
  Strided<const float> volume;  ///< Its axes are the layout's length, lines and planes.

  [[nodiscard]] RECON_FORMULA Extent extent() const { return {layout.length, layout.lines, layout.planes}; }
  RECON_FORMULA void operator()(int along, int line, int plane) const {
    padded[layout.start(line, plane) + along] = volume(along, line, plane);
  }
};

struct Unpad {
  PaddedLayout layout;
  const float* padded = nullptr;
  Strided<float> volume;  ///< This is as in Pad.
  bool adds = false;

  [[nodiscard]] RECON_FORMULA Extent extent() const { return {layout.lines, layout.length, layout.planes}; }
  RECON_FORMULA void operator()(int line, int along, int plane) const {
    float& voxel = volume(along, line, plane);
    voxel = padded[layout.start(line, plane) + along] + (adds ? voxel : 0);
  }
};

RECON_FORMULA int nearest_index(float at) { return static_cast<int>(std::floor(at + 0.5F)); }

/// Returns the indices below `count` that lie from `low` to `high`.
RECON_FORMULA std::array<int, 2> indices_within(float low, float high, int count) {
  const auto clamped = [&](float at) {
    return static_cast<int>(std::fmin(std::fmax(at, 0.0F), static_cast<float>(count)));
  };
  return {clamped(std::ceil(low)), clamped(std::floor(high) + 1)};
}

/// This gives each pixel of the real detectors the value of the upright ones there.
struct Resample {
  FanBatch batch;
  int columns = 0;
  int rows = 0;
  Strided<float> projections;  ///< Its axes are views, rows and columns.

  [[nodiscard]] RECON_FORMULA Extent extent() const { return {columns, rows, batch.count}; }
  RECON_FORMULA void operator()(int column, int row, int view) const {
    const FanView& own = batch.views[view];
    const auto [u, v] = own.map.upright_pixel(column, row);
    float sum = 0;
    if (own.map.aligned) {
      sum = batch.rays[batch.ray_at(view, nearest_index(u)) + nearest_index(v)];
    } else {
      const auto [left, right] = indices_within(u - 2, u + 2, batch.layout.columns);
      const auto [low, high] = indices_within(v - 2, v + 2, batch.layout.rows);
      for (int i = left; i < right; ++i) {
        float in_fan = 0;
        for (int j = low; j < high; ++j)
          in_fan =
              fused(cubic_weight(v - static_cast<float>(j)), batch.rays[batch.ray_at(view, i) + j], in_fan);
        sum = fused(cubic_weight(u - static_cast<float>(i)), in_fan, sum);
      }
    }
    projections(own.number, row, column) = sum;
  }
};

/// This is the transpose of Resample. It also weights each ray by the length of its samples.
struct Spread {
  FanBatch batch;
  int columns = 0;
  int rows = 0;
  Strided<const float> projections;

  [[nodiscard]] RECON_FORMULA Extent extent() const {
    return {batch.layout.rows, batch.layout.columns, batch.count};
  }
  RECON_FORMULA void operator()(int row, int column, int view) const {
    const RayFan& fan = batch.fans[batch.fan_at(view, column)];
    const FanView& own = batch.views[view];
    const auto u = static_cast<float>(column);
    const auto v = static_cast<float>(row);
    float sum = 0;
    if (fan.first < fan.end)
      sum = (own.map.aligned ? same_pixel(own, u, v) : pixels_near(own, u, v)) *
            batch.layout.sample_mm(fan, row);
    batch.rays[batch.ray_at(view, column) + row] = sum;
  }

 private:
  [[nodiscard]] RECON_FORMULA float same_pixel(const FanView& view, float u, float v) const {
    const auto [column, row] = view.map.real_pixel(u, v);
    const auto nearest = [](float at, int count) {
      return at > -0.5F && at < static_cast<float>(count) - 0.5F ? nearest_index(at) : -1;
    };
    const int i = nearest(column, columns);
    const int j = nearest(row, rows);
    return i >= 0 && j >= 0 ? projections(view.number, j, i) : 0;
  }

  [[nodiscard]] RECON_FORMULA float pixels_near(const FanView& view, float u, float v) const {
    constexpr float kReach = 2.02F;
    DetectorMap::Pair least{HUGE_VALF, HUGE_VALF};
    DetectorMap::Pair most{-HUGE_VALF, -HUGE_VALF};
    for (int corner = 0; corner < 4; ++corner) {
      const DetectorMap::Pair pixel =
          view.map.real_pixel(u + (corner % 2 == 0 ? -kReach : kReach), v + (corner < 2 ? -kReach : kReach));
      for (int n = 0; n < 2; ++n) {
        least[n] = std::fmin(least[n], pixel[n]);
        most[n] = std::fmax(most[n], pixel[n]);
      }
    }
    const auto [left, right] = indices_within(least[0], most[0], columns);
    const auto [top, bottom] = indices_within(least[1], most[1], rows);
    float sum = 0;
    for (int row = top; row < bottom; ++row) {
      for (int column = left; column < right; ++column) {
        const auto [at_u, at_v] = view.map.upright_pixel(column, row);
        sum = fused(cubic_weight(at_u - u) * cubic_weight(at_v - v), projections(view.number, row, column),
                    sum);
      }
    }
    return sum;
  }
};

}  // namespace stages

using MatchedStage = std::variant<stages::Clear, stages::Pad, stages::ProjectFans, stages::Resample,
                                  stages::Spread, stages::GatherFans, stages::Unpad>;

}  // namespace recon
