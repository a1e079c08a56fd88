#pragma once

#include <array>
#include <cstdint>

#include "recon/core/error.hpp"
#include "recon/core/setting.hpp"

namespace recon::io {

enum class VoxelType : std::uint8_t { float32, uint16, uint8 };
enum class VolumeFormat : std::uint8_t { nrrd, nhdr, tiff, tiff_series, nifti, mha, mhd, dicom, vgi };

constexpr auto words_for(VoxelType /*type*/) { return std::array{"float32", "uint16", "uint8"}; }
constexpr auto words_for(VolumeFormat /*type*/) {
  return std::array{"nrrd", "nhdr", "tif", "tif-series", "nii", "mha", "mhd", "dcm", "vgi"};
}

/// The scan file's [output]. None of it changes a voxel of the reconstruction, or its hash.
struct OutputSettings {
  VoxelType type = VoxelType::float32;
  OrAuto<std::array<double, 2>> window{.automatic = true};
  bool compress = false;
  VolumeFormat format = VolumeFormat::nrrd;

  void check() const {
    if (const auto [low, high] = window.value; !window.automatic && !(low < high))
      throw InputError("output.window must have its lower end first, not [{:g}, {:g}]", low, high);
  }
};

}  // namespace recon::io
