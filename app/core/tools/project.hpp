#pragma once

#include "app/core/setup/job.hpp"
#include "io/scan/open_scan.hpp"
#include "io/volumes/stored_volume.hpp"

namespace recon::app {

struct ProjectRequest {
  std::filesystem::path volume;
  std::filesystem::path scan;  ///< Its images may be absent.
  std::vector<std::string> overrides;
  Job job;  ///< This gives the output, the device and the resources.
};

struct Projected {
  std::filesystem::path output;
  std::array<Index, 3> size{};  ///< This counts columns, rows and views.
  std::string device;
  std::string hash;
  double project_seconds = 0;
  double total_seconds = 0;
  Warnings warnings;
};

/// This override makes a scan that is only a geometry.
inline constexpr std::string_view kNoImages = "projections.files=none";

/// These two throw InputError, in which `name` stands for the volume.
void require_right_angles(const VolumeGrid& grid, std::string_view name);
void require_rays_to_meet(const Geometry& geometry, const VolumeGrid& grid, std::string_view name);

/// Receives the projections, as a stack with a slice for each view. They lie at the volume's home.
struct ViewTaker {
  /// This is called before the work, and returns the memory that take() needs.
  std::function<Index(const io::OpenScan&, const VolumeGrid& stack)> prepare;
  /// This must call its second argument with the share that is done.
  std::function<void(const io::VolumeSource&, const std::function<void(double)>&)> take;
};

/// Gives a line integral for each pixel of each image of the job's scan, as the images are stored.
Projected project_volume(const io::ImageFile& volume, const Job& job, const ViewTaker& taker,
                         const Context& context);

/// Does the same from files to files.
Projected project_volume(const ProjectRequest& request, const Context& context);

}  // namespace recon::app
