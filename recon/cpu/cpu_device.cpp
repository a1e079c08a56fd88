#include "recon/cpu/cpu_device.hpp"

#include "recon/core/stopwatch.hpp"
#include "recon/cpu/backproject.hpp"
#include "recon/cpu/batch_filter.hpp"
#include "recon/cpu/matched_projector.hpp"
#include "recon/cpu/projectors.hpp"
#include "recon/cpu/tile_kernels.hpp"
#include "recon/volume/chain.hpp"

namespace recon::cpu {
namespace {

constexpr std::array kLevelNames{"SSE2", "AVX2", "AVX-512"};

Index store_floats(const FbpSpec& spec, const BufferShape& shape) {
  return shape.stored_views * FilteredStore::cells_per_view(spec.stored.size().columns, shape.stored_rows) +
         2 * FilteredStore::kOverrun;
}

class CpuBackprojector final : public Backprojector {
 public:
  CpuBackprojector(const BackprojectorJob& work, SimdLevel level)
      : work_(work),
        level_(level),
        sizes_(*work.spec, work.shape),
        threads_(work.threads),
        writer_threads_(work.threads),
        filter_(work_, level, threads_),
        store_(store_floats(*work.spec, work.shape)),
        masks_(work.shape.slab_buffers) {
    for (Index slot = 0; slot < slots_for_reading_ahead(*work.spec, work.shape); ++slot) {
      staged_pixels_.emplace_back(sizes_.batch_pixel_bytes);
      staged_weights_.emplace_back(sizes_.batch_weights);
    }
    for (Index n = 0; n < work.shape.slab_buffers; ++n) slabs_.emplace_back(sizes_.slab_voxels);
  }

  [[nodiscard]] Index staging_slots() const override { return std::ssize(staged_pixels_); }

  Staging staging(Index slot) override {
    staged_pixels_[slot].poison(work_.poison);
    staged_weights_[slot].poison(work_.poison);
    return {staged_pixels_[slot].all(), staged_weights_[slot].all()};
  }

  void begin_slab(const Slab& slab, std::span<const VoxelRun> mask) override {
    masks_[buffer(slab)].assign(mask.begin(), mask.end());
    slabs_[buffer(slab)].poison(work_.poison);
    if (slab.starts_afresh()) {
      filter_.poison();
      store_.poison(work_.poison);
    }
  }

  void filter(const Slab& slab, Range views, Index slot) override {
    const Stopwatch watch;
    filter_.run(slab, views, {staged_pixels_[slot].all(), staged_weights_[slot].all()}, store(slab));
    totals_.seconds.filter += watch.seconds();
  }

  void backproject(const Slab& slab, Range views, const std::function<void(double)>& advance) override {
    const Stopwatch watch;
    totals_.updates += cpu::backproject(level_, *work_.spec, store(slab), views, voxels(slab), threads_,
                                        work_.stop, advance);
    totals_.seconds.backproject += watch.seconds();
  }

  void end_slab(const Slab& /*slab*/) override {}

  Statistics collect(const Slab& slab, VolumeSink& sink) override {
    const VolumeGrid& grid = work_.spec->grid;
    const SlabVoxels done = voxels(slab);
    std::vector<Statistics> parts(writer_threads_.count());
    writer_threads_.for_each(std::ssize(done.mask), [&](Index index) {
      const auto line = done.values.subspan(index * grid.size[0], grid.size[0]);
      const VoxelRun seen = done.mask[index];
      finish_voxels(line.subspan(seen.begin, seen.end - seen.begin), work_.scale, parts[Threads::worker()]);
      seen.mask(line, work_.scale.air);
    });
    for (Index k = slab.slices.begin; k < slab.slices.end; ++k) {
      throw_if_stopped(work_.stop);
      sink.write({k, k + 1},
                 done.values.subspan((k - slab.slices.begin) * grid.slice_voxels(), grid.slice_voxels()));
    }
    Statistics total;
    for (const Statistics& part : parts) total.merge(part);
    return total;
  }

