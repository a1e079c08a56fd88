#include "app/core/viewing/open_volume.hpp"

#include <numeric>

#include "io/volumes/open_volume.hpp"
#include "recon/core/error.hpp"
#include "recon/core/threads.hpp"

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
                       const std::function<void(double)>& progress, const Sketched& sketched)
    : file_(io::open_volume(path)),
      grid_(file_->layout().volume_grid()),
      most_side_slices_(std::max<Index>(
          std::min(memory_bytes / 2, 512 * kMiB) / (grid_.size[1] * grid_.size[2] * kFloatBytes), 1)) {
  const auto reduced_voxels = [&] { return reduced_size()[0] * reduced_size()[1] * reduced_size()[2]; };
  while (reduced_voxels() > std::min(memory_bytes / kFloatBytes, +kMostReducedVoxels) ||
         std::ranges::max(reduced_size()) > kLongestReducedEdge)
    ++reduction_;
  reduced_.resize(reduced_voxels());

  const Index bytes = grid_.voxels() * kFloatBytes;
  if (bytes > std::min(memory_bytes, 1024 * kMiB) && !file_->layout().sequential) {
    const auto first = std::make_shared<OpenVolume>(*this);
    first->sketch(stop);
    sketched(first);
  }
  if (reduction_ > 1 && bytes <= memory_bytes) whole_.resize(grid_.voxels());
  read_all(stop, progress);
}

void OpenVolume::sketch(const std::stop_token& stop) {
  constexpr Index kSlices = 15;
  const auto [width, lines, layers] = reduced_size();
  const Index depth = ceil_div(layers, kSlices);
  for (Index first = 0; first < layers; first += depth) {
    const Range alike = Range{0, layers}.piece(first, depth);
    const Index k = (first + alike.size() / 2) * reduction_;
    std::ranges::copy(reduce({k, k + 1}, first, grid_.slice_voxels() >> 15 | 1, stop),
                      back_inserter(sample_));
    for (Index layer = first + 1; layer < alike.end; ++layer)
      std::copy_n(&reduced_[first * width * lines], width * lines, &reduced_[layer * width * lines]);
  }
  sample_ = sorted_sample(sample_, sample_.size() + 1);
}

void OpenVolume::read_all(const std::stop_token& stop, const std::function<void(double)>& progress) {
  constexpr int kMostReaders = 4;
  const Threads threads(file_->layout().sequential ? 1 : std::min(available_cores(), kMostReaders));
  const Range layers{0, reduced_size()[2]};
  for (Index first = 0; first < layers.end; first += threads.count()) {
    const Range group = layers.piece(first, threads.count());
    std::vector<std::vector<float>> samples(group.size());
    threads.for_each(group.size(), [&](Index n) {
      samples[n] = reduce(grid_.slices().piece((first + n) * reduction_, reduction_), first + n,
                          grid_.voxels() >> 20 | 1, stop);
    });
    for (const std::vector<float>& sample : samples) std::ranges::copy(sample, back_inserter(sample_));
    progress(static_cast<double>(group.end) / static_cast<double>(layers.end));
  }
  sample_ = sorted_sample(sample_, sample_.size() + 1);
}

std::array<Index, 3> OpenVolume::reduced_size() const {
  return {ceil_div(grid_.size[0], reduction_), ceil_div(grid_.size[1], reduction_),
          ceil_div(grid_.size[2], reduction_)};
}

std::vector<float> OpenVolume::reduce(Range slices, Index layer, Index step, const std::stop_token& stop) {
  const auto [width, lines, depth] = grid_.size;
  const auto [columns, rows, layers] = reduced_size();
  std::vector<float> sample;
  std::vector<float> sums(rows * width);
  std::vector<float> buffer(whole_.empty() ? width * lines : 0);
  for (Index k = slices.begin; k < slices.end; ++k) {
    throw_if_stopped(stop);
    const Index offset = k * width * lines;
    const std::span slice =
        whole_.empty() ? std::span(buffer) : std::span(whole_).subspan(offset, width * lines);
    file_->read(k, {0, lines}, slice);
    for (Index n = ceil_div(offset, step) * step - offset; n < width * lines; n += step)
      sample.push_back(slice[n]);
    for (Index j = 0; j < lines; ++j) {
      const std::span line = std::span(sums).subspan(j / reduction_ * width, width);
      std::ranges::transform(line, slice.subspan(j * width, width), line.begin(), std::plus{});
    }
  }
  // The last cube along an edge may be cut short.
  for (Index row = 0; row < rows; ++row) {
    const Index summed = slices.size() * Range{0, lines}.piece(row * reduction_, reduction_).size();
    for (Index column = 0; column < columns; ++column) {
      const Range own = Range{0, width}.piece(column * reduction_, reduction_);
      const float* first = &sums[row * width + own.begin];
      reduced_[(layer * rows + row) * columns + column] =
          std::accumulate(first, first + own.size(), 0.0F) / static_cast<float>(summed * own.size());
    }
  }
  return sample;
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
  auto& [mutex, columns, pictures] = *sides_;
  const std::scoped_lock lock(mutex);
  if (!columns.contains(index)) {
    const Range wanted = Range{index, index + 1}.widened((most_side_slices_ - 1) / 2).clamped(grid_.size[0]);
    columns = {};
    pictures.clear();
    pictures = read_side_slices(*file_, wanted, stop);
    columns = wanted;
  }
  return pictures[index - columns.begin];
}

Picture OpenVolume::quick_slice(Plane plane, Index index) const {
  if (!whole_.empty()) return cut(whole_, grid_.size, plane, index);
  Picture picture = cut(reduced_, reduced_size(), plane, index / reduction_);
  picture.reduction = reduction_;
  return picture;
}

}  // namespace recon::app
