#pragma once

#include "app/core/job.hpp"

namespace recon::app {

struct ProjectRequest {
  std::filesystem::path volume;
  std::filesystem::path scan;  ///< its images may be absent
  std::vector<std::string> overrides;
  Job job;  ///< for the output, the device and the resources
};

struct Projected {
  std::filesystem::path output;
  std::array<Index, 3> size{};  ///< columns, rows and views
  std::string device;
  std::string hash;
  double project_seconds = 0;
  double total_seconds = 0;
  Warnings warnings;
};

/// Writes a line integral for each pixel of each image of the scan, as the images are stored.
Projected project_volume(const ProjectRequest& request, const std::stop_token& stop,
                         const std::function<void(double)>& progress);

}  // namespace recon::app
