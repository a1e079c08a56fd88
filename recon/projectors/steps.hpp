#pragma once

// Steps are all that the iterative methods do besides projecting. Each says what happens to one value, and
// every device runs these same formulas. If a step returns Sums, they are added up.

#include <cfloat>
#include <variant>

#include "recon/projectors/box.hpp"
#include "recon/projectors/rays.hpp"

namespace recon {
namespace steps {

RECON_HOST_DEVICE inline double squared(float value) { return static_cast<double>(value) * value; }

/// The taper weights each ray. A ray counts less near an edge of the detector that crosses the sample.
struct Taper {
  const float* columns;
  const float* rows;
  const int* first_columns;  ///< The columns are counted from here, in each row of a sheared detector.
  Range all;                 ///< A pixel beside these columns holds nothing.
  Range measured;  ///< The other columns hold estimates, whose misfit says nothing about the volume.

  [[nodiscard]] RECON_HOST_DEVICE int column(Spot pixel) const {
    return pixel.line - first_columns[pixel.along];
  }
  [[nodiscard]] RECON_HOST_DEVICE double squared_if_measured(Spot pixel, float misfit) const {
    return measured.contains(column(pixel)) ? squared(misfit) : 0;
  }
  RECON_HOST_DEVICE float operator()(Spot pixel) const {
    return all.contains(column(pixel)) ? columns[column(pixel)] * rows[pixel.along] : 0;
  }
};

/// The coverage is the back-projection of the taper, and a voxel's correction is divided by it. It has a
/// floor, since a voxel that few rays meet must not take up all that they fail to explain.
struct Coverage {
  const float* values;
  float floor;

  RECON_HOST_DEVICE float operator()(Index at) const { return larger(values[at], floor); }
};

// The following steps work on the projections.

struct FillTaper {
  float* out;
  Taper taper;

  RECON_HOST_DEVICE void operator()(Spot p) const { out[p.at] = taper(p); }
};

/// Replaces the model by its misfit, spread along the ray. Sums the squared misfit, and twice the loss.
struct SpreadMisfit {
  float* model;
  const float* measured;
  Taper taper;
  const RayView* rays;
  PaddedLayout views;
  PaddedLayout volume;
  float limit;  ///< A misfit beyond this pulls no harder (Huber's loss).

  RECON_HOST_DEVICE Sums operator()(Spot p) const {
    constexpr int kLeastSamples = 8;  // A ray that clips a corner has as much noise as any other.
    const GridRay ray = trace(rays[p.plane], views, p.line, p.along, volume, {0, volume.planes + 1});
    const float misfit = measured[p.at] - model[p.at];
    const float pull = -larger(-limit, -larger(-limit, misfit));
    const float spread =
        ray.first < ray.end ? taper(p) * pull / larger(ray.length_mm(), kLeastSamples * ray.sample_mm) : 0;
    model[p.at] = spread;
    return {taper.squared_if_measured(p, misfit), static_cast<double>(spread) * (2 * misfit - pull)};
  }
};

/// The ratio of the two sums is the step along `change` that leaves the least misfit.
struct FindStep {
  const float* misfit;
  const float* change;
  Taper taper;

  RECON_HOST_DEVICE Sums operator()(Spot p) const {
    const double weighted = taper(p) * change[p.at];
    return {weighted * misfit[p.at], weighted * change[p.at]};
  }
};

/// Takes that step, sums the squared misfit, and leaves the tapered misfit in `change`.
struct ReduceMisfit {
  float* misfit;
  float* change;
  float step;
  Taper taper;

  RECON_HOST_DEVICE Sums operator()(Spot p) const {
    const float left = misfit[p.at] -= step * change[p.at];
    change[p.at] = taper(p) * left;
    return {taper.squared_if_measured(p, left), 0};
  }
};

// The following steps work on the volume.

/// Sums the result and its square.
struct KeepLarger {
  float* kept;
  const float* other;

  RECON_HOST_DEVICE Sums operator()(Spot v) const {
    const float value = kept[v.at] = larger(kept[v.at], other[v.at]);
    return {value, squared(value)};
  }
};

struct Correct {
  float* voxels;
  const float* correction;
  Coverage coverage;
  float relaxation;
  float least;

  /// NaN passes, so that it is noticed.
  RECON_HOST_DEVICE void operator()(Spot v) const {
    voxels[v.at] = larger(least, voxels[v.at] + relaxation * correction[v.at] / coverage(v.at));
  }
};

struct MeasureGradient {
  const float* gradient;
  Coverage coverage;

  RECON_HOST_DEVICE Sums operator()(Spot v) const { return {squared(gradient[v.at]) / coverage(v.at), 0}; }
};

struct TurnDirection {
  float* direction;
  const float* gradient;
  Coverage coverage;
  float memory;

  RECON_HOST_DEVICE void operator()(Spot v) const {
    direction[v.at] = gradient[v.at] / coverage(v.at) + memory * direction[v.at];
  }
};

struct Advance {
  float* voxels;
  const float* direction;
  float step;

  RECON_HOST_DEVICE void operator()(Spot v) const { voxels[v.at] += step * direction[v.at]; }
};

/// Gives the differences to the next voxel along x, y and z, per length of the voxel's shortest edge.
struct Differences {
  PaddedLayout volume;
  Triple scale;

  [[nodiscard]] RECON_HOST_DEVICE std::array<Index, 3> strides() const {
    return {volume.pitch(), volume.plane_floats(), 1};
  }

