#pragma once

#include <functional>

#include "app/core/devices.hpp"
#include "app/core/measure/measure.hpp"
#include "app/core/report.hpp"
#include "io/mpi/link.hpp"

namespace recon::app {

/// One reconstruction from files to files.
struct Job {
  io::ScanSettings settings;
  std::filesystem::path output;
  std::filesystem::path report;  ///< these two may be empty
  std::filesystem::path preview;
  bool replace = false;
  bool resume = false;  ///< keeps what an interrupted run has done, and goes on from there
  std::string device = "auto";
  Resources resources;
  mpi::Link* link = nullptr;  ///< in rank 0 of an MPI launch, whose other ranks follow()
  int runs = 0;               ///< of the run-to-run check; 0 for one plain run
  std::filesystem::path
      snapshot;            ///< if set, the middle slice goes there again and again while iterations run
  std::stop_token enough;  ///< ends the iterations early, and keeps the result
};

/// Hears how a job goes, from one thread at a time.
class JobObserver {
 public:
  virtual ~JobObserver() = default;
  /// Before something is measured from the projections, such as "the axis".
  virtual void measuring(std::string_view /*what*/) {}
  /// Once the work is planned. The report has no results yet.
  virtual void started(const Report& /*report*/) {}
  virtual void warned(const std::string& /*warning*/) {}
  /// `share` is of all runs together.
  virtual void progressed(double /*share*/) {}
  virtual void iterated(const Iteration& /*iteration*/) {}
};

/// Within the job's limits, and heard by the observer.
Measuring measuring_for(const Job& job, JobObserver& observer, const std::stop_token& stop);

using BackendChooser = std::function<std::vector<std::unique_ptr<Backend>>(Warnings&)>;

/// Publishes the outputs only if all went well; if runs differ, only the report. `choose` replaces
/// `job.device`.
Report run_job(const Job& job, JobObserver& observer, const std::stop_token& stop,
               const BackendChooser& choose = {});

}  // namespace recon::app
