// The back-projector has three streams: upload, compute and download. Events order them:
// - A batch is uploaded after the filter that last read its device slot.
// - A batch is filtered after its upload.
// - A slab is downloaded after its last kernel.
// The host waits before it refills a pinned buffer, reads one, or frees anything.

#include "gpu/backprojector.hpp"

#include <cstring>
#include <utility>

#include "gpu/batch_filter.hpp"
#include "gpu/kernels/backproject.hpp"
#include "gpu/kernels/finish.hpp"
#include "gpu/runtime/stage_clock.hpp"

namespace recon::gpu {
namespace {

constexpr Index kPinnedSlots = 3;
constexpr Index kDownloadBuffers = 2;
constexpr Index kDownloadBytes = 16 * kMiB;

/// This gives the number of elements in each buffer of a back-projector.
struct Sizes {
  Index device_slots;
  Index pitch;
  Index view_cells;
  Index download_slices;
  CommonSizes common;

  Sizes(const FbpSpec& spec, const BufferShape& shape)
      : device_slots(slots_for_reading_ahead(spec, shape)),
        pitch(filtered_pitch(spec.stored.size().columns)),
        view_cells(shape.stored_rows * pitch),
        download_slices(std::clamp<Index>(kDownloadBytes / (spec.grid.slice_voxels() * kFloatBytes), 1,
                                          ceil_div(shape.slab_depth, kDownloadBuffers))),
        common(spec, shape) {}
};

struct PinnedSlot {
  PinnedBuffer<std::byte> pixels;
  PinnedBuffer<float> column_weights;
  Event uploaded;
};

struct DeviceSlot {
  DeviceBatch batch;
  Event uploaded;
  Event filtered;
};

struct SlabBuffer {
  DeviceBuffer<float> voxels;
  PinnedBuffer<VoxelRun> staged_mask;
  DeviceBuffer<VoxelRun> mask;
  DeviceBuffer<SlabCounts> counts;
  Event finished;
};

struct DownloadBuffer {
  PinnedBuffer<float> voxels;
  Event filled;
};

class CudaBackprojector final : public Backprojector {
 public:
  CudaBackprojector(int device, const BackprojectorJob& work)
      : device_(device),
        work_(work),
        sizes_(*work.spec, work.shape),
        filter_(work, compute_),
        store_(work.shape.stored_views * sizes_.view_cells) {
    const CommonSizes& n = sizes_.common;
    for (Index slot = 0; slot < kPinnedSlots; ++slot) {
      pinned_.push_back(
          {PinnedBuffer<std::byte>(n.batch_pixel_bytes), PinnedBuffer<float>(n.batch_weights), {}});
    }
    for (Index slot = 0; slot < sizes_.device_slots; ++slot) {
      on_device_.push_back(
          {{DeviceBuffer<std::byte>(n.batch_pixel_bytes), DeviceBuffer<float>(n.batch_weights)}, {}, {}});
    }
    for (Index buffer = 0; buffer < work.shape.slab_buffers; ++buffer) {
      slabs_.push_back({DeviceBuffer<float>(n.slab_voxels),
                        PinnedBuffer<VoxelRun>(n.slab_lines),
                        DeviceBuffer<VoxelRun>(n.slab_lines),
                        DeviceBuffer<SlabCounts>(1),
                        {}});
    }
    for (Index buffer = 0; buffer < kDownloadBuffers; ++buffer) {
      downloads_.push_back({PinnedBuffer<float>(sizes_.download_slices * grid().slice_voxels()), {}});
    }
    preload_backproject_kernel(work.spec->stored.frame());
    preload_finish_kernel();
    updates_.fill(0, compute_);
    compute_.synchronize();
  }

  ~CudaBackprojector() override {
    // After a failure, work may still be queued that uses the buffers.
    cudaSetDevice(device_);
    for (const Stream* stream : {&upload_, &compute_, &download_}) cudaStreamSynchronize(stream->get());
  }

  [[nodiscard]] Index staging_slots() const override { return kPinnedSlots; }

  Staging staging(Index slot) override {
    enter(upload_);
    const PinnedSlot& pinned = pinned_[slot];
    pinned.uploaded.synchronize(upload_.stage());
    poison(pinned.pixels);
    poison(pinned.column_weights);
    return {pinned.pixels.all(), pinned.column_weights.all()};
  }

  void begin_slab(const Slab& slab, std::span<const VoxelRun> mask) override {
    enter(compute_);
    const SlabBuffer& buffer = buffer_of(slab);
    std::ranges::copy(mask, buffer.staged_mask.get());
    buffer.mask.upload(buffer.staged_mask.all().first(mask.size()), compute_);
    buffer.counts.fill(0, compute_);
    if (!work_.poison) return;
    buffer.voxels.fill(*work_.poison, compute_);
    if (slab.starts_afresh()) {
      store_.fill(*work_.poison, compute_);
      filter_.poison(*work_.poison);
    }
  }