  RECON_HOST_DEVICE Triple operator()(const float* voxels, Spot v) const {
    const auto along = [&](int axis, bool inside) {
      return (voxels[v.at + strides()[axis]] - voxels[v.at]) * (inside ? scale[axis] : 0);
    };
    return {along(0, v.line + 1 < volume.lines), along(1, v.plane + 1 < volume.planes),
            along(2, v.along + 1 < volume.length)};
  }
};

RECON_HOST_DEVICE inline float length_of(const Triple& t) {
  return std::sqrt(t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
}

/// Turns a correction into the corrected volume, and sums the total variation before it.
struct FitToData {
  float* correction;
  const float* voxels;
  Coverage coverage;
  Differences differences;

  RECON_HOST_DEVICE Sums operator()(Spot v) const {
    correction[v.at] = voxels[v.at] + correction[v.at] / coverage(v.at);
    return {length_of(differences(voxels, v)), 0};
  }
};

/// The flow is the total variation's dual variable: a vector of at most unit length in each voxel.
struct Flow {
  std::array<float*, 3> parts;
  Differences differences;
  Coverage coverage;
  float weight;
};

struct ApplyFlow {
  float* smoothed;
  const float* fitted;
  Flow flow;

  RECON_HOST_DEVICE void operator()(Spot v) const {
    const auto inflow = [&](int axis) {
      return flow.differences.scale[axis] *
             (flow.parts[axis][v.at] - flow.parts[axis][v.at - flow.differences.strides()[axis]]);
    };
    smoothed[v.at] =
        larger(0, fitted[v.at] + flow.weight * (inflow(0) + inflow(1) + inflow(2)) / flow.coverage(v.at));
  }
};

struct AdjustFlow {
  const float* smoothed;
  Flow flow;
  float rate;  ///< It has been divided by the flow's weight.

  RECON_HOST_DEVICE void operator()(Spot v) const {
    float coverage = flow.coverage(v.at);
    for (const Index stride : flow.differences.strides())
      coverage = -larger(-coverage, -flow.coverage(v.at + stride));
    Triple next = flow.differences(smoothed, v);
    for (int axis = 0; axis < 3; ++axis) next[axis] = flow.parts[axis][v.at] + rate * coverage * next[axis];
    const float shrink = 1 / larger(length_of(next), 1);
    for (int axis = 0; axis < 3; ++axis) flow.parts[axis][v.at] = shrink * next[axis];
  }
};

/// Copies `ahead` to the volume, and moves it on by the momentum. Sums the values and their squares, weighted
/// by the coverage.
struct Extrapolate {
  float* voxels;
  float* ahead;
  const float* coverage;
  float momentum;

  RECON_HOST_DEVICE Sums operator()(Spot v) const {
    const float value = ahead[v.at];
    ahead[v.at] = value + momentum * (value - voxels[v.at]);
    voxels[v.at] = value;
    return {static_cast<double>(coverage[v.at]) * value, coverage[v.at] * squared(value)};
  }
};

/// Extends each line's first and last non-zero value to its ends. It runs on the first spot of each line.
struct Prolong {
  float* voxels;
  int length;

  RECON_HOST_DEVICE void operator()(Spot v) const {
    float* line = voxels + v.at;
    int first = 0;
    int last = length - 1;
    while (first < last && line[first] == 0) ++first;
    while (last > first && line[last] == 0) --last;
    for (int n = 0; n < first; ++n) line[n] = line[first];
    for (int n = last + 1; n < length; ++n) line[n] = line[last];
  }
};

/// This holds the values of a box in another order.
struct Slices {
  float* values;  ///< The box's first spot lies here.
  Box box;
  std::array<Index, 3> strides;  ///< They lead along a line, to the next line and to the next plane.

  /// The slices follow one another, with x fastest.
  static Slices packed(float* values, const Box& box) {
    return {values, box, {box.lines.size() * box.planes.size(), 1, box.lines.size()}};
  }

  [[nodiscard]] RECON_HOST_DEVICE float& operator[](Spot v) const {
    return values[(v.along - box.along.begin) * strides[0] + (v.line - box.lines.begin) * strides[1] +
                  (v.plane - box.planes.begin) * strides[2]];
  }
};

struct TakeSlices {
  float* voxels;
  Slices slices;

  RECON_HOST_DEVICE void operator()(Spot v) const { voxels[v.at] = slices[v]; }
};

struct GiveSlices {
  static constexpr float kUnseen = -FLT_MAX;

  const float* voxels;
  const float* coverage;  ///< It is null if no voxel is to be marked.
  Slices slices;

  RECON_HOST_DEVICE void operator()(Spot v) const {
    slices[v] = coverage != nullptr && coverage[v.at] <= 0 ? +kUnseen : voxels[v.at];
  }
};

}  // namespace steps

using Step = std::variant<steps::FillTaper, steps::SpreadMisfit, steps::FindStep, steps::ReduceMisfit,
                          steps::KeepLarger, steps::Correct, steps::MeasureGradient, steps::TurnDirection,
                          steps::Advance, steps::FitToData, steps::ApplyFlow, steps::AdjustFlow,
                          steps::Extrapolate, steps::Prolong, steps::TakeSlices, steps::GiveSlices>;

template <class Action>
inline constexpr bool kHasSums = std::is_same_v<std::invoke_result_t<Action, Spot>, Sums>;

inline bool has_sums(const Step& step) {
  return std::visit([]<class Action>(const Action& /*action*/) { return kHasSums<Action>; }, step);
}

}  // namespace recon
