#include "tests/app/faulty_device.hpp"

#include <bit>
#include <thread>

#include "recon/projectors/matched/matched_projector.hpp"
#include "recon/projectors/projector.hpp"

namespace recon::test {
namespace {

class FaultyBackprojector final : public Backprojector, private VolumeSink {
 public:
  FaultyBackprojector(std::unique_ptr<Backprojector> real, const VolumeGrid& grid, Fault fault)
      : real_(std::move(real)), grid_(grid), fault_(fault) {}

  [[nodiscard]] Index staging_slots() const override { return real_->staging_slots(); }
  Staging staging(Index slot) override { return staged_[slot] = real_->staging(slot); }
  void begin_slab(const Slab& slab, std::span<const VoxelRun> mask) override {
    real_->begin_slab(slab, mask);
  }
  void filter(const Slab& slab, Range views, Index slot) override {
    if (fault_ == Fault::wrong_pixel)
      std::ranges::fill(staged_[slot].pixels.first(staged_[slot].pixels.size() / 8), std::byte{9});
    if (fault_ == Fault::wrong_weight) std::ranges::fill(staged_[slot].column_weights, 1.0F);
    real_->filter(slab, views, slot);
  }
  void end_slab(const Slab& slab) override { real_->end_slab(slab); }
  BackprojectorTotals finish() override { return real_->finish(); }

  void backproject(const Slab& slab, Range views, const std::function<void(double)>& advance) override {
    if (fault_ == Fault::error) throw DeviceError("the device has failed");
    if (fault_ == Fault::slow) std::this_thread::sleep_for(std::chrono::milliseconds(400));
    if (!strikes(Fault::unwritten_slab, slab)) real_->backproject(slab, views, advance);
  }

  Statistics collect(const Slab& slab, VolumeSink& sink) override {
    sink_ = strikes(Fault::lost_slab, slab) ? nullptr : &sink;
    return real_->collect(slab, *this);
  }

 private:
  [[nodiscard]] bool strikes(Fault fault, const Slab& slab) const {
    return fault_ == fault && slab.slices.end == grid_.size[2];
  }

  void write(Range slices, std::span<const float> voxels) override {
    std::vector<float> changed(voxels.begin(), voxels.end());
    if (fault_ == Fault::zeros) std::ranges::fill(changed, 0.0F);
    if (fault_ == Fault::one_bit && slices.contains(1)) {
      float& voxel = changed[(1 - slices.begin) * grid_.slice_voxels() + 2 * grid_.size[0] + 3];
      voxel = std::bit_cast<float>(std::bit_cast<std::uint32_t>(voxel) ^ 1U);
    }
    if (sink_ != nullptr) sink_->write(slices, changed);
  }

  std::unique_ptr<Backprojector> real_;
  std::vector<Staging> staged_{static_cast<std::size_t>(real_->staging_slots())};
  VolumeGrid grid_;
  Fault fault_;
  VolumeSink* sink_ = nullptr;
};

class FaultyDevice final : public Device {
 public:
  FaultyDevice(const Device& real, Fault fault, int run) : real_(&real), fault_(fault), faulty_run_(run) {}

  [[nodiscard]] std::string name() const override { return real_->name(); }
  [[nodiscard]] DeviceTraits traits() const override { return real_->traits(); }
  [[nodiscard]] std::string card() const override { return real_->card(); }
  [[nodiscard]] Index free_device_memory() const override { return real_->free_device_memory(); }

  [[nodiscard]] MemoryUse memory_needed(const FbpSpec& setup, const BufferShape& shape,
                                        int threads) const override {
    return real_->memory_needed(setup, shape, threads);
  }

  [[nodiscard]] std::unique_ptr<Backprojector> open(const BackprojectorJob& work) const override {
    if (++runs_ != faulty_run_ && faulty_run_ != 0) return real_->open(work);
    return std::make_unique<FaultyBackprojector>(real_->open(work), work.spec->grid, fault_);
  }
  [[nodiscard]] std::unique_ptr<DeviceProjector> open_projector(const ProjectorSetup& setup) const override {
    return real_->open_projector(setup);
  }
  [[nodiscard]] std::unique_ptr<MatchedProjector> open_matched(const MatchedPlan& plan,
                                                               int threads) const override {
    return real_->open_matched(plan, threads);
  }

 private:
  const Device* real_;
  Fault fault_;
  int faulty_run_;
  mutable int runs_ = 0;
};

}  // namespace

std::unique_ptr<Device> make_faulty_device(const Device& real, Fault fault, int run) {
  return std::make_unique<FaultyDevice>(real, fault, run);
}

app::DeviceChooser choose_faulty(const Device& real, Fault fault, int run) {
  return [=, &real](Warnings&) {
    std::vector<std::unique_ptr<Device>> workers;
    workers.push_back(make_faulty_device(real, fault, run));
    return workers;
  };
}

}  // namespace recon::test
