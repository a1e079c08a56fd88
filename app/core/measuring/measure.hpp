#pragma once

#include "app/core/measuring/marking.hpp"
#include "app/core/viewing/resample.hpp"

namespace recon::app {

/// Holds what a marking measures. What does not apply to its kind is empty.
struct MarkingFigures {
  std::optional<double> length_mm;
  std::optional<double> angle_deg;
  std::optional<double> diameter_mm;
  std::optional<double> width_mm;
  std::optional<double> height_mm;
  std::optional<double> depth_mm;
  std::optional<double> area_mm2;
  std::optional<double> voxels;  ///< A region has those whose centres lie within it.
  std::optional<double> volume_mm3;
  std::optional<double> mean;
  std::optional<double> deviation;
  std::optional<double> least;
  std::optional<double> greatest;
  std::optional<double> threshold;
  std::optional<double> material_mm3;
  std::optional<double> porosity_percent;
  std::vector<double> profile;  ///< Its values are evenly spaced from end to end, about a voxel apart.
};

MarkingFigures measure(const Marking& marking, const VoxelSource& voxels, const std::stop_token& stop);

}  // namespace recon::app
