#include <bit>
#include <map>
#include <mutex>

#include "gpu/cuda_device.hpp"
#include "gpu/device_memory.hpp"
#include "gpu/device_tables.hpp"
#include "gpu/kernels/filter.hpp"
#include "gpu/kernels/finish.hpp"
#include "gpu/kernels/image_steps.hpp"
#include "recon/projections/pixel_calibration.hpp"

namespace recon::gpu {
namespace {

/// All threads share one stream, so a buffer may be handed out again while work on it is still queued.
class CudaQueue final : public GpuQueue {
 public:
  explicit CudaQueue(int device) : device_(device) {}
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;
  ~CudaQueue() override { cudaStreamSynchronize(stream_.get()); }

  [[nodiscard]] std::string name() const override { return name_of(device_); }

  std::shared_ptr<void> allocate(Index bytes) override {
    // Few sizes are used, so that a spare buffer is likely to suit.
    constexpr Index kLeastBytes = 4096;
    const auto octave = static_cast<Index>(std::bit_floor<std::size_t>(std::max(bytes, kLeastBytes)));
    const Index size = round_up(std::max(bytes, kLeastBytes), octave / 2);
    const std::scoped_lock lock(mutex_);
    if (!spare_.contains(size)) {
      const CurrentDevice current(device_);
      spare_.emplace(size, size);
    }
    const auto taken = std::make_shared<Buffers::node_type>(spare_.extract(size));
    return {taken->mapped().get(), [this, taken](void* /*memory*/) {
              const std::scoped_lock returning(mutex_);
              spare_.insert(std::move(*taken));
            }};
  }

  void launch(std::type_index type, const void* step, Index rows, Index columns) override {
    const CurrentDevice current(device_);
    if (!launch_image_step(launcher_, type, step, rows, columns))
      throw Error("the GPU has no kernel for the image step {}", type.name());
  }

  void fetch(std::span<std::byte> out, const ByteFiller& fill) override {
    const CurrentDevice current(device_);
    std::unique_lock lock(fetching_);
    const std::shared_ptr<void> there = allocate(std::ssize(out));
    fill({static_cast<std::byte*>(there.get()), out.size()});
    // Small copies overlap on the threads' own streams.
    if (std::ssize(out) <= 4 * kMiB) lock.unlock();
    stream_.synchronize();
    RECON_CHECK(kCallersArray, cudaMemcpyAsync(out.data(), there.get(), out.size(), cudaMemcpyDeviceToHost,
                                               cudaStreamPerThread));
    Stream(kCallersArray, cudaStreamPerThread).synchronize();
  }

  void wait() override {
    const CurrentDevice current(device_);
    stream_.synchronize();
  }

  void copy(const void* from, void* to, Index bytes) override {
    const CurrentDevice current(device_);
    RECON_CHECK(kCallersArray, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()));
    stream_.synchronize();
  }

  ViewTally correct(const PixelCalibration& calibration, const RawBand& raw, Range rows,
                    float* out) override {
    return counted<ViewTally>([&](ViewTally* tally) {
      CorrectJob job{calibration.response,
                     raw.pixels,
                     raw.type == PixelType::float32,
                     raw.rows,
                     out,
                     rows,
                     rows,
                     {0, 1},
                     tally,
                     {calibration.factors[raw.view]}};
      job.detector.maps = calibration.maps.transformed([&](const SharedMap& map) { return kept(map); });
      launch_correct(launcher_, job, 1);
    });
  }

  Statistics finish(std::span<float> voxels, Index width, float unseen, const ValueScale& scale) override {
    return counted<SlabCounts>([&](SlabCounts* counts) {
             launch_finish(launcher_, {voxels.data(), nullptr, std::ssize(voxels) / width,
                                       static_cast<int>(width), counts, scale, unseen});
           })
        .statistics();
  }

 private:
  using Buffers = std::multimap<Index, DeviceBuffer<std::byte>>;

  /// Returns what `count` adds to counts that start at zero.
  template <class Counts>
  Counts counted(const std::function<void(Counts*)>& count) {
    const CurrentDevice current(device_);
    const std::shared_ptr<void> there = allocate(sizeof(Counts));
    RECON_CHECK(kCallersArray, cudaMemsetAsync(there.get(), 0, sizeof(Counts), stream_.get()));
    count(static_cast<Counts*>(there.get()));
    Counts counts{};
    copy(there.get(), &counts, sizeof counts);
    return counts;
  }

  const float* kept(const SharedMap& map) {
    if (!map) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (!maps_.contains(map)) maps_.emplace(map, copy_of(map->data(), std::ssize(*map), stream_));
    return maps_.at(map).get();
  }

  int device_;
  Stream stream_{kCallersArray};
  Launcher launcher_{stream_};
  std::mutex fetching_;  // Threads take turns, so that the large buffers do not grow with their number.
  std::mutex mutex_;     // It guards all below.
  Buffers spare_;
  std::map<SharedMap, DeviceBuffer<float>> maps_;
};

}  // namespace

Site open_site(int device) {
  const CurrentDevice current(device);
  RECON_CHECK(kCallersArray, cudaDeviceSynchronize());
  return Site(std::make_shared<CudaQueue>(device));
}

}  // namespace recon::gpu
