#pragma once

// ITK as an independent writer and reader.

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "recon/geometry/orientation.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::test {

/// The format follows from the name, and the number of pages from the samples.
void write_with_itk(const std::filesystem::path& path, ImageSize size,
                    const std::vector<std::uint16_t>& samples, bool compress);

struct ItkVolume {
  Vec3 origin;
  std::array<Vec3, 3> steps;
  std::vector<float> voxels;
  std::map<std::string, std::string> fields;
};

ItkVolume read_nrrd_with_itk(const std::filesystem::path& path);

}  // namespace recon::test
