#pragma once

// This declares how a filtered back-projection runs on a device.

#include <memory>
#include <stop_token>

#include "recon/projections/phase_tables.hpp"
#include "recon/projections/pixel_calibration.hpp"
#include "recon/projectors/filtered/limits.hpp"
#include "recon/projectors/filtered/spec.hpp"
#include "recon/projectors/stage_seconds.hpp"
#include "recon/volume/sink.hpp"
#include "recon/volume/value_scale.hpp"

namespace recon {

/// A slab is some whole slices, and the views and detector rows that they are made from.
struct Slab {
  Index index = 0;
  Range slices;
  RowBand band;
  Range views;
  Range loaded;  ///< These of its views are read and filtered. An earlier slab has left the others in place.
  /// No earlier slab had these corrected rows of these views, so flaws are counted in them.
  Range new_rows;
  Range new_views;

  [[nodiscard]] bool starts_afresh() const { return loaded == views; }
};

/// A device sizes its buffers by these numbers.
struct BufferShape {
  PixelType pixel_type = PixelType::float32;  ///< The staged pixels have this type.
  /// If this is set, whole views are staged as they are before phase retrieval, and the device does that.
  std::optional<PhaseShape> retrieval = std::nullopt;
  Index map_bytes = 0;
  Index batch_views = 1;   ///< This many are read, uploaded and filtered at once.
  Index group_views = 1;   ///< This many are back-projected at once. It is a multiple of batch_views.
  Index stored_views = 1;  ///< One group or a slab's views stay filtered, view n in place n % stored_views.
  Index slab_depth = 1;
  Index slab_buffers = 1;  ///< Slab n is in buffer n % slab_buffers.
  Index stored_rows = 1;   ///< These are the most that any slab's band has.
  Index lines = 1;
  Index upright_rows = 1;
  Index corrected_rows = 1;
  Index raw_rows = 1;

  [[nodiscard]] Range staged_rows(Range raw) const {
    return retrieval ? Range{0, retrieval->size.rows} : raw;
  }
};

/// A back-projector works on this. All that it points to outlives the back-projector.
struct BackprojectorJob {
  const FbpSpec* spec = nullptr;
  const PixelCalibration* calibration = nullptr;
  BufferShape shape;
  int threads = 1;
  /// If set, the working buffers are filled with this byte before each slab, so that a result which depends
  /// on anything unwritten changes with it. The run then also takes checksums.
  std::optional<std::uint8_t> poison;
  std::stop_token stop;
  ValueScale scale{};
  const PhaseRetrieval* retrieval = nullptr;  ///< This is set if the shape has one.
  /// This is set if the views' home is the device itself. No pixels are then staged.
  const ProjectionSource* resident_views = nullptr;
};

/// The reader puts a batch and its neighbours here, one view after another without gaps.
struct Staging {
  std::span<std::byte> pixels;
  std::span<float> column_weights;
};

/// This gives the number of elements in the buffers that every device has.
struct CommonSizes {
  Index staged_views;
  Index batch_pixel_bytes;
  Index batch_weights;
  Index batch_corrected;
  Index batch_upright;  ///< Only a helix holds its upright views.
  Index batch_lines;    ///< Filtered lines are held only if they are not stored as they are.
  Index slab_voxels;
  Index slab_lines;

  CommonSizes(const FbpSpec& spec, const BufferShape& shape)
      : staged_views(shape.batch_views + 2 * spec.neighbours()),
        batch_pixel_bytes(staged_views * shape.staged_rows({0, shape.raw_rows}).size() *
                          spec.detector.columns * pixel_bytes(shape.pixel_type)),
        batch_weights(staged_views * spec.upright.size().columns),
        batch_corrected(staged_views * shape.corrected_rows * spec.detector.columns),
        batch_upright(spec.helix ? staged_views * shape.upright_rows * spec.upright.size().columns : 0),
        batch_lines(spec.stores_lines() ? 0 : shape.batch_views * shape.lines * spec.upright.size().columns),
        slab_voxels(shape.slab_depth * spec.grid.slice_voxels()),
        slab_lines(shape.slab_depth * spec.grid.size[1]) {}

  [[nodiscard]] Index batch_bytes() const { return batch_pixel_bytes + batch_weights * kFloatBytes; }
  [[nodiscard]] Index filtering_floats() const { return batch_corrected + batch_upright + batch_lines; }
  [[nodiscard]] Index mask_bytes() const { return slab_lines * Index{sizeof(VoxelRun)}; }
  [[nodiscard]] Index slab_bytes() const { return slab_voxels * kFloatBytes + mask_bytes(); }
};

/// Returns how many raw batches to hold so that the next group can arrive while this one is back-projected.
inline Index slots_for_reading_ahead(const FbpSpec& spec, const BufferShape& shape) {
  return ceil_div(std::min(shape.group_views, spec.views()), shape.batch_views) + 1;
}

struct BackprojectorTotals {
  StageSeconds seconds;            ///< Only upload, filter, backproject and download are set.
  std::vector<ViewTally> tallies;  ///< There is one for each view.
  Index updates = 0;               ///< This many pairs of a voxel and a view were computed.
  Checksums checksums;
};

/// A back-projector is one run on one device, with all its buffers. A reader, a compute and a writer thread
/// call it at once, and the pipeline keeps them from meeting in one staging slot or slab buffer. Calls may
/// return before the device is done.
class Backprojector {
 public:
  virtual ~Backprojector() = default;

  [[nodiscard]] virtual Index staging_slots() const = 0;
  /// The reader calls this. It waits until the device is done with the slot's last batch.
  virtual Staging staging(Index slot) = 0;

  virtual void begin_slab(const Slab& slab, std::span<const VoxelRun> mask) = 0;
  /// Corrects, weights and filters a staged batch into the store, at the latest when its group is
  /// back-projected.
  virtual void filter(const Slab& slab, Range views, Index slot) = 0;
  /// Continues each voxel's sum, view by view; the slab's first view starts it from zero. `advance` may be
  /// told, from any thread, which share of this call is done.
  virtual void backproject(const Slab& slab, Range views, const std::function<void(double)>& advance) = 0;
  virtual void end_slab(const Slab& slab) = 0;

  /// The writer calls this. It hands the masked slab to `sink`, and returns the statistics of the voxels that
  /// the mask kept. If the sink's home is not the host, it must be this device, and the slab stays there.
  virtual Statistics collect(const Slab& slab, VolumeSink& sink) = 0;

  /// This must be the last call.
  virtual BackprojectorTotals finish() = 0;
};

}  // namespace recon
