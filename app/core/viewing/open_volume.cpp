#include "app/core/viewing/open_volume.hpp"

#include "io/volumes/open_volume.hpp"
#include "recon/core/error.hpp"

namespace recon::app {
namespace {

Picture cut(std::span<const float> voxels, std::array<Index, 3> size, Plane plane, Index index) {
  const std::array<Index, 3> stride{1, size[0], size[0] * size[1]};
  Picture picture{{size[plane.across], size[plane.up]}, {}};
  picture.values.reserve(picture.size.pixels());
  for (Index row = 0; row < picture.size.rows; ++row) {
    const float* line = &voxels[index * stride[plane.normal] + row * stride[plane.up]];
    for (Index column = 0; column < picture.size.columns; ++column)
      picture.values.push_back(line[column * stride[plane.across]]);
  }
  return picture;
}

std::vector<Picture> read_side_slices(const io::ImageFile& file, Range columns, const std::stop_token& stop) {
  const auto [width, lines, depth] = file.layout().volume_grid().size;
  std::vector<Picture> slices(columns.size(), {{lines, depth}, std::vector<float>(lines * depth)});
  std::vector<float> page(width * lines);
  for (Index k = 0; k < depth; ++k) {
    throw_if_stopped(stop);
    file.read(k, {0, lines}, std::span(page));
    for (Index n = 0; n < columns.size(); ++n) {
      for (Index j = 0; j < lines; ++j) slices[n].values[k * lines + j] = page[j * width + columns.begin + n];
    }
  }
  return slices;
}

}  // namespace

Picture read_slice(const io::ImageFile& file, Plane plane, Index index, const std::stop_token& stop) {
  if (plane.normal == 0) return std::move(read_side_slices(file, {index, index + 1}, stop).front());
  const auto size = file.layout().volume_grid().size;
  Picture picture{{size[0], size[plane.up]}, std::vector<float>(size[0] * size[plane.up])};
  if (plane.normal == 2) file.read(index, {0, size[1]}, std::span(picture.values));
  for (Index k = 0; plane.normal == 1 && k < size[2]; ++k) {
    throw_if_stopped(stop);
    file.read(k, {index, index + 1}, std::span(picture.values).subspan(k * size[0], size[0]));
  }
  return picture;
}

OpenVolume::OpenVolume(const std::filesystem::path& path, Index memory_bytes, const std::stop_token& stop,
                       const std::function<void(double)>& progress, Index most_reduced_voxels)
    : file_(io::open_volume(path)),
      grid_(file_->layout().volume_grid()),
      most_side_slices_(std::max<Index>(
          std::min(memory_bytes / 2, 512 * kMiB) / (grid_.size[1] * grid_.size[2] * kFloatBytes), 1)) {
  const auto reduced_voxels = [&] { return reduced_size()[0] * reduced_size()[1] * reduced_size()[2]; };
  while (reduced_voxels() > most_reduced_voxels || std::ranges::max(reduced_size()) > kLongestReducedEdge)
    ++reduction_;
  reduced_.resize(reduced_voxels());
  const bool keep = reduction_ > 1 && grid_.voxels() * kFloatBytes <= memory_bytes;
  if (keep) whole_.reserve(grid_.voxels());

  const Index sample_step = grid_.voxels() >> 20 | 1;
  std::vector<float> slice(grid_.slice_voxels());
  Index next_sample = 0;
  for (Index k = 0; k < grid_.size[2]; ++k) {
    throw_if_stopped(stop);
    file_->read(k, {0, grid_.size[1]}, std::span(slice));
    add_to_reduced(k, slice);
    if (keep) whole_.insert(whole_.end(), slice.begin(), slice.end());
    for (; next_sample < std::ssize(slice); next_sample += sample_step) sample_.push_back(slice[next_sample]);
    next_sample -= std::ssize(slice);
    progress(static_cast<double>(k + 1) / static_cast<double>(grid_.size[2]));
  }
  sample_ = sorted_sample(sample_, sample_.size() + 1);
}

std::array<Index, 3> OpenVolume::reduced_size() const {
  return {ceil_div(grid_.size[0], reduction_), ceil_div(grid_.size[1], reduction_),
          ceil_div(grid_.size[2], reduction_)};
}

void OpenVolume::add_to_reduced(Index k, std::span<const float> slice) {
  const auto size = reduced_size();
  // The last cube along an edge may be cut short.
  const auto cube = [&](int axis, Index n) {
    return Range{0, grid_.size[axis]}.piece(n * reduction_, reduction_);
  };
  for (Index j = 0; j < grid_.size[1]; ++j) {
    float* means = &reduced_[(k / reduction_ * size[1] + j / reduction_) * size[0]];
    const Index lines = cube(1, j / reduction_).size() * cube(2, k / reduction_).size();
    for (Index n = 0; n < size[0]; ++n) {
      const Range own = cube(0, n);
      float sum = 0;
      for (Index i = own.begin; i < own.end; ++i) sum += slice[j * grid_.size[0] + i];
      means[n] += sum / static_cast<float>(lines * own.size());
    }
  }
}

VoxelSource OpenVolume::reduced_voxels() const {
  VolumeGrid grid = reduced_slice_of(grid_, kPlanes[0], 0, reduction_);
  grid.size[2] = reduced_size()[2];
  grid.voxel_mm[2] *= static_cast<double>(reduction_);
  grid.center_mm = grid.center_mm + static_cast<double>(grid.size[2] * reduction_ - 1) / 2 * grid_.step(2);
  return {grid, reduced_};
}

Picture OpenVolume::full_slice(Plane plane, Index index, const std::stop_token& stop) const {
  if (plane.normal != 0) return read_slice(*file_, plane, index, stop);
  const std::scoped_lock lock(side_mutex_);
  if (!side_columns_.contains(index)) {
    const Range columns = Range{index, index + 1}.widened((most_side_slices_ - 1) / 2).clamped(grid_.size[0]);
    side_columns_ = {};
    side_slices_.clear();
    side_slices_ = read_side_slices(*file_, columns, stop);
    side_columns_ = columns;
  }
  return side_slices_[index - side_columns_.begin];
}

Picture OpenVolume::quick_slice(Plane plane, Index index) const {
  if (!whole_.empty()) return cut(whole_, grid_.size, plane, index);
  Picture picture = cut(reduced_, reduced_size(), plane, index / reduction_);
  picture.reduction = reduction_;
  return picture;
}

}  // namespace recon::app
