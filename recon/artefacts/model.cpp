#include "recon/artefacts/model.hpp"

#include <ranges>

#include "recon/cpu/projectors.hpp"
#include "recon/projectors/flat_detector.hpp"
#include "recon/projectors/host_steps.hpp"

namespace recon {
namespace {

/// Rows are always projected in these bands, so that each is rounded in one way.
constexpr Index kBandRows = 32;

std::shared_ptr<const Measurement> saved_alone(const VoxelSpace& space, const Voxels& values) {
  const auto measurement = std::make_shared<Measurement>();
  Model::save(space, values, *measurement);
  return measurement;
}

}  // namespace

OccupiedPart OccupiedPart::of(const VoxelSpace& space, const Voxels& values) {
  const auto [width, height, depth] = space.grid().size;
  const OccupiedPart none{{Range{width, 0}, Range{height, 0}, Range{depth, 0}}};
  const auto include = [](OccupiedPart& part, const std::array<Range, 3>& more) {
    std::ranges::transform(part.voxels, more, part.voxels.begin(), [](Range a, Range b) {
      return Range{std::min(a.begin, b.begin), std::max(a.end, b.end)};
    });
  };
  const auto is_filled = [](float value) { return value != 0; };
  std::vector<OccupiedPart> slices(depth, none);
  space.threads().for_each(depth, [&](Index k) {
    for (Index j = 0; j < height; ++j) {
      const auto line = std::span(values).subspan((k * height + j) * width, width);
      const Index first = std::ranges::find_if(line, is_filled) - line.begin();
      if (first == width) continue;
      const Index end = std::ranges::find_if(std::views::reverse(line), is_filled).base() - line.begin();
      include(slices[k], {Range{first, end}, Range{j, j + 1}, Range{k, k + 1}});
    }
  });
  OccupiedPart all = none;
  for (const OccupiedPart& slice : slices) include(all, slice.voxels);
  if (all.voxels[0].empty()) all.voxels.fill({0, 1});
  return all;
}

VolumeGrid OccupiedPart::grid_in(const VolumeGrid& whole) const {
  VolumeGrid grid = whole.part(voxels);
  // A fan beam's rays may pass a little beside its one slice.
  if (whole.size[2] == 1) grid.voxel_mm[2] *= 1000;
  return grid;
}

void OccupiedPart::copy_plane(const VolumeGrid& whole, const Voxels& values, Index plane,
                              std::span<float> out) const {
  const auto& [across, lines, layers] = voxels;
  const PaddedLayout layout = PaddedLayout::of(whole.part(voxels));
  std::ranges::fill(out, 0.0F);
  for (Index k = 0; k < layout.length; ++k) {
    const float* line =
        &values[((layers.begin + k) * whole.size[1] + lines.begin + plane) * whole.size[0] + across.begin];
    for (Index i = 0; i < layout.lines; ++i) out[layout.start(i, -1) + k] = line[i];
  }
}

void Model::save(const VoxelSpace& space, const Voxels& values, Measurement& measurement) {
  const OccupiedPart part = OccupiedPart::of(space, values);
  for (const Range& range : part.voxels)
    measurement.numbers.insert(measurement.numbers.end(),
                               {static_cast<double>(range.begin), static_cast<double>(range.end)});
  const PaddedLayout layout = PaddedLayout::of(space.grid().part(part.voxels));
  const std::span padded(measurement.arrays.emplace_back(layout.floats() + kOverrunFloats));
  space.threads().for_each(layout.planes, [&](Index j) {
    part.copy_plane(space.grid(), values, j,
                    padded.subspan((j + 1) * layout.plane_floats(), layout.plane_floats()));
  });
}

Model::Model(const VoxelSpace& space, const Voxels& values)
    : Model(space.grid(), saved_alone(space, values), 0) {}

Model::Model(const VolumeGrid& grid, std::shared_ptr<const Measurement> measurement, Index index) {
  const auto range = [&](Index axis) {
    const double* ends = &measurement->numbers[kNumbers * index + 2 * axis];
    return Range{std::lround(ends[0]), std::lround(ends[1])};
  };
  grid_ = OccupiedPart{{range(0), range(1), range(2)}}.grid_in(grid);
  const std::vector<float>* padded = &measurement->arrays[index];
  padded_ = {std::move(measurement), padded};
}

Raster Model::project(const Geometry& geometry, Index view, Range rows, const Wanted& wanted) const {
  const Geometry one{geometry.size, {geometry.views[view]}, geometry.beam, geometry.shape};
  const ImageSize size{geometry.size.columns, rows.size()};
  if (!one.is_curved()) return {size, project_flat(one, rows, wanted)};
  const Geometry flat = flat_around(one);
  Raster image{size, std::vector<float>(size.pixels())};
  resample_view(
      flat, one, 0, rows, [&](Range some) { return shared_floats(project_flat(flat, some, {})); },
      image.values);
  return image;
}

float Model::at(Vec3 place) const {
  const PaddedLayout layout = PaddedLayout::of(grid_);
  const std::array<Index, 3> strides{layout.pitch(), layout.plane_floats(), 1};
  const float* corner = padded_->data();
  std::array<float, 3> shares{};
  for (int axis = 0; const double padded : {place.x + 1, place.y + 1, place.z + 1}) {
    if (!(padded > 0 && padded < static_cast<double>(grid_.size[axis] + 1))) return 0;
    const auto whole = static_cast<Index>(padded);
    corner += whole * strides[axis];
    shares[axis++] = static_cast<float>(padded - static_cast<double>(whole));
  }
  const auto between = [](float from, float to, float share) { return from + share * (to - from); };
  const auto in_line = [&](const float* pair) { return between(pair[0], pair[1], shares[2]); };
  const auto in_plane = [&](const float* square) {
    return between(in_line(square), in_line(square + strides[0]), shares[0]);
  };
  return between(in_plane(corner), in_plane(corner + strides[1]), shares[1]);
}

std::vector<float> Model::project_flat(const Geometry& one_view, Range rows, const Wanted& wanted) const {
  static const cpu::ProjectorKernels kernels = cpu::projector_kernels(fastest_simd_level());
  const auto [columns, all_rows] = one_view.size;
  std::vector<float> image(rows.size() * columns);
  for (Index first = rows.begin / kBandRows * kBandRows; first < rows.end; first += kBandRows) {
    const Range band = Range{0, all_rows}.piece(first, kBandRows);
    const Range kept = intersection(band, rows);
    Geometry cropped = one_view;
    cropped.crop({0, band.begin, 0, all_rows - band.end});
    const ProjectorGeometry projection(cropped, grid_);
    std::vector<float> sums(projection.views.floats());
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a forward projection only reads the voxels
    auto* voxels = const_cast<float*>(padded_->data());
    const ProjectorJob job{
        projection.volume, projection.views,  {0, projection.volume.planes}, {0, 1}, voxels,
        sums.data(),       projection.upright};
    for (int column = 0; column < columns; column += cpu::kProjectedColumns) {
      if (!wanted || wanted(Range{0, columns}.piece(column, cpu::kProjectedColumns), kept))
        kernels.project_columns(job, projection.rays.front(), 0, column);
    }
    std::vector<float> cosines(cropped.size.pixels());
    ray_cosines(cropped, cropped.views.front(), cosines);
    for (Index row = kept.begin; row < kept.end; ++row) {
      for (Index column = 0; column < columns; ++column) {
        image[(row - rows.begin) * columns + column] =
            sums[projection.views.start(column, 0) + row - first] / cosines[(row - first) * columns + column];
      }
    }
  }
  return image;
}

}  // namespace recon
