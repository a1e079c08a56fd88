#pragma once

#include <functional>
#include <stop_token>

#include "app/core/viewing/picture.hpp"
#include "io/images/image_file.hpp"

namespace recon::app {

/// One slice at full resolution. Row 0 is the lowest along the plane's `up`. A yz slice reads the whole file.
Picture read_slice(const io::ImageFile& file, Plane plane, Index index, const std::stop_token& stop);

/// A volume on disk, ready to be looked at, however large it is.
class OpenVolume {
 public:
  /// The reduced copy has at most this many voxels, and this many along an edge: what any graphics card can
  /// draw.
  static constexpr Index kMostReducedVoxels = Index{1} << 25;
  static constexpr Index kLongestReducedEdge = 2048;

  /// Reads the file once. It is kept in memory if it takes no more than `memory_bytes`.
  OpenVolume(const std::filesystem::path& path, Index memory_bytes, const std::stop_token& stop,
             const std::function<void(double)>& progress, Index most_reduced_voxels = kMostReducedVoxels);

  [[nodiscard]] const io::ImageFile& file() const { return *file_; }
  [[nodiscard]] const VolumeGrid& grid() const { return grid_; }
  [[nodiscard]] const char* unit_suffix() const { return file_->layout().unit_suffix(); }
  [[nodiscard]] std::span<const float> sorted_values() const { return sample_; }

  /// Means of cubes of reduction() voxels along each edge.
  [[nodiscard]] std::span<const float> reduced() const { return reduced_; }
  [[nodiscard]] std::array<Index, 3> reduced_size() const;
  [[nodiscard]] Index reduction() const { return reduction_; }

  /// From memory, so at once. If it is reduced, read_slice() gives the real one.
  [[nodiscard]] Picture quick_slice(Plane plane, Index index) const;

 private:
  void add_to_reduced(Index k, std::span<const float> slice);

  std::unique_ptr<io::ImageFile> file_;
  VolumeGrid grid_;
  Index reduction_ = 1;
  std::vector<float> reduced_;
  std::vector<float> whole_;  // empty if it is too large, or the same as the reduced copy
  std::vector<float> sample_;
};

}  // namespace recon::app
