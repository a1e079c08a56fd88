#pragma once

#include "recon/projectors/projector.hpp"
#include "recon/volume/sink.hpp"

namespace recon {

/// Moves slices, with x fastest, into and out of one of a projector's volumes.
class SliceExchange final : public VolumeSink {
 public:
  SliceExchange(Projector& projector, const PaddedLayout& layout, float* voxels)
      : projector_(&projector),
        layout_(layout),
        voxels_(voxels),
        staged_(projector.allocate(std::ssize(projector.exchange()))) {}

  void write(Range slices, std::span<const float> values) override {
    Box box{layout_};
    const Index slice = box.lines.size() * box.planes.size();
    const Index at_once = std::ssize(projector_->exchange()) / slice;
    for (Index first = slices.begin; first < slices.end; first += at_once) {
      box.along = slices.piece(first, at_once);
      projector_->upload(staged_, values.subspan((first - slices.begin) * slice, box.along.size() * slice));
      projector_->run(steps::TakeSlices{voxels_, {staged_, box}}, box);
    }
  }

  /// Hands over a part, some slices at a time, which are counted from its first. If there is a `coverage`,
  /// voxels that no ray meets are GiveSlices::kUnseen.
  void read(const std::array<Range, 3>& part, const float* coverage,
            const std::function<void(Range, std::span<float>)>& take) {
    const Index slice = part[0].size() * part[1].size();
    const Index at_once = std::ssize(projector_->exchange()) / slice;
    for (Index first = part[2].begin; first < part[2].end; first += at_once) {
      const Box box{layout_, part[2].piece(first, at_once), part[0], part[1]};
      projector_->run(steps::GiveSlices{voxels_, coverage, {staged_, box}}, box);
      const std::span<float> values = projector_->exchange().first(box.along.size() * slice);
      projector_->download(staged_, values);
      take({first - part[2].begin, box.along.end - part[2].begin}, values);
    }
  }

 private:
  Projector* projector_;
  PaddedLayout layout_;
  float* voxels_;
  float* staged_;
};

}  // namespace recon
