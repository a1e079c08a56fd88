#pragma once

#include <optional>

#include "recon/core/index.hpp"
#include "recon/projectors/filtered/ramp.hpp"

namespace recon {

enum class Algorithm : std::uint8_t { fdk, sirt, os_sart, cgls, tv };
enum class Start : std::uint8_t { fdk, zero };

// These give the word for each choice, in the order of its values.
constexpr auto words_for(Algorithm /*type*/) { return std::array{"fdk", "sirt", "os-sart", "cgls", "tv"}; }
constexpr auto words_for(Start /*type*/) { return std::array{"fdk", "zero"}; }

struct FdkOptions {
  Filter filter = Filter::ram_lak;
  bool allow_short_arc = false;
};

/// What is left out follows from the algorithm and the scan.
struct IterativeOptions {
  std::optional<Index> iterations;
  std::optional<Start> start;
  std::optional<Index> subsets;    ///< Only OS-SART has these.
  std::optional<double> strength;  ///< This weights the total variation.
  bool nonnegative = true;         ///< Only SIRT and OS-SART heed this.
  bool extend = true;
};

/// These are the keys of [reconstruction].
struct MethodOptions {
  Algorithm algorithm = Algorithm::fdk;
  FdkOptions fdk{};
  IterativeOptions iterative{};

  /// An analytic method makes its volume slab by slab, and the others all at once.
  [[nodiscard]] bool is_analytic() const { return algorithm == Algorithm::fdk; }
  [[nodiscard]] const char* name() const { return words_for(algorithm)[static_cast<std::size_t>(algorithm)]; }
};

}  // namespace recon
