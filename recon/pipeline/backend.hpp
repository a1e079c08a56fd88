#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "recon/pipeline/plan.hpp"
#include "recon/projections/survey.hpp"
#include "recon/volume/sink.hpp"
#include "recon/volume/statistics.hpp"

namespace recon {

/// The time for which each stage was busy. Stages overlap, so the sum may exceed the time of the run.
struct StageSeconds {
  double startup = 0;
  double survey = 0;
  double read = 0;
  double upload = 0;
  double filter = 0;
  double backproject = 0;
  double download = 0;
  double write = 0;
  double project = 0;  ///< forwards, by the iterative methods
};

/// What a session works on. All of it outlives the session.
struct Work {
  const FdkSetup* setup = nullptr;
  const Survey* survey = nullptr;
  BufferShape shape;
  int threads = 1;
  /// If set, the working buffers are filled with this byte before each slab, so that a result which depends
  /// on anything unwritten changes with it.
  std::optional<std::uint8_t> poison;
  std::stop_token stop;
  ValueScale scale{};
};

/// Where the reader puts a batch, one view after another without gaps.
struct Staging {
  std::span<std::byte> pixels;
  std::span<float> column_weights;
};

/// The number of elements in the buffers that every back end has.
struct CommonSizes {
  Index batch_pixel_bytes;
  Index batch_weights;
  Index batch_corrected;
  Index slab_voxels;
  Index slab_lines;

  CommonSizes(const FdkSetup& setup, const BufferShape& shape)
      : batch_pixel_bytes(shape.batch_views * shape.raw_rows * setup.detector.columns *
                          pixel_bytes(shape.pixel_type)),
        batch_weights(shape.batch_views * setup.upright.size().columns),
        batch_corrected(shape.batch_views * shape.corrected_rows * setup.detector.columns),
        slab_voxels(shape.slab_depth * setup.grid.slice_voxels()),
        slab_lines(shape.slab_depth * setup.grid.size[1]) {}

  [[nodiscard]] Index batch_bytes() const { return batch_pixel_bytes + batch_weights * kFloatBytes; }
  [[nodiscard]] Index mask_bytes() const { return slab_lines * Index{sizeof(VoxelRun)}; }
  [[nodiscard]] Index slab_bytes() const { return slab_voxels * kFloatBytes + mask_bytes(); }
};

/// The raw batches to hold so that the next group can arrive while this one is back-projected.
inline Index slots_for_reading_ahead(const FdkSetup& setup, const BufferShape& shape) {
  return ceil_div(std::min(shape.group_views, setup.views()), shape.batch_views) + 1;
}

struct SessionTotals {
  StageSeconds seconds;            ///< upload, filter, backproject and download
  std::vector<ViewTally> tallies;  ///< one a view
  Index updates = 0;               ///< pairs of a voxel and a view that were computed
};

/// One run on one device, with all its buffers. A reader, a compute and a writer thread call it at once, and
/// the pipeline keeps them from meeting in one staging slot or slab buffer. Calls may return before the
/// device is done.
class Session {
 public:
  virtual ~Session() = default;

  [[nodiscard]] virtual Index staging_slots() const = 0;
  /// Reader: waits until the device is done with the slot's last batch.
  virtual Staging staging(Index slot) = 0;

  virtual void begin_slab(const Slab& slab, std::span<const VoxelRun> mask) = 0;
  /// Corrects, weights and filters a staged batch into the store, at the latest when its group is
  /// back-projected.
  virtual void filter(const Slab& slab, Range views, Index slot) = 0;
  /// Continues each voxel's sum, view by view; view 0 starts it from zero. `advance` may be told, from any
  /// thread, which share of this call is done.
  virtual void backproject(const Slab& slab, Range views, const std::function<void(double)>& advance) = 0;
  virtual void end_slab(const Slab& slab) = 0;

  /// Writer: hands the masked slab to `sink`, and returns the statistics of the voxels that the mask kept.
  virtual Statistics collect(const Slab& slab, VolumeSink& sink) = 0;

  /// After all else.
  virtual SessionTotals finish() = 0;
};

class Processor;
struct ProcessorWork;

/// A device that can reconstruct.
class Backend {
 public:
  virtual ~Backend() = default;

  /// As --device names it: "cpu" or "cuda:0".
  [[nodiscard]] virtual std::string name() const = 0;
  /// All that the bits depend on besides the build: the SIMD level, or the GPU's model and cuFFT's version.
  [[nodiscard]] virtual std::string kind() const = 0;
  [[nodiscard]] std::string description() const { return name() + " (" + kind() + ")"; }

  /// The same in every process that uses this card, whatever its number there. Empty for the CPU.
  [[nodiscard]] virtual std::string card() const { return {}; }
  /// 0 if it works in the host's memory.
  [[nodiscard]] virtual Index free_device_memory() const = 0;
  /// Slabs are quickest when their depth is a multiple of this.
  [[nodiscard]] virtual Index slab_granule() const = 0;
  /// One that ends between multiples of this takes as long as if it went on to the next.
  [[nodiscard]] virtual Index slab_alignment() const { return slab_granule(); }
  [[nodiscard]] virtual MemoryUse memory_needed(const FdkSetup& setup, const BufferShape& shape,
                                                int threads) const = 0;

  [[nodiscard]] virtual std::unique_ptr<Session> open(const Work& work) const = 0;
  /// For the iterative methods. Throws DeviceError if the device has none.
  [[nodiscard]] virtual std::unique_ptr<Processor> open_processor(const ProcessorWork& work) const;
};

}  // namespace recon
