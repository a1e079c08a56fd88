#include "app/core/viewing/resample.hpp"

#include "app/core/viewing/turn.hpp"
#include "recon/core/error.hpp"
#include "recon/core/threads.hpp"

namespace recon::app {
namespace {

/// A block holds whole rows of some slices.
struct VoxelBlock {
  Range rows;
  Range slices;
  Index width;
  std::span<const float> values;

  /// Past its ends the block continues as it ends.
  [[nodiscard]] float interpolated(Vec3 at) const {
    struct Between {
      Index first, step;
      float share;
    };
    const auto locate = [](double position, Range all, Index stride) {
      const double own =
          std::clamp(position - static_cast<double>(all.begin), 0.0, static_cast<double>(all.size() - 1));
      // A voxel that is met but for rounding keeps its value, whatever its neighbour holds.
      const auto first = static_cast<Index>(own + 1e-6);
      const double share = own - static_cast<double>(first);
      return Between{first * stride, share > 1e-6 ? stride : 0, static_cast<float>(share)};
    };
    const Between x = locate(at.x, {0, width}, 1);
    const Between y = locate(at.y, rows, width);
    const Between z = locate(at.z, slices, width * rows.size());
    const auto mix = [](float a, float b, float share) { return a + share * (b - a); };
    const auto in_row = [&](const float* row) { return mix(row[0], row[x.step], x.share); };
    const auto in_slice = [&](const float* slice) {
      return mix(in_row(slice), in_row(slice + y.step), y.share);
    };
    const float* corner = &values[x.first + y.first + z.first];
    return mix(in_slice(corner), in_slice(corner + z.step), z.share);
  }
};

/// Its points and steps are in the volume's indices.
class Resampler {
 public:
  Resampler(const VolumeGrid& volume, const VolumeGrid& slice, Plane plane, ThickSlab slab)
      : size_(volume.size), slab_(slab), picture_{{slice.size[plane.across], slice.size[plane.up]}, {}} {
    const auto place = [&](Vec3 point) {
      const auto [i, j, k] = indices_of(volume, point);
      return Vec3{i, j, k};
    };
    const auto step = [&](int axis) {
      return place(volume.center_mm + slice.step(axis)) - place(volume.center_mm);
    };
    across_ = step(plane.across);
    up_ = step(plane.up);
    through_ = step(plane.normal);
    first_ = place(slice.origin()) - 0.5 * static_cast<double>(slab.slices - 1) * through_;
    picture_.values.assign(picture_.size.pixels(), kOutside);
    counts_.resize(picture_.values.size());
  }

  /// Returns the rows that the points from these slices up to the next need.
  [[nodiscard]] Range rows_for(Range slices) const {
    double low = INFINITY;
    double high = -low;
    for (Index line = 0; line < picture_.size.rows * slab_.slices; ++line) {
      const Vec3 start = start_of(line / slab_.slices, line % slab_.slices);
      const Range columns = columns_in(start, slices);
      if (columns.empty()) continue;
      for (const Index column : {columns.begin, columns.end - 1}) {
        const double y = start.y + static_cast<double>(column) * across_.y;
        std::tie(low, high) = std::pair(std::min(low, y), std::max(high, y));
      }
    }
    return low > high ? Range{}
                      : Range{static_cast<Index>(low), static_cast<Index>(high) + 2}.clamped(size_[1]);
  }

  void add_row(Index row, Range slices, const VoxelBlock& block) {
    const auto is_within = [&](double at, int axis) {
      return at >= -0.5 && at <= static_cast<double>(size_[axis]) - 0.5;
    };
    for (Index layer = 0; layer < slab_.slices; ++layer) {
      const Vec3 start = start_of(row, layer);
      const Range columns = columns_in(start, slices);
      for (Index column = columns.begin; column < columns.end; ++column) {
        const Vec3 at = start + static_cast<double>(column) * across_;
        if (is_within(at.x, 0) && is_within(at.y, 1))
          blend(row * picture_.size.columns + column, block.interpolated(at));
      }
    }
  }

  [[nodiscard]] Picture& picture() { return picture_; }

 private:
  [[nodiscard]] Vec3 start_of(Index row, Index layer) const {
    return first_ + static_cast<double>(row) * up_ + static_cast<double>(layer) * through_;
  }

  /// Each column of a line belongs to one group of slices. The outer groups reach to the volume's faces.
  [[nodiscard]] Range columns_in(Vec3 start, Range slices) const {
    const double low = slices.begin == 0 ? -0.5 : static_cast<double>(slices.begin);
    const double high = static_cast<double>(slices.end) - (slices.end == size_[2] ? 0.5 : 0);
    if (std::abs(across_.z) < 1e-9) return {0, start.z >= low && start.z < high ? picture_.size.columns : 0};
    const auto column_at = [&](double z) {
      return static_cast<Index>(
          std::clamp(std::ceil((z - start.z) / across_.z), 0.0, static_cast<double>(picture_.size.columns)));
    };
    const auto [first, end] = std::minmax({column_at(low), column_at(high)});
    return {first, end};
  }

  void blend(Index pixel, float value) {
    float& shown = picture_.values[pixel];
    if (++counts_[pixel] == 1) {
      shown = value;
    } else if (slab_.blend == ThickSlab::Blend::mean) {
      shown += (value - shown) / static_cast<float>(counts_[pixel]);
    } else {
      shown = slab_.blend == ThickSlab::Blend::maximum ? std::max(shown, value) : std::min(shown, value);
    }
  }

  std::array<Index, 3> size_;
  ThickSlab slab_;
  Picture picture_;
  std::vector<int> counts_;
  Vec3 first_, across_, up_, through_;
};

}  // namespace

std::span<const float> VoxelSource::rows(Index slice, Range rows, std::vector<float>& buffer) const {
  const Index count = rows.size() * grid.size[0];
  if (!in_memory.empty()) return in_memory.subspan((slice * grid.size[1] + rows.begin) * grid.size[0], count);
  buffer.resize(count);
  file->read(slice, rows, std::span(buffer));
  return buffer;
}

Picture resample(const VoxelSource& voxels, const VolumeGrid& grid, Plane plane, Index index, ThickSlab slab,
                 const std::stop_token& stop) {
  constexpr Index kSlicesAtOnce = 8;
  const auto [width, lines, depth] = voxels.grid.size;
  Resampler resampler(voxels.grid, grid.slice(index, plane.normal), plane, slab);
  const Threads threads(available_cores());
  const auto add = [&](Range slices, const VoxelBlock& block) {
    threads.for_each(grid.size[plane.up], [&](Index row) {
      throw_if_stopped(stop);
      resampler.add_row(row, slices, block);
    });
  };
  if (!voxels.in_memory.empty()) add({0, depth}, {{0, lines}, {0, depth}, width, voxels.in_memory});

  std::vector<float> values;
  for (Index first = 0; voxels.in_memory.empty() && first < depth; first += kSlicesAtOnce) {
    const Range slices = voxels.grid.slices().piece(first, kSlicesAtOnce);
    const Range held = voxels.grid.slices().piece(first, kSlicesAtOnce + 1);
    const Range rows = resampler.rows_for(slices);
    if (rows.empty()) continue;
    const Index each = rows.size() * width;
    values.resize(held.size() * each);
    for (Index n = 0; n < held.size(); ++n)
      voxels.file->read(first + n, rows, std::span(values).subspan(n * each, each));
    add(slices, {rows, held, width, values});
  }
  return std::move(resampler.picture());
}

}  // namespace recon::app
