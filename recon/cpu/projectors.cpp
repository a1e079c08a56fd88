// A vector holds consecutive rays, or voxels, of as many lines as fill it.

#include "recon/cpu/projectors.hpp"

// Highway includes this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/projectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr int kWidth = static_cast<int>(hn::MaxLanes(kFloats));
using FloatLanes = hn::Vec<decltype(kFloats)>;
using IntLanes = hn::Vec<decltype(kInts)>;

struct Cells {
  IntLanes whole;
  FloatLanes part;

  HWY_INLINE explicit Cells(FloatLanes position)
      : whole(hn::ConvertInRangeTo(kInts, position)),
        part(hn::Sub(position, hn::ConvertTo(kFloats, whole))) {}
};

/// Lanes that would be left over at the end of a long line repeat its last value, so that a vector stays in
/// it.
constexpr int lanes_for(int length) {
  return length > kWidth / 2 ? static_cast<int>(round_up(length, kWidth)) : length;
}

/// `Adjacent` says that a's stride is the same in all lanes, and that b's is 1.
template <bool Adjacent>
HWY_INLINE FloatLanes bilinear(const float* values, IntLanes at, IntLanes stride_a, IntLanes stride_b,
                               const Cells& a, const Cells& b) {
  FloatLanes near_low;
  FloatLanes near_high;
  FloatLanes far_low;
  FloatLanes far_high;
  // Mostly all lanes meet one short stretch of a line, and picking from that is much quicker than gathering.
  const IntLanes first = hn::Min(hn::BroadcastLane<0>(at), hn::BroadcastLane<kWidth - 1>(at));
  const IntLanes place = hn::Sub(at, first);
  const hn::RebindToUnsigned<decltype(kInts)> whole;
  const auto within = hn::Lt(hn::BitCast(whole, place), hn::Set(whole, 2 * kWidth - 1));
  if (Adjacent && hn::AllTrue(whole, within)) {
    const auto pick = [&](const float* line, IntLanes index) HWY_ATTR {
      return hn::TwoTablesLookupLanes(kFloats, hn::LoadU(kFloats, line), hn::LoadU(kFloats, line + kWidth),
                                      hn::IndicesFromVec(kFloats, index));
    };
    const float* near = values + hn::GetLane(first);
    const float* far = near + hn::GetLane(stride_a);
    const IntLanes next = hn::Add(place, hn::Set(kInts, 1));
    near_low = pick(near, place);
    near_high = pick(near, next);
    far_low = pick(far, place);
    far_high = pick(far, next);
  } else {
    near_low = hn::GatherIndex(kFloats, values, at);
    near_high = hn::GatherIndex(kFloats, values, hn::Add(at, stride_b));
    far_low = hn::GatherIndex(kFloats, values, hn::Add(at, stride_a));
    far_high = hn::GatherIndex(kFloats, values, hn::Add(hn::Add(at, stride_a), stride_b));
  }
  const FloatLanes low = hn::MulAdd(a.part, hn::Sub(far_low, near_low), near_low);
  const FloatLanes high = hn::MulAdd(a.part, hn::Sub(far_high, near_high), near_high);
  return hn::MulAdd(b.part, hn::Sub(high, low), low);
}

/// Returns the least of the active values in the first lane, and the greatest in the others.
HWY_INLINE IntLanes extremes_of(hn::Mask<decltype(kInts)> active, IntLanes values) {
  const IntLanes greatest = hn::MaxOfLanes(kInts, hn::IfThenElseZero(active, values));
  return hn::IfThenElse(hn::FirstN(kInts, 1), hn::MinOfLanes(kInts, hn::IfThenElse(active, values, greatest)),
                        greatest);
}

