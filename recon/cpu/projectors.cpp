// A vector holds consecutive rays, or voxels, of as many lines as fill it.

#include "recon/cpu/projectors.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/cpu/projectors.cpp"
#include <hwy/foreach_target.h>

#include "recon/cpu/cells.hpp"

HWY_BEFORE_NAMESPACE();
namespace recon::cpu::HWY_NAMESPACE {
namespace {

/// Lanes that would be left over at the end of a long line repeat its last value, so that a vector stays in
/// it.
constexpr int lanes_for(int length) {
  return length > kLanes / 2 ? static_cast<int>(round_up(length, kLanes)) : length;
}

/// Returns the least of the active values in the first lane, and the greatest in the others.
HWY_INLINE Ints extremes_of(hn::Mask<decltype(kI)> active, Ints values) {
  const Ints greatest = hn::MaxOfLanes(kI, hn::IfThenElseZero(active, values));
  return hn::IfThenElse(hn::FirstN(kI, 1), hn::MinOfLanes(kI, hn::IfThenElse(active, values, greatest)),
                        greatest);
}

template <bool Adjacent>
void add_samples(const ProjectorJob& job, const std::array<GridRay, kLanes>& rays,
                 std::array<float, kLanes>& sums) {
  const auto floats_of = [&](const auto& part) HWY_ATTR {
    std::array<float, kLanes> values{};
    for (int n = 0; n < kLanes; ++n) values[n] = static_cast<float>(part(rays[n]));
    return load(values.data());
  };
  const auto ints_of = [&](const auto& part) HWY_ATTR {
    std::array<std::int32_t, kLanes> values{};
    for (int n = 0; n < kLanes; ++n) values[n] = static_cast<std::int32_t>(part(rays[n]));
    return load(values.data());
  };
  int first = INT32_MAX;
  int end = 0;
  for (const GridRay& ray : rays) {
    if (ray.first >= ray.end) continue;
    first = std::min(first, ray.first);
    end = std::max(end, ray.end);
  }
  const Floats own_first = floats_of([](const GridRay& ray) { return ray.first; });
  const Floats own_end = floats_of([](const GridRay& ray) { return ray.end; });
  const Floats start_a = floats_of([](const GridRay& ray) { return ray.start[0]; });
  const Floats start_b = floats_of([](const GridRay& ray) { return ray.start[1]; });
  const Floats slope_a = floats_of([](const GridRay& ray) { return ray.slope[0]; });
  const Floats slope_b = floats_of([](const GridRay& ray) { return ray.slope[1]; });
  const Ints stride_a = ints_of([](const GridRay& ray) { return ray.stride[0]; });
  const Ints stride_b = ints_of([](const GridRay& ray) { return ray.stride[1]; });
  const Ints step = ints_of([](const GridRay& ray) { return ray.step; });
  Ints offset =
      ints_of([&](const GridRay& ray) { return ray.offset + static_cast<unsigned>(first) * ray.step; });
  Floats sum = load(sums.data());
  for (int n = first; n < end; ++n, offset = hn::Add(offset, step)) {
    const Floats m = static_cast<float>(n);
    const FloatMask inside = hn::And(m.lanes >= own_first.lanes, m.lanes < own_end.lanes);
    const Cells a = Cells::at(only_where(inside, fused(m, slope_a, start_a)));
    const Cells b = Cells::at(only_where(inside, fused(m, slope_b, start_b)));
    Ints at = hn::Add(hn::MulAdd(a.whole, stride_a, offset), Adjacent ? b.whole : hn::Mul(b.whole, stride_b));
    // Lanes outside their ray read what another lane does.
    const auto reads = hn::RebindMask(kI, inside);
    if (!hn::AllTrue(kI, reads))
      at = hn::IfThenElse(reads, at, Adjacent ? extremes_of(reads, at) : hn::Zero(kI));
    sum = sum +
          only_where(inside, bilinear(corners<Adjacent>(job.voxels, at, stride_a, stride_b), a.part, b.part));
  }
  store(sum, sums.data());
}

HWY_FLATTEN void project_columns(const ProjectorJob& job, const RayView& view_rays, int view,
                                 int first_column) {
  const int rows = job.views.length;
  const int lanes = lanes_for(rows);
  const int count = std::min(kProjectedColumns, job.views.lines - first_column) * lanes;
  for (int start = 0; start < count; start += kLanes) {
    std::array<GridRay, kLanes> rays{};
    std::array<float*, kLanes> pixels{};
    std::array<float, kLanes> sums{};
    const int used = std::min(kLanes, count - start);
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

template <bool Upright>
HWY_FLATTEN void add_to_tile(const ProjectorJob& job, std::span<const PixelMatrix> matrices,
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

  const Ints pitch = ints(job.views.pitch());
  const float layer = from_middle(job.volume, corner)[2];
  for (Index view = 0; view < std::ssize(matrices); ++view) {
    const PixelMatrix m = matrices[view];
    if (!tile.is_seen_by(m)) continue;
    const float* image = job.pixels + (view + 1) * job.views.plane_floats();
    for (int n = 0; n < count; n += kLanes) {
      const Floats z = load(&places[2][n]);
      const PixelHit<Floats> hit =
          pixel_hit<true, Floats>(m, load(&places[0][n]), load(&places[1][n]), Upright ? layer : z);
      const Cells column = Cells::at_share(hit.u, job.views.lines);
      const Cells row = Cells::at_share(Upright ? v_in_layer(m, hit, z - layer) : hit.v, job.views.length);
      const Corners<Floats> pixels = corners<true>(image, column.whole * pitch + row.whole, pitch, ints(1));
      store(Upright ? add_upright_pixel(load(&sums[n]), hit, pixels, column.part, row.part)
                    : add_pixel(load(&sums[n]), hit, pixels, column.part, row.part),
            &sums[n]);
    }
  }
  for_each_voxel(
      [&](int n, const std::array<int, 3>& /*index*/, float& voxel) { voxel = stored_sum(sums[n]); });
}

void back_project_tile(const ProjectorJob& job, std::span<const PixelMatrix> matrices,
                       const std::array<int, 3>& corner) {
  job.upright ? add_to_tile<true>(job, matrices, corner) : add_to_tile<false>(job, matrices, corner);
}

}  // namespace
}  // namespace recon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace recon::cpu {

ProjectorKernels projector_kernels(SimdLevel level) {
  return {RECON_AT_LEVEL(level, project_columns), RECON_AT_LEVEL(level, back_project_tile)};
}

}  // namespace recon::cpu
#endif
