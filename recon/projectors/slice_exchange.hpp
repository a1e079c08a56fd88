#pragma once

#include "recon/projectors/processor.hpp"
#include "recon/volume/sink.hpp"

namespace recon {

/// Moves slices, with x fastest, into and out of one of a processor's volumes.
class SliceExchange final : public VolumeSink {
 public:
  SliceExchange(Processor& processor, const Lattice& lattice, float* voxels)
      : processor_(&processor),
        lattice_(lattice),
        voxels_(voxels),
        staged_(processor.allocate(std::ssize(processor.exchange()))) {}

  void write(Range slices, std::span<const float> values) override {
    Box box{lattice_};
    const Index slice = box.lines.size() * box.planes.size();
    const Index at_once = std::ssize(processor_->exchange()) / slice;
    for (Index first = slices.begin; first < slices.end; first += at_once) {
      box.along = slices.piece(first, at_once);
      processor_->upload(staged_, values.subspan((first - slices.begin) * slice, box.along.size() * slice));
      processor_->run(steps::TakeSlices{voxels_, {staged_, box}}, box);
    }
  }

  /// Hands over a part, some slices at a time, which are counted from its first. If there is a `coverage`,
  /// voxels that no ray meets are GiveSlices::kUnseen.
  void read(const std::array<Range, 3>& part, const float* coverage,
            const std::function<void(Range, std::span<float>)>& take) {
    const Index slice = part[0].size() * part[1].size();
    const Index at_once = std::ssize(processor_->exchange()) / slice;
    for (Index first = part[2].begin; first < part[2].end; first += at_once) {
      const Box box{lattice_, part[2].piece(first, at_once), part[0], part[1]};
      processor_->run(steps::GiveSlices{voxels_, coverage, {staged_, box}}, box);
      const std::span<float> values = processor_->exchange().first(box.along.size() * slice);
      processor_->download(staged_, values);
      take({first - part[2].begin, box.along.end - part[2].begin}, values);
    }
  }

 private:
  Processor* processor_;
  Lattice lattice_;
  float* voxels_;
  float* staged_;
};

}  // namespace recon
