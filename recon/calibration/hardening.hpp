#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

struct Thickness {
  double height_px = 0;  ///< This is the height nearest to the source's plane that has much of the sample.
  double most = 0;       ///< This is the largest line integral, noise aside.
  bool cut_off = false;
};

/// The scan must hold line integrals.
Thickness measure_thickness(const Acquisition& scan);

struct HardeningFit {
  std::vector<double> polynomial{0, 1};  ///< The constant term comes first. Thin parts keep their values.
  /// These give the spread of the values inside the sample, as a share of their mean.
  double spread_before = 0;
  double spread_after = 0;
};

/// Finds the polynomial in the line integral that makes a sample of one material most even. Reconstruction is
/// linear, so slices of the integrals' powers are combined by least squares.
HardeningFit fit_hardening(const Scan& scan, const Context& context);

Index fit_hardening_bytes(const Scan& scan);

}  // namespace recon
