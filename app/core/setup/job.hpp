#pragma once

#include "app/core/setup/devices.hpp"
#include "io/mpi/link.hpp"
#include "io/scan/settings.hpp"

namespace recon::app {

/// A job is one reconstruction as the user asked for it.
struct Job {
  io::ScanSettings settings;
  std::filesystem::path output;
  std::filesystem::path report;  ///< This and the preview may be empty.
  std::filesystem::path preview;
  bool replace = false;
  bool resume = false;    ///< The job keeps what an interrupted run has done, and goes on from there.
  bool is_frame = false;  ///< It is one step of a time series, and its output has the frame's number already.
  bool quality = false;   ///< The job also measures the noise and the resolution.
  std::string device = "auto";
  Resources resources;
  mpi::Link* link = nullptr;  ///< This is set in rank 0 of an MPI launch.
  int runs = 0;               ///< The run-to-run check makes this many runs. A plain job has 0.
  std::string repeat_device;  ///< If this is set, the later runs use it.
  Index repeat_slices = 0;    ///< If this is above 0, the later runs make only so many middle slices.
  /// If this is set, the middle slice goes there again and again while iterations run.
  std::filesystem::path snapshot;
  std::stop_token finish_early;  ///< This ends the iterations, and keeps the result.

  /// Asking where or what to repeat implies a second run.
  [[nodiscard]] int all_runs() const {
    return !repeat_device.empty() || repeat_slices > 0 ? std::max(runs, 2) : runs;
  }
};

}  // namespace recon::app
