#pragma once

#include "app/core/setup/resolve.hpp"
#include "app/core/tools/simulate.hpp"

namespace recon::app {

/// A golden scan is generated with the same bits on every machine, and so has one right hash.
struct GoldenScan {
  /// Returns the value that a faulty detector records in place of the true one.
  using Flaw = float (*)(float value, Index column, Index row, Index view);

  std::string_view name;
  std::string_view hash;
  Simulation simulation;
  // NOLINTNEXTLINE(readability-redundant-member-init): without it, GCC warns of callers that omit this.
  std::vector<std::string> settings{};  ///< These apply to the reconstruction alone.
  Flaw flaw = nullptr;
  /// If this is set, a second scan with the source this much higher is joined to the first.
  std::optional<double> stacked_at_mm = std::nullopt;
};

/// Between them, these scans take every kernel through each of its branches.
const std::vector<GoldenScan>& golden_scans();

Resolved resolve_golden_scan(const GoldenScan& golden, const Context& context);

/// Takes the scan along the whole road, with the context's workers.
std::string reconstruct_golden_scan(const GoldenScan& golden, const Context& context);

}  // namespace recon::app
