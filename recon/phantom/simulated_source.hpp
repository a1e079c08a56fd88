#pragma once

#include <optional>

#include "recon/phantom/phantom.hpp"
#include "recon/projections/acquisition.hpp"

namespace recon {

/// This simulates a detector with uneven gain, a dark offset and photon noise.
struct SimulatedDetector {
  static constexpr double kMostPhotons = 55000;  ///< This leaves room for gain, offset and noise in 16 bits.

  double photons = 10000;  ///< A pixel of the open beam gets this many.
  bool noisy = true;
  std::uint64_t seed = 1;
};

/// Computes projections of a phantom as they are read. A pixel's value does not depend on the rows asked for.
class SimulatedSource final : public ProjectionSource {
 public:
  /// With a detector it gives uint16 counts, and without one exact line integrals.
  SimulatedSource(Phantom phantom, Geometry geometry, std::optional<SimulatedDetector> detector,
                  int rays = 2);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;

 private:
  Phantom phantom_;
  Geometry geometry_;
  std::optional<SimulatedDetector> detector_;
  int rays_;
  SourceInfo info_;
};

/// Returns a whole scan, with a flat and a dark if it has a detector.
Acquisition simulate_scan(const Phantom& phantom, const Geometry& geometry, const Orbit& orbit,
                          std::optional<SimulatedDetector> detector, int rays = 2);

}  // namespace recon
