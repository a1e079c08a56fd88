#pragma once

#include "app/core/jobs/batch.hpp"
#include "app/core/jobs/sweep.hpp"

namespace recon::app {

struct SweepReport {
  Report report;  ///< Its grid describes the stack of swept slices.
  Sweep sweep;
  std::vector<double> sharpness;

  [[nodiscard]] Index sharpest() const { return std::ranges::max_element(sharpness) - sharpness.begin(); }
};

/// Writes the middle slice of the job's volume at each value, as the z slices of its output.
SweepReport run_sweep_job(const Job& job, const Sweep& sweep, JobObserver& observer,
                          const std::stop_token& stop);

io::Json sweep_json(const SweepReport& result);

}  // namespace recon::app
