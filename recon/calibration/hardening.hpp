#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

struct HardeningFit {
  std::vector<double> polynomial{0, 1};  ///< from the constant term up; thin parts keep their values
  /// The spread of the values inside the sample, as shares of their mean.
  double spread_before = 0;
  double spread_after = 0;
};

/// The polynomial in the line integral that makes a sample of one material most even. Reconstruction is
/// linear, so slices of the integrals' powers are combined by least squares.
HardeningFit fit_hardening(const Scan& scan, const Context& context);

/// The least memory that it needs.
Index fit_hardening_bytes(const Scan& scan);

}  // namespace recon
