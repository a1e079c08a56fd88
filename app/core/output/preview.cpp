#include "app/core/output/preview.hpp"

#include "io/images/picture_writers.hpp"

namespace recon::app {
namespace {

/// The volume's longest edge gets a number of pixels between these two.
constexpr Index kLeastPixels = 512;
constexpr Index kMostPixels = 1024;
constexpr Index kGap = 8;
constexpr std::uint8_t kBackground = 48;

/// Returns the voxels under pixel `n` of `pixels` along an edge.
Range voxels_under(Index n, Index pixels, Index voxels) {
  return Range{n * voxels / pixels, (n + 1) * voxels / pixels}.clamped(voxels);
}

float mean(const std::vector<float>& slice, Index width, Range across, Range up) {
  float sum = 0;
  for (Index j = up.begin; j < up.end; ++j) {
    for (Index i = across.begin; i < across.end; ++i) sum += slice[j * width + i];
  }
  return sum / static_cast<float>(across.size() * up.size());
}

/// Returns the number of pixels along x, y and z.
std::array<Index, 3> pixels_for(const VolumeGrid& grid) {
  std::array<double, 3> length_mm{};
  for (int axis = 0; axis < 3; ++axis)
    length_mm[axis] = static_cast<double>(grid.size[axis]) * grid.voxel_mm[axis];
  // A small volume is enlarged by a whole factor, which keeps its voxels equal.
  const Index voxels = grid.size[std::ranges::max_element(length_mm) - length_mm.begin()];
  const auto longest = static_cast<double>(std::min(round_up(kLeastPixels, voxels), kMostPixels));
  std::array<Index, 3> pixels{};
  for (int axis = 0; axis < 3; ++axis) {
    pixels[axis] = std::max<Index>(std::lround(longest * length_mm[axis] / std::ranges::max(length_mm)), 1);
  }
  return pixels;
}

}  // namespace

Preview::Preview(const VolumeGrid& grid) : grid_(grid) {
  for (std::size_t n = 0; n < 3; ++n)
    slices_[n].resize(grid.size[kPlanes[n].across] * grid.size[kPlanes[n].up]);
}

Index Preview::held_bytes() const {
  return (grid_.slice_voxels() + (grid_.size[0] + grid_.size[1]) * grid_.size[2]) * kFloatBytes;
}

void Preview::write(Range slices, std::span<const float> voxels) {
  const auto [nx, ny, nz] = grid_.size;
  for (Index k = slices.begin; k < slices.end; ++k) {
    const auto slice = voxels.subspan((k - slices.begin) * nx * ny, nx * ny);
    if (k == nz / 2) std::ranges::copy(slice, slices_[0].begin());
    std::ranges::copy(slice.subspan(ny / 2 * nx, nx), &slices_[1][k * nx]);
    for (Index j = 0; j < ny; ++j) slices_[2][k * ny + j] = slice[j * nx + nx / 2];
  }
}

void Preview::save(const std::filesystem::path& path, const Statistics& statistics) const {
  const float black = statistics.quantile(0.01);
  const float range = statistics.quantile(0.999) - black;
  const auto pixels = pixels_for(grid_);
  const std::size_t panels = grid_.size[2] > 1 ? 3 : 1;
  const ImageSize size =
      panels == 1 ? ImageSize{pixels[0], pixels[1]}
                  : ImageSize{2 * pixels[0] + pixels[1] + 2 * kGap, std::max(pixels[1], pixels[2])};
  std::vector<std::uint8_t> picture(size.pixels(), kBackground);
  Index left = 0;
  for (std::size_t n = 0; n < panels; ++n) {
    const auto [across, up, normal] = kPlanes[n];
    const Index bottom = (size.rows + pixels[up]) / 2 - 1;
    for (Index y = 0; y < pixels[up]; ++y) {
      for (Index x = 0; x < pixels[across]; ++x) {
        const float value =
            mean(slices_[n], grid_.size[across], voxels_under(x, pixels[across], grid_.size[across]),
                 voxels_under(y, pixels[up], grid_.size[up]));
        const float grey = range > 0 ? std::clamp((value - black) / range, 0.0F, 1.0F) : 0.5F;
        picture[(bottom - y) * size.columns + left + x] = static_cast<std::uint8_t>(std::lround(255 * grey));
      }
    }
    left += pixels[across] + kGap;
  }
  io::write_grey_png(path, size, picture);
}

}  // namespace recon::app
