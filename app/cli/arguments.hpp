#pragma once

#include <optional>

#include "app/cli/commands.hpp"

namespace recon::cli {

enum class Command : std::uint8_t {
  desktop,
  batch,
  study,
  info,
  calibrate,
  diff,
  devices,
  simulate,
  bench,
  preview_worker,
  project
};

struct Arguments {
  Command command = Command::desktop;
  std::filesystem::path scan;
  std::filesystem::path volume;
  std::vector<std::filesystem::path> scans;  ///< A study has several.
  std::vector<std::filesystem::path> presets;
  std::vector<std::string> overrides;
  app::Job job;      ///< Its settings are not filled in.
  app::Bench bench;  ///< Its scan, device and resources are not filled in.
  std::optional<app::Sweep> sweep;
  app::CalibrationRequest calibration;  ///< Its settings are not filled in.
  app::CompareRequest comparison;
  app::Simulation simulation;
  std::filesystem::path simulation_folder;
  ProgressStyle progress = ProgressStyle::automatic;
  double mpi_timeout = 60;
  bool join = false;
  bool mpi = false;
  bool skip_done = false;
  bool watch = false;
  bool quiet = false;
  bool json = false;
  bool test_devices = false;
  bool bench_previews = false;
};

/// Returns nothing if the help or the version was asked for, and has been printed. Throws InputError for bad
/// usage.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace recon::cli
