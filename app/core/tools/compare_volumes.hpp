#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "io/images/image_file.hpp"
#include "io/text/json.hpp"
#include "recon/core/error.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/difference.hpp"

namespace recon::app {

struct CompareRequest {
  std::filesystem::path a;
  std::filesystem::path b;
  std::optional<double> tolerance;  ///< Without one, the volumes are compared bit for bit.
  std::filesystem::path output;     ///< A - B is written here, unless this is empty.
  bool replace = false;
};

struct Comparison {
  VolumeGrid grid;  ///< The grid and the unit are those of A.
  const char* unit_suffix = "";
  bool same_unit = true;
  std::string grid_difference;  ///< This is empty if the grids are the same.
  std::optional<double> tolerance;
  std::vector<Difference> slices;  ///< This is empty if the sizes differ.
  Difference total;
  double sum_of_squares = 0;  ///< This sums over the voxels of A.
  Warnings warnings;

  [[nodiscard]] double relative_l2() const { return std::sqrt(total.sum_of_squares / sum_of_squares); }
  [[nodiscard]] bool identical() const { return grid_difference.empty() && total.differing == 0; }
  /// Returns whether the volumes are identical, or within the tolerance if there is one.
  [[nodiscard]] bool passes() const {
    return tolerance ? grid_difference.empty() && total.over_tolerance == 0 : identical();
  }
};

/// Holds one slice of each volume at a time.
Comparison compare_volumes(const CompareRequest& request, const std::stop_token& stop);
/// Does the same for volumes that are open already.
Comparison compare_volumes(const io::ImageFile& a, const io::ImageFile& b, const CompareRequest& request,
                           const std::stop_token& stop);

io::Json comparison_json(const Comparison& comparison);

}  // namespace recon::app
