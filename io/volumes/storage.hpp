#pragma once

#include "io/volumes/output_settings.hpp"
#include "recon/core/index.hpp"

namespace recon::io {

/// This says how values became the numbers that a file stores.
struct Storage {
  VoxelType type = VoxelType::float32;
  /// For floats, this is the range of the values if the format states it.
  std::array<double, 2> window{};
  Index clipped_below = 0;
  Index clipped_above = 0;
  Index least_level = INT32_MAX;
  Index greatest_level = 0;

  [[nodiscard]] Index levels_used() const { return greatest_level - least_level + 1; }
  [[nodiscard]] bool whole_numbers() const { return type != VoxelType::float32; }
  [[nodiscard]] double greatest() const { return type == VoxelType::uint8 ? 255 : 65535; }
  /// A value is the stored number times the slope, plus the intercept.
  [[nodiscard]] double slope() const { return whole_numbers() ? (window[1] - window[0]) / greatest() : 1; }
  [[nodiscard]] double intercept() const { return whole_numbers() ? window[0] : 0; }
};

constexpr Index voxel_bytes(VoxelType type) { return std::array{4, 2, 1}[static_cast<std::size_t>(type)]; }

}  // namespace recon::io