  BackprojectorTotals finish() override {
    return {totals_.seconds, filter_.tallies(), totals_.updates, filter_.checksums()};
  }

 private:
  [[nodiscard]] Index buffer(const Slab& slab) const { return slab.index % work_.shape.slab_buffers; }

  [[nodiscard]] SlabVoxels voxels(const Slab& slab) const {
    return {slab.slices, slab.views.begin, slabs_[buffer(slab)].all(), masks_[buffer(slab)]};
  }

  [[nodiscard]] FilteredStore store(const Slab& slab) const {
    return {&store_.all()[FilteredStore::kOverrun], work_.shape.stored_views,
            work_.spec->stored.size().columns, slab.band.stored, work_.spec->stored.frame().is_flat()};
  }

  BackprojectorJob work_;
  SimdLevel level_;
  CommonSizes sizes_;
  Threads threads_;
  Threads writer_threads_;
  std::vector<Buffer<std::byte>> staged_pixels_;
  std::vector<Buffer<float>> staged_weights_;
  BatchFilter filter_;
  Buffer<float> store_;
  std::vector<Buffer<float>> slabs_;
  std::vector<std::vector<VoxelRun>> masks_;
  BackprojectorTotals totals_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(SimdLevel level) : level_(level) {}

  [[nodiscard]] std::string name() const override {
    return level_ == simd_levels().back() ? "cpu" : device_name(level_);
  }
  /// The widest vector holds 16 slices.
  [[nodiscard]] DeviceTraits traits() const override {
    return {kLevelNames[fmt::underlying(level_)], kTallTile.size[2], kMostLanes};
  }
  [[nodiscard]] Index free_device_memory() const override { return 0; }

  [[nodiscard]] MemoryUse memory_needed(const FbpSpec& spec, const BufferShape& shape,
                                        int threads) const override {
    const CommonSizes sizes(spec, shape);
    const Index staging = slots_for_reading_ahead(spec, shape) * sizes.batch_bytes();
    const Index slabs = shape.slab_buffers * sizes.slab_bytes();
    const Index worker =
        RowFilter::bytes(spec) + backproject_worker_bytes() + kHistogramBins * Index{sizeof(Index)};
    return {.host = staging + (sizes.filtering_floats() + store_floats(spec, shape)) * kFloatBytes + slabs +
                    threads * worker};
  }

  [[nodiscard]] std::unique_ptr<Backprojector> open(const BackprojectorJob& work) const override {
    return std::make_unique<CpuBackprojector>(work, level_);
  }
  [[nodiscard]] std::unique_ptr<DeviceProjector> open_projector(const ProjectorSetup& work) const override {
    return cpu::open_projector(work, level_);
  }
  [[nodiscard]] std::unique_ptr<MatchedProjector> open_matched(const MatchedPlan& plan,
                                                               int threads) const override {
    return cpu::open_matched(plan, threads, level_);
  }

 private:
  SimdLevel level_;
};

}  // namespace
}  // namespace recon::cpu

std::string recon::device_name(SimdLevel level) {
  return fmt::format("cpu:{}", words_for(level)[fmt::underlying(level)]);
}

std::unique_ptr<recon::Device> recon::make_cpu_device(SimdLevel level) {
  if (level > simd_levels().back() || level < simd_levels().front()) {
    throw DeviceError("{} cannot be used: this CPU lacks {}. Use --device cpu", device_name(level),
                      cpu::kLevelNames[fmt::underlying(level)]);
  }
  return std::make_unique<cpu::CpuDevice>(level);
}

recon::Context recon::on_cpu(Context context) {
  std::shared_ptr<const Device> device = context.workers.empty() ? nullptr : context.workers.front().device;
  if (dynamic_cast<const cpu::CpuDevice*>(device.get()) == nullptr) device = make_cpu_device();
  context.workers = {{std::move(device), context.threads, context.memory, {}, {}}};
  context.cluster = nullptr;
  context.checkpoints = nullptr;
  return context;
}
