#pragma once

// A correction that differs from view to view retouches the line integrals on the host, as they are read.
// Every device and method then gets the same values.

#include "recon/projections/scan.hpp"

namespace recon {

class Retouch {
 public:
  virtual ~Retouch() = default;

  /// Gives the rows that it must see to retouch these.
  [[nodiscard]] virtual Range rows_needed(Range rows) const { return rows; }
  /// `values` has the needed rows. No value may depend on which rows are asked for with it, and several
  /// threads may call at once.
  virtual void apply(Index view, Range rows, std::span<float> values) const = 0;
};

/// The scan must be corrected.
Scan retouched(const Scan& scan, std::shared_ptr<const Retouch> retouch);

/// Adds what that needs and changes. The retouch may take a few images' worth of memory in each call.
void outline_retouch(ScanOutline& outline);

}  // namespace recon
