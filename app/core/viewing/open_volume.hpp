#pragma once

#include <functional>
#include <stop_token>

#include "app/core/viewing/picture.hpp"
#include "io/images/image_file.hpp"

namespace recon::app {

/// Reads one slice at full resolution. Row 0 is the lowest along the plane's `up`. A yz slice reads the whole
/// file.
Picture read_slice(const io::ImageFile& file, Plane plane, Index index, const std::stop_token& stop);

/// Makes a volume on disk ready for viewing, however large it is.
class OpenVolume {
 public:
  /// The reduced copy has at most this many voxels, and this many along an edge, so that any graphics card
  /// can draw it.
  static constexpr Index kMostReducedVoxels = Index{1} << 25;
  static constexpr Index kLongestReducedEdge = 2048;

  /// Reads the file once. It is kept in memory if it takes no more than `memory_bytes`.
  OpenVolume(const std::filesystem::path& path, Index memory_bytes, const std::stop_token& stop,
             const std::function<void(double)>& progress, Index most_reduced_voxels = kMostReducedVoxels);

  [[nodiscard]] const io::ImageFile& file() const { return *file_; }
  [[nodiscard]] const VolumeGrid& grid() const { return grid_; }
  [[nodiscard]] const char* unit_suffix() const { return file_->layout().unit_suffix(); }
  [[nodiscard]] std::span<const float> sorted_values() const { return sample_; }

  /// Returns the means of cubes that have reduction() voxels along each edge.
  [[nodiscard]] std::span<const float> reduced() const { return reduced_; }
  [[nodiscard]] std::array<Index, 3> reduced_size() const;
  [[nodiscard]] Index reduction() const { return reduction_; }

  /// Returns a slice from memory, without delay. If it is reduced, read_slice() gives the full one.
  [[nodiscard]] Picture quick_slice(Plane plane, Index index) const;

 private:
  void add_to_reduced(Index k, std::span<const float> slice);

  std::unique_ptr<io::ImageFile> file_;
  VolumeGrid grid_;
  Index reduction_ = 1;
  std::vector<float> reduced_;
  std::vector<float> whole_;  // This is empty if the volume is too large, or the same as the reduced copy.
  std::vector<float> sample_;
};

}  // namespace recon::app
