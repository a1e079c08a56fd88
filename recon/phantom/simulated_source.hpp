#pragma once

#include <optional>

#include "recon/phantom/phantom.hpp"
#include "recon/projections/acquisition.hpp"
#include "recon/projections/blocks.hpp"

namespace recon {

/// This simulates a detector with uneven gain, a dark offset and photon noise.
struct SimulatedDetector {
  static constexpr double kMostPhotons = 55000;  ///< This leaves room for gain, offset and noise in 16 bits.

  double photons = 10000;  ///< A pixel of the open beam gets this many.
  bool noisy = true;
  std::uint64_t seed = 1;
};

/// These are the ways in which a simulated scan may differ from an ideal one.
struct SimulatedFlaws {
  bool spectrum = false;
  double scatter = 0;    ///< This is the share of a halo that is a fifth as wide as the detector.
  double motion_px = 0;  ///< The sample creeps about so far during the scan, and wobbles by a fifth of that.
};

/// Computes projections of a phantom as they are read. A pixel's value does not depend on the rows asked for.
class SimulatedSource final : public ProjectionSource {
 public:
  /// With a detector it gives uint16 counts, and without one exact line integrals.
  SimulatedSource(Phantom phantom, Geometry geometry, std::optional<SimulatedDetector> detector, int rays = 2,
                  SimulatedFlaws flaws = {});

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;

 private:
  [[nodiscard]] Enlarged scatter_in(Index view) const;

  Phantom phantom_;
  Geometry geometry_;
  std::optional<SimulatedDetector> detector_;
  int rays_;
  SimulatedFlaws flaws_;
  SourceInfo info_;
};

/// Returns a whole scan, with a flat and a dark if it has a detector.
Acquisition simulate_scan(const Phantom& phantom, const Geometry& geometry, const Orbit& orbit,
                          std::optional<SimulatedDetector> detector, int rays = 2, SimulatedFlaws flaws = {});

}  // namespace recon