  /// This only uploads. Kernels queued behind the last back-projection would fill the launch queue, and then
  /// the host could not send the rest of the group until the device was idle.
  void filter(const Slab& slab, Range views, Index slot) override {
    const PinnedSlot& pinned = pinned_[slot];
    const DeviceSlot& target = on_device_[batches_++ % sizes_.device_slots];
    target.filtered.hold(upload_);
    if (work_.poison) {
      target.batch.pixels.fill(*work_.poison, upload_);
      target.batch.column_weights.fill(*work_.poison, upload_);
    }
    upload_clock_.time([&] {
      upload(pinned, target.batch, work_.shape.staged_rows(slab.band.raw),
             work_.spec->with_neighbours(views));
    });
    pinned.uploaded.record(upload_);
    target.uploaded.record(upload_);
    unfiltered_.emplace_back(views, &target);
  }

  void backproject(const Slab& slab, Range views, const std::function<void(double)>& /*advance*/) override {
    filter_uploaded(slab);
    const StoredDetector& stored = work_.spec->stored;
    const auto [nx, ny, nz] = grid().size;
    BackprojectJob job{.filtered = filtered(slab, views),
                       .frame = stored.frame(),
                       .size = {static_cast<int>(nx), static_cast<int>(ny), static_cast<int>(nz)},
                       .first_slice = static_cast<int>(slab.slices.begin),
                       .end_slice = static_cast<int>(slab.slices.end),
                       .slab = buffer_of(slab).voxels.get(),
                       .mask = buffer_of(slab).mask.get(),
                       .starts_sums = views.begin == slab.views.begin,
                       .views = static_cast<int>(views.size()),
                       .updates = updates_.get(),
                       .first_tile = 0,
                       .matrices = {},
                       .slice_steps = {}};
    std::copy_n(stored.matrices().begin() + views.begin, views.size(), job.matrices.begin());
    std::copy_n(stored.slice_steps().begin() + views.begin, views.size(), job.slice_steps.begin());
    backproject_clock_.time([&] { launch_backproject(launcher_, job); });
    // One group in the queue keeps the device busy; more would only make progress and cancelling lag.
    backproject_clock_.wait_until_at_most(1);
  }

  void end_slab(const Slab& slab) override {
    const SlabBuffer& buffer = buffer_of(slab);
    launch_finish(launcher_, {buffer.voxels.get(), buffer.mask.get(), slab.slices.size() * grid().size[1],
                              static_cast<int>(grid().size[0]), buffer.counts.get(), work_.scale});
    buffer.finished.record(compute_);
  }

  Statistics collect(const Slab& slab, VolumeSink& sink) override {
    enter(download_);
    const SlabBuffer& buffer = buffer_of(slab);
    // The host waits too, so that a kernel's failure is not blamed on the download.
    buffer.finished.synchronize(compute_.stage());
    buffer.finished.hold(download_);
    poison(counts_);
    buffer.counts.download(0, counts_.all(), download_);
    if (sink.home().gpu() != nullptr) {
      download_.synchronize();
      sink.write(slab.slices, std::span(buffer.voxels.get(), slab.slices.size() * grid().slice_voxels()));
      return counts_.get()->statistics();
    }

    const Index pieces = ceil_div(slab.slices.size(), sizes_.download_slices);
    const auto slices = [&](Index n) {
      return slab.slices.piece(slab.slices.begin + n * sizes_.download_slices, sizes_.download_slices);
    };
    const auto voxels = [&](Index n) {
      return downloads_[n % kDownloadBuffers].voxels.all().first(slices(n).size() * grid().slice_voxels());
    };
    const auto request = [&](Index n) {
      const DownloadBuffer& target = downloads_[n % kDownloadBuffers];
      poison(target.voxels);
      const Index first = (slices(n).begin - slab.slices.begin) * grid().slice_voxels();
      download_clock_.time([&] { buffer.voxels.download(first, voxels(n), download_); });
      target.filled.record(download_);
    };
    request(0);
    for (Index n = 0; n < pieces; ++n) {
      throw_if_stopped(work_.stop);
      if (n + 1 < pieces) request(n + 1);
      downloads_[n % kDownloadBuffers].filled.synchronize(download_.stage());
      sink.write(slices(n), voxels(n));
    }
    return counts_.get()->statistics();
  }

