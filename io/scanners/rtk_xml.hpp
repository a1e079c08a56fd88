#pragma once

// The geometry file of the Reconstruction Toolkit places each view's detector plane, and leaves the
// pixels to the header of the images.

#include <filesystem>
#include <optional>
#include <string>

#include "recon/geometry/orbit.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::io {

/// Returns for each view the source, the origin of the detector's coordinates, and its two unit vectors.
std::vector<View> read_rtk_xml(const std::filesystem::path& path);

/// Returns the middle of an image and its pixel steps, in the detector's coordinates. They are those of the
/// header unless `pitch_mm` differs from it; then the image is centred.
View rtk_pixels(const std::optional<VolumeGrid>& header,
                const std::optional<std::array<double, 2>>& pitch_mm);

/// Combines the results of the two functions above.
View place_pixels(const View& pixels, const View& frame);

/// `stored` describes the images as their files hold them. The axis is turned to y, unless it is nearest to
/// that already. A comment says what spacing and origin the images must have.
std::string rtk_xml_text(const Geometry& stored, const Orbit& orbit, const std::optional<VolumeGrid>& header);

}  // namespace recon::io
