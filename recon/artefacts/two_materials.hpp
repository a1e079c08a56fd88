#pragma once

// The beam hardens more in a dense material than in a light one, so no function of the line integral p can
// undo it. The correction also takes d, the part of p that the dense material adds, from a model of it.

#include "recon/artefacts/block_retouch.hpp"
#include "recon/artefacts/evenness.hpp"
#include "recon/artefacts/model.hpp"

namespace recon {

/// Shading is fitted on so small a scout.
inline constexpr ReductionLimits kShadingScout{150, {128, 128}};
/// The model of the dense parts comes from this one.
inline constexpr ReductionLimits kDenseScout{256, {192, 192}};

/// This says how the dense parts are told from the rest.
struct DenseParts {
  /// They are sought in the volume of p plus this times p^2, where the light material has no bright rim.
  double square = 0;
  Materials materials;  ///< These are the grey values in that volume.

  /// Gives the dense material's excess over the light one.
  [[nodiscard]] Voxels in(const Scout& scout) const;
};

/// This is a scout with the regions in which its shading is measured.
class Shading {
 public:
  using Term = EvenRegions::Term;
  /// This is the place of d among the terms of hardening.
  static constexpr std::size_t kDenseTerm = 2;

  /// The scan must be corrected.
  Shading(const Scan& scan, const Context& context);

  [[nodiscard]] const Scout& scout() const { return scout_; }
  [[nodiscard]] const DenseParts& dense_parts() const { return parts_; }
  [[nodiscard]] bool has_two_materials() const { return parts_.materials.dense > 0; }
  /// Says why shading cannot be measured. It is empty if it can.
  [[nodiscard]] std::string obstacle() const;

  [[nodiscard]] Term term(const Scout::Edit& edit) const { return regions_.sample(scout_.smooth(edit)); }
  [[nodiscard]] double unevenness(const Term& term) const { return regions_.unevenness(term); }
  /// Gives the terms p and p^2, and with two materials also d, p d, d^2 and d^3. `first` makes p from a view.
  [[nodiscard]] std::vector<Term> hardening_terms(const Scout::Edit& first = {}) const;
  /// Fits terms that begin with those, within what hardening can do.
  [[nodiscard]] EvenRegions::Fit fit(std::vector<Term> terms) const;

 private:
  Scout scout_;
  DenseParts parts_;
  EvenRegions regions_;
  std::vector<Raster> dense_views_;
  std::vector<Term> dense_terms_;  // These are d, d^2 and d^3.
};

/// The model's edges are blurred, and would draw a dark seam round each dense part. Where the measured image
/// has the same edges, this takes their sharp form from it. It gives the gain and the offset that turn a
/// measured line integral into d.
std::vector<Raster> sharpened(const Raster& dense, const Raster& measured);

}  // namespace recon