  BackprojectorTotals finish() override {
    enter(compute_);
    unsigned long long updates = 0;
    updates_.download(0, {&updates, 1}, compute_);
    for (const Stream* stream : {&upload_, &compute_, &download_}) stream->synchronize();
    return {.seconds = {.upload = upload_clock_.seconds(),
                        .filter = filter_clock_.seconds(),
                        .backproject = backproject_clock_.seconds(),
                        .download = download_clock_.seconds()},
            .tallies = filter_.tallies(),
            .updates = static_cast<Index>(updates),
            .checksums = filter_.checksums()};
  }

 private:
  /// Each thread has its own current device, so each must set it.
  void enter(const Stream& stream) const { RECON_CHECK(stream.stage(), cudaSetDevice(device_)); }

  [[nodiscard]] const VolumeGrid& grid() const { return work_.spec->grid; }
  [[nodiscard]] const SlabBuffer& buffer_of(const Slab& slab) const {
    return slabs_[slab.index % std::ssize(slabs_)];
  }

  [[nodiscard]] FilteredViews filtered(const Slab& slab, Range views) const {
    return {store_.get() + views.begin % work_.shape.stored_views * sizes_.view_cells, sizes_.view_cells,
            static_cast<int>(sizes_.pitch), static_cast<int>(slab.band.stored.begin),
            static_cast<int>(slab.band.stored.size())};
  }

  void filter_uploaded(const Slab& slab) {
    for (const auto& [views, slot] : std::exchange(unfiltered_, {})) {
      slot->uploaded.hold(compute_);
      filter_clock_.time([&] { filter_.run(slab, views, slot->batch, filtered(slab, views)); });
      slot->filtered.record(compute_);
    }
  }

  template <class Value>
  void poison(const PinnedBuffer<Value>& buffer) const {
    if (work_.poison) std::memset(static_cast<void*>(buffer.get()), *work_.poison, buffer.bytes());
  }

  void upload(const PinnedSlot& from, const DeviceBatch& to, Range rows, Range views) const {
    const Index row_bytes = work_.spec->detector.columns * pixel_bytes(work_.shape.pixel_type);
    const Index view_bytes = rows.size() * row_bytes;
    if (work_.resident_views == nullptr) {
      to.pixels.upload(from.pixels.all().first(views.size() * view_bytes), upload_);
    } else {
      upload_.synchronize();  // Their home has a stream of its own.
      for (Index n = 0; n < views.size(); ++n)
        work_.resident_views->read_at_home(views.begin + n, rows,
                                           std::span(to.pixels.get() + n * view_bytes, view_bytes));
      work_.resident_views->home().wait();
    }
    to.column_weights.upload(
        from.column_weights.all().first(views.size() * work_.spec->upright.size().columns), upload_);
  }

  int device_;
  BackprojectorJob work_;
  Sizes sizes_;
  Stream upload_{"upload"};
  Stream compute_{"filtering and back-projection"};
  Stream download_{"download"};
  StageClock upload_clock_{upload_, upload_.stage()};
  StageClock filter_clock_{compute_, kFiltering};
  StageClock backproject_clock_{compute_, kBackprojection};
  StageClock download_clock_{download_, download_.stage()};
  Launcher launcher_{compute_};
  BatchFilter filter_;
  DeviceBuffer<float> store_;
  DeviceBuffer<unsigned long long> updates_{1};
  PinnedBuffer<SlabCounts> counts_{1};
  std::vector<PinnedSlot> pinned_;
  std::vector<DeviceSlot> on_device_;
  std::vector<std::pair<Range, const DeviceSlot*>> unfiltered_;
  std::vector<SlabBuffer> slabs_;
  std::vector<DownloadBuffer> downloads_;
  Index batches_ = 0;
};

}  // namespace

MemoryUse backprojector_memory(const FbpSpec& spec, const BufferShape& shape) {
  const Sizes sizes(spec, shape);
  const CommonSizes& n = sizes.common;
  const Index counts = sizeof(SlabCounts);
  const Index downloads = kDownloadBuffers * sizes.download_slices * spec.grid.slice_voxels() * kFloatBytes;
  const Index store = shape.stored_views * sizes.view_cells * kFloatBytes;
  return {.host = kPinnedSlots * n.batch_bytes() + shape.slab_buffers * n.mask_bytes() + downloads + counts,
          .device = sizes.device_slots * n.batch_bytes() + BatchFilter::device_bytes(spec, shape) + store +
                    shape.slab_buffers * (n.slab_bytes() + counts)};
}

std::unique_ptr<Backprojector> open_backprojector(int device, const BackprojectorJob& work) {
  check(cudaGetLastError(), "the end of an earlier run", "releasing a resource");
  RECON_CHECK(kStartup, cudaSetDevice(device));
  return std::make_unique<CudaBackprojector>(device, work);
}

}  // namespace recon::gpu
