#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>

#include "io/scan/open_scan.hpp"
#include "recon/phantom/simulated_source.hpp"

namespace recon::app {

enum class PhantomName : std::uint8_t { bearing, balls, rod, pins, inserts, discs };

/// Describes a scan to simulate. The defaults give the demo.
struct Simulation {
  PhantomName phantom = PhantomName::bearing;
  Index views = 180;
  ImageSize size{160, 60};
  double arc_deg = 360;
  SimulatedDetector detector{.photons = 6000};
  SimulatedFlaws flaws{};
  bool line_integrals = false;  ///< The images are then exact floats, with no detector simulated.
  int rays = 2;                 ///< This many rays are cast along each edge of a pixel.
  bool compress = false;
  std::vector<std::string> overrides;  ///< These change the scan file, and so the scan.
};

struct SimulatedScan {
  Phantom phantom;
  io::OpenScan scan;  ///< Its pixels are computed as they are read.
};

SimulatedScan simulate(const Simulation& simulation);

/// Writes the images, their scan.toml and the phantom.json into a folder that is new or empty, and appears
/// only when complete.
void write_simulation(const Simulation& simulation, const std::filesystem::path& folder,
                      const std::stop_token& stop, const std::function<void(double)>& progress);

}  // namespace recon::app
