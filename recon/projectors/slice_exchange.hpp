#pragma once

#include "recon/projectors/projector.hpp"
#include "recon/volume/sink.hpp"

namespace recon {

/// Moves slices, with x fastest, into and out of one of a projector's volumes.
///
/// A slice has a value in every line of the volume, so on the disk each few slices would cost a pass over the
/// whole file. There, each plane is turned while slices come or go, so that its lines run along x.
class SliceExchange final : public VolumeSink {
 public:
  using Taker = std::function<void(Range, std::span<float>)>;

  /// Slices may also come from `site`, which the projector must share.
  SliceExchange(Projector& projector, const PaddedLayout& layout, float* voxels, Site site);

  [[nodiscard]] Site home() const override { return site_; }

  /// Slices are gathered first, since each pass touches every plane of the volume.
  void write(Range slices, std::span<const float> values) override;
  /// This must follow the last write().
  void finish_writing();

  /// Returns the one slice of a part.
  std::vector<float> slice(const std::array<Range, 3>& part);
  /// Hands over a part, some slices at a time, which are counted from its first. If there is a `coverage`,
  /// voxels that no ray meets are GiveSlices::kUnseen. The volume is of no use afterwards.
  /// The slices lie at `site`, which must be the home or the host.
  void hand_over(const std::array<Range, 3>& part, const float* coverage, const Site& site,
                 const Taker& take);

 private:
  [[nodiscard]] Box box_of(const std::array<Range, 3>& part) const;
  /// Pairs the staged slices with their place in the volume, as that lies while slices come or go.
  [[nodiscard]] steps::Slices staged_slices(const std::array<Range, 3>& part) const;
  /// Calls `turn` for as many of the part's planes as can be staged at a time. It gets their turned copy
  /// among the staged values, and their whole place in the volume.
  void for_planes(const std::array<Range, 3>& part,
                  const std::function<void(const steps::Slices&, std::span<float>)>& turn);
  /// Runs a step that takes or gives these slices.
  void exchange(const Step& step, const steps::Slices& slices);
  std::span<float> give(const steps::Slices& slices, const float* coverage, const Site& site);
  void flush();

  Projector* projector_;
  Site site_;
  PaddedLayout layout_;
  PaddedLayout turned_;
  float* voxels_;
  float* staged_;
  Range gathered_;
  bool is_turned_ = false;
};

}  // namespace recon