template <bool Adjacent>
void add_samples(const ProjectorJob& job, const std::array<GridRay, kWidth>& rays,
                 std::array<float, kWidth>& sums) {
  const auto floats = [&](const auto& part) HWY_ATTR {
    std::array<float, kWidth> values{};
    for (int n = 0; n < kWidth; ++n) values[n] = static_cast<float>(part(rays[n]));
    return hn::LoadU(kFloats, values.data());
  };
  const auto ints = [&](const auto& part) HWY_ATTR {
    std::array<std::int32_t, kWidth> values{};
    for (int n = 0; n < kWidth; ++n) values[n] = static_cast<std::int32_t>(part(rays[n]));
    return hn::LoadU(kInts, values.data());
  };
  int first = INT32_MAX;
  int end = 0;
  for (const GridRay& ray : rays) {
    if (ray.first >= ray.end) continue;
    first = std::min(first, ray.first);
    end = std::max(end, ray.end);
  }
  const FloatLanes own_first = floats([](const GridRay& ray) { return ray.first; });
  const FloatLanes own_end = floats([](const GridRay& ray) { return ray.end; });
  const FloatLanes start_a = floats([](const GridRay& ray) { return ray.start[0]; });
  const FloatLanes start_b = floats([](const GridRay& ray) { return ray.start[1]; });
  const FloatLanes slope_a = floats([](const GridRay& ray) { return ray.slope[0]; });
  const FloatLanes slope_b = floats([](const GridRay& ray) { return ray.slope[1]; });
  const IntLanes stride_a = ints([](const GridRay& ray) { return ray.stride[0]; });
  const IntLanes stride_b = ints([](const GridRay& ray) { return ray.stride[1]; });
  const IntLanes step = ints([](const GridRay& ray) { return ray.step; });
  IntLanes offset =
      ints([&](const GridRay& ray) { return ray.offset + static_cast<unsigned>(first) * ray.step; });
  FloatLanes sum = hn::LoadU(kFloats, sums.data());
  for (int n = first; n < end; ++n, offset = hn::Add(offset, step)) {
    const FloatLanes m = hn::Set(kFloats, static_cast<float>(n));
    auto inside = hn::And(hn::Ge(m, own_first), hn::Lt(m, own_end));
    const Cells a(hn::IfThenElseZero(inside, hn::MulAdd(m, slope_a, start_a)));
    const Cells b(hn::IfThenElseZero(inside, hn::MulAdd(m, slope_b, start_b)));
    IntLanes at =
        hn::Add(hn::MulAdd(a.whole, stride_a, offset), Adjacent ? b.whole : hn::Mul(b.whole, stride_b));
#if !HWY_NATIVE_FMA
    // Rays were clipped with a fused sum. Without one, a sample may round onto the border, which holds 0 and
    // has no neighbour beyond it.
    const Index floats_left = job.volume.floats() - job.planes.begin * job.volume.plane_floats();
    const IntLanes room = hn::Set(kInts, static_cast<std::int32_t>(std::min<Index>(floats_left, INT32_MAX)));
    inside = hn::And(inside, hn::RebindMask(kFloats, hn::Lt(at, hn::Sub(room, hn::Add(stride_a, stride_b)))));
#endif
    // Lanes outside their ray read what another lane does.
    const auto reads = hn::RebindMask(kInts, inside);
    if (!hn::AllTrue(kInts, reads))
      at = hn::IfThenElse(reads, at, Adjacent ? extremes_of(reads, at) : hn::Zero(kInts));
    const FloatLanes value = bilinear<Adjacent>(job.voxels, at, stride_a, stride_b, a, b);
    sum = hn::Add(sum, hn::IfThenElseZero(inside, value));
  }
  hn::StoreU(sum, kFloats, sums.data());
}

HWY_FLATTEN void project_columns(const ProjectorJob& job, const RayView& view_rays, int view,
                                 int first_column) {
  const int rows = job.views.length;
  const int lanes = lanes_for(rows);
  const int count = std::min(kProjectedColumns, job.views.lines - first_column) * lanes;
  for (int start = 0; start < count; start += kWidth) {
    std::array<GridRay, kWidth> rays{};
    std::array<float*, kWidth> pixels{};
    std::array<float, kWidth> sums{};
    const int used = std::min(kWidth, count - start);
    bool mixed = false;
    for (int n = 0; n < used; ++n) {
      const int column = first_column + (start + n) / lanes;
      const int row = std::min((start + n) % lanes, rows - 1);
      rays[n] = trace(view_rays, job.views, column, row, job.volume, job.sampled());
      pixels[n] = job.pixels + job.views.start(column, view) + row;
      sums[n] = job.planes.begin > 0 ? *pixels[n] : 0;
      mixed = mixed || rays[n].stride[1] != 1 || rays[n].stride[0] != rays[0].stride[0];
    }
    mixed ? add_samples<false>(job, rays, sums) : add_samples<true>(job, rays, sums);
    for (int n = 0; n < used; ++n) *pixels[n] = job.is_last() ? sums[n] * rays[n].sample_mm : sums[n];
  }
}

