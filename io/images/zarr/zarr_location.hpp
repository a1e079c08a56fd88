#pragma once

#include "io/images/image_file.hpp"
#include "io/images/zarr/zarr_node.hpp"

namespace recon::io {

struct ZarrAxis {
  std::string name;  ///< It is in lower case, or empty.
  double step = 1;   ///< This and the first sample's place are in the axis's unit.
  double first = 0;
  std::string unit;

  [[nodiscard]] bool is_time() const { return name == "t" || name == "time"; }
  [[nodiscard]] bool is_channel() const { return name == "c" || name == "channel"; }
};

/// This is the array that a path stands for, with what its OME image says about it.
struct ZarrLocation {
  /// An image stands for its finest level, and a plain group for its only image. Throws InputError.
  explicit ZarrLocation(const std::filesystem::path& path);

  /// Returns the grid of these axes of the array, which are its slices, rows and columns; -1 is one that it
  /// does not have. There is none for a plain array.
  [[nodiscard]] std::optional<VolumeGrid> grid(const ImageLayout& layout, std::array<Index, 3> kept) const;

  ZarrNode array;
  Json attributes;  ///< These are the image's, or else the array's own.
  std::vector<ZarrAxis> axes;
  bool placed = false;
  Index level = 0;

 private:
  void take_image(const ZarrNode& group, const Json& image);
};

}  // namespace recon::io
