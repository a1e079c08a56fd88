#include "io/volumes/pyramid.hpp"

#include "recon/projections/source.hpp"

namespace recon::io {
namespace {

/// `Sum` holds eight samples together. The last of an odd number counts twice.
template <class Sample, class Sum>
void halve_samples(std::span<const std::byte> bytes, const VolumeGrid& grid, std::span<std::byte> halved) {
  const auto* samples = reinterpret_cast<const Sample*>(bytes.data());
  Sample* out = bytes_as<Sample>(halved).data();
  const Index width = grid.size[0];
  const Index height = grid.size[1];
  const auto depth = static_cast<Index>(bytes.size() / sizeof(Sample)) / grid.slice_voxels();
  std::vector<Sum> sums(round_up(width, 2));
  for (Index k = 0; k < depth; k += 2) {
    for (Index j = 0; j < height; j += 2) {
      const auto line = [&](Index below, Index after) {
        return &samples[(std::min(k + after, depth - 1) * height + std::min(j + below, height - 1)) * width];
      };
      const std::array lines{line(0, 0), line(1, 0), line(0, 1), line(1, 1)};
      for (Index i = 0; i < width; ++i)
        sums[i] = (Sum{lines[0][i]} + lines[1][i]) + (Sum{lines[2][i]} + lines[3][i]);
      sums.back() = sums[width - 1];
      constexpr Sum kToRound = std::is_integral_v<Sum> ? 4 : 0;
      for (Index i = 0; i < std::ssize(sums) / 2; ++i)
        out[i] = static_cast<Sample>((sums[2 * i] + sums[2 * i + 1] + kToRound) / 8);
      out += sums.size() / 2;
    }
  }
}

}  // namespace

std::vector<VolumeGrid> pyramid_grids(const VolumeGrid& grid) {
  constexpr Index kCoarsestEdge = 32;
  std::vector grids{grid};
  while (std::ranges::max(grids.back().size) > kCoarsestEdge) {
    VolumeGrid next = grids.back();
    for (int axis = 0; axis < 3; ++axis) {
      if (next.size[axis] == 1) continue;
      if (next.size[axis] % 2 == 1) next.center_mm = next.center_mm + 0.5 * next.step(axis);
      next.size[axis] = ceil_div(next.size[axis], 2);
      next.voxel_mm[axis] *= 2;
    }
    grids.push_back(next);
  }
  return grids;
}

void halve_slices(std::span<const std::byte> slices, const VolumeGrid& grid, VoxelType type,
                  std::span<std::byte> out) {
  if (type == VoxelType::float32) halve_samples<float, float>(slices, grid, out);
  if (type == VoxelType::uint16) halve_samples<std::uint16_t, std::uint32_t>(slices, grid, out);
  if (type == VoxelType::uint8) halve_samples<std::uint8_t, std::uint32_t>(slices, grid, out);
}

}  // namespace recon::io