HWY_FLATTEN void back_project_tile(const ProjectorJob& job, std::span<const PixelMatrix> matrices,
                                   const std::array<int, 3>& corner) {
  constexpr int kMostVoxels = kBackTileSide * kBackTileSide * kBackTileDepth;
  const std::array size{std::min(kBackTileSide, job.volume.lines - corner[0]),
                        std::min(kBackTileSide, job.volume.planes - corner[1]),
                        std::min(kBackTileDepth, job.volume.length - corner[2])};
  const int lanes = lanes_for(size[2]);
  const int count = size[0] * size[1] * lanes;
  const auto for_each_voxel = [&](const auto& visit) {
    for (int line = 0, n = 0; line < size[0] * size[1]; ++line) {
      const int i = corner[0] + line % size[0];
      const int j = corner[1] + line / size[0];
      float* voxels = job.voxels + job.volume.start(i, j - job.planes.begin);
      for (int lane = 0; lane < lanes; ++lane) {
        const int k = corner[2] + std::min(lane, size[2] - 1);
        visit(n++, std::array{i, j, k}, voxels[k]);
      }
    }
  };
  const VoxelTile tile(job.volume, corner, size);
  std::array<std::array<float, kMostVoxels>, 3> places{};
  std::array<float, kMostVoxels> sums{};
  for_each_voxel([&](int n, const std::array<int, 3>& index, float voxel) {
    for (int axis = 0; axis < 3; ++axis) places[axis][n] = from_middle(job.volume, index)[axis];
    sums[n] = job.adds ? voxel : 0;
  });

  const FloatLanes one = hn::Set(kFloats, 1);
  const IntLanes pitch = hn::Set(kInts, job.views.pitch());
  for (Index view = 0; view < std::ssize(matrices); ++view) {
    const PixelMatrix m = matrices[view];
    if (!tile.is_seen_by(m)) continue;
    const float* image = job.pixels + (view + 1) * job.views.plane_floats();
    for (int n = 0; n < count; n += kWidth) {
      const auto apply = [&](const std::array<float, 4>& row) HWY_ATTR {
        FloatLanes value = hn::Set(kFloats, row[3]);
        for (int axis = 0; axis < 3; ++axis)
          value = hn::MulAdd(hn::Set(kFloats, row[axis]), hn::LoadU(kFloats, &places[axis][n]), value);
        return value;
      };
      const FloatLanes inverse = hn::Div(one, apply(m.w));
      const auto cells = [&](const std::array<float, 4>& row, int pixels) HWY_ATTR {
        const FloatLanes share = hn::Mul(apply(row), inverse);
        const FloatLanes within = hn::Min(hn::IfThenElseZero(hn::Gt(share, hn::Zero(kFloats)), share), one);
        return Cells(hn::Mul(within, hn::Set(kFloats, static_cast<float>(pixels + 1))));
      };
      const Cells column = cells(m.u, job.views.lines);
      const Cells row = cells(m.v, job.views.length);
      const FloatLanes value = bilinear<true>(image, hn::MulAdd(column.whole, pitch, row.whole), pitch,
                                              hn::Set(kInts, 1), column, row);
      hn::StoreU(hn::MulAdd(hn::Mul(inverse, inverse), value, hn::LoadU(kFloats, &sums[n])), kFloats,
                 &sums[n]);
    }
  }
  for_each_voxel([&](int n, const std::array<int, 3>& /*index*/, float& voxel) { voxel = sums[n]; });
}

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

HWY_EXPORT(project_columns);
HWY_EXPORT(back_project_tile);

void project_columns(const ProjectorJob& job, const RayView& rays, int view, int first_column) {
  HWY_DYNAMIC_DISPATCH(project_columns)(job, rays, view, first_column);
}

void back_project_tile(const ProjectorJob& job, std::span<const PixelMatrix> matrices,
                       const std::array<int, 3>& corner) {
  HWY_DYNAMIC_DISPATCH(back_project_tile)(job, matrices, corner);
}

}  // namespace recon::cpu
#endif
