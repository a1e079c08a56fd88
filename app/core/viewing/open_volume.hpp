#pragma once

#include <functional>
#include <mutex>
#include <stop_token>

#include "app/core/viewing/resample.hpp"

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

  /// Is given a volume that has its full slices and voxels, but only a sketch for its reduced copy.
  using Sketched = std::function<void(std::shared_ptr<const OpenVolume>)>;

  /// Reads the file once. It is kept in memory if it takes no more than `memory_bytes`. If that reading will
  /// take a while, `sketched` is called first, after a few slices.
  OpenVolume(const std::filesystem::path& path, Index memory_bytes, const std::stop_token& stop,
             const std::function<void(double)>& progress, const Sketched& sketched);

  [[nodiscard]] const io::ImageFile& file() const { return *file_; }
  [[nodiscard]] const VolumeGrid& grid() const { return grid_; }
  [[nodiscard]] const char* unit_suffix() const { return file_->layout().unit_suffix(); }
  [[nodiscard]] std::span<const float> sorted_values() const { return sample_; }

  /// Returns the means of cubes that have reduction() voxels along each edge.
  [[nodiscard]] std::span<const float> reduced() const { return reduced_; }
  [[nodiscard]] std::array<Index, 3> reduced_size() const;
  [[nodiscard]] Index reduction() const { return reduction_; }

  /// Returns a slice from memory, without delay. It may be reduced.
  [[nodiscard]] Picture quick_slice(Plane plane, Index index) const;
  /// Reads a slice at full resolution. A yz slice takes the whole file, so its neighbours are kept too.
  [[nodiscard]] Picture full_slice(Plane plane, Index index, const std::stop_token& stop) const;

  /// These are at full resolution, wherever they are.
  [[nodiscard]] VoxelSource voxels() const {
    return {grid_, reduction_ == 1 ? reduced_ : whole_, file_.get()};
  }
  [[nodiscard]] VoxelSource reduced_voxels() const;

 private:
  /// These are the yz slices that were last read.
  struct SideSlices {
    std::mutex mutex;
    Range columns;
    std::vector<Picture> pictures;
  };

  /// Reads the slices, and puts their means into a layer of the reduced copy. Returns every `step`th value.
  std::vector<float> reduce(Range slices, Index layer, Index step, const std::stop_token& stop);
  void sketch(const std::stop_token& stop);
  void read_all(const std::stop_token& stop, const std::function<void(double)>& progress);

  std::shared_ptr<const io::ImageFile> file_;
  VolumeGrid grid_;
  Index reduction_ = 1;
  std::vector<float> reduced_;
  std::vector<float> whole_;  // This is empty if the volume is too large, or the same as the reduced copy.
  std::vector<float> sample_;
  Index most_side_slices_;
  std::shared_ptr<SideSlices> sides_ = std::make_shared<SideSlices>();  // The sketch has the same ones.
};

}  // namespace recon::app
