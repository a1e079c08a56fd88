#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "recon/core/error.hpp"
#include "recon/core/setting.hpp"

namespace recon::io {

enum class VoxelType : std::uint8_t { float32, uint16, uint8 };
/// This is an index into volume_formats().
enum class VolumeFormatId : std::uint8_t {};

constexpr auto words_for(VoxelType /*type*/) { return std::array{"float32", "uint16", "uint8"}; }
std::vector<const char*> words_for(VolumeFormatId type);

/// These are the scan file's [output]. None of them changes a voxel of the reconstruction, or its hash.
struct OutputSettings {
  VoxelType type = VoxelType::float32;
  OrAuto<std::array<double, 2>> window{.automatic = true};
  bool compress = false;
  VolumeFormatId format{};

  void check() const {
    if (const auto [low, high] = window.value; !window.automatic && !(low < high))
      throw InputError("output.window must have its lower end first, not [{:g}, {:g}]", low, high);
  }
};

}  // namespace recon::io
