#pragma once

#include <mutex>

#include "recon/projections/survey.hpp"

namespace recon {

/// The length over which Paganin's filter smooths, in columns and in rows.
std::array<double, 2> paganin_lengths_px(const Acquisition& scan);

/// A scan's line integrals after Paganin's phase retrieval, for one material. Each view is corrected and
/// filtered whole, whichever rows are asked for, with its edges mirrored.
class PhaseSource final : public ProjectionSource {
 public:
  /// `survey` must outlive this.
  PhaseSource(const Acquisition& scan, const Survey& survey);

  static SourceInfo info_for(const Acquisition& scan);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return raw_->name(view); }

  /// Of the views that have been read.
  [[nodiscard]] std::vector<ViewTally> tallies() const;

 private:
  std::shared_ptr<const ProjectionSource> raw_;
  const Survey* survey_;
  SourceInfo info_;
  Index length_;  // of a row's transform
  float row_coupling_;
  std::vector<float> inverse_pivots_;  // for each row and frequency
  mutable std::mutex mutex_;
  mutable std::vector<ViewTally> tallies_;
};

/// The images as a back end gets them.
SourceInfo streamed_info(const Acquisition& scan);

}  // namespace recon
