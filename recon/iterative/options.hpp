#pragma once

#include <cstdint>
#include <optional>

#include "recon/core/index.hpp"

namespace recon {

enum class Method : std::uint8_t { fdk, sirt, os_sart, cgls, tv };
enum class Start : std::uint8_t { fdk, zero };

/// What is left out follows from the method and the scan.
struct IterativeOptions {
  std::optional<Index> iterations;
  std::optional<Start> start;
  std::optional<Index> subsets;    ///< of OS-SART
  std::optional<double> strength;  ///< of the total variation
  bool nonnegative = true;         ///< for SIRT and OS-SART
  bool extend = true;
};

}  // namespace recon
