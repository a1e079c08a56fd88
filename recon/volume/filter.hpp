#pragma once

// Some corrections work on the voxels, between the method and the chain. They take the slices in rising
// order, and hold only a few at a time.

#include <cfloat>
#include <future>
#include <memory>

#include "recon/core/threads.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/sink.hpp"

namespace recon {

/// Until the chain has turned them into air, the voxels outside the mask have this value.
inline constexpr float kUnseenVoxel = -FLT_MAX;

/// A filter gives each voxel's new attenuation. That may depend on its neighbours, but never on how the
/// slices are grouped.
class VolumeFilter {
 public:
  /// It is given at most so many slices at once.
  static constexpr Index kSlicesAtOnce = 12;

  /// Gives a slice's voxels. Beyond the volume's ends, the nearest slice stands in.
  using Slices = std::function<const float*(Index)>;

  virtual ~VolumeFilter() = default;

  /// It looks so many voxels far.
  [[nodiscard]] virtual Index halo() const = 0;
  /// Fills `out` with these slices. Unseen voxels must stay so.
  virtual void apply(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
                     const Threads& threads) const = 0;

  /// A run holds so many slices for a filter with this halo.
  static constexpr Index held_slices(Index halo) { return 3 * kSlicesAtOnce + 2 * halo; }

 protected:
  /// Copies each line along x to `out`, and has `change` alter it there. That also gets its first voxel's
  /// position.
  static void change_lines(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
                           const Threads& threads, const std::function<void(Vec3, std::span<float>)>& change);
};

using VolumeFilters = std::vector<std::shared_ptr<const VolumeFilter>>;

/// Takes the slices round some wanted ones through each filter in turn.
class FilterRun final : public VolumeSink {
 public:
  using Deliver = std::function<void(Range, std::span<float>)>;

  /// There must be at least one filter. Slices are delivered on another thread, while the next are filtered.
  /// The last write() returns when all have been.
  FilterRun(const VolumeFilters& filters, const VolumeGrid& grid, Range wanted, int threads, Deliver deliver);

  /// Gives the slices that must be written, in rising order, for the wanted ones to be delivered.
  static Range needed(const VolumeFilters& filters, const VolumeGrid& grid, Range wanted);

  void write(Range slices, std::span<const float> voxels) override { feed(0, slices, voxels); }

 private:
  struct Stage {
    std::shared_ptr<const VolumeFilter> filter;
    Range left;  // These slices are still to be made.
    Index ring_slices;
    std::vector<float> ring;
    std::vector<float> made;
  };

  void feed(std::size_t number, Range slices, std::span<const float> voxels);

  VolumeGrid grid_;
  Threads threads_;
  Deliver deliver_;
  std::vector<Stage> stages_;
  std::vector<float> leaving_;
  std::future<void> delivery_;  // It comes last, since it uses the others until it is destroyed.
};

/// Filters a whole volume that is in memory.
std::vector<float> filtered(const VolumeFilters& filters, const VolumeGrid& grid,
                            std::span<const float> voxels, int threads);

}  // namespace recon
