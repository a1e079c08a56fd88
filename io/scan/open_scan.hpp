#pragma once

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// A scan whose files have been found and whose headers have been read.
struct OpenScan {
  ScanSettings settings;  ///< with the defaults of [geometry] filled in, as far as they are known
  ImageSize size;         ///< of the whole, turned image; zero if unknown
  Index views = 0;        ///< skipped ones too; zero if unknown
  std::optional<VolumeGrid> placement;  ///< what the first image's header says of its pixels
  Acquisition acquisition;
  Orientation standing;  ///< how the acquisition's images were turned after the settings' own turn and crop
  std::vector<std::filesystem::path> files;  ///< all that a reconstruction reads, the settings' own first
  std::vector<std::filesystem::path> view_files;  ///< those of them that hold the projections
  Warnings warnings;

  /// Only a scan opened with Absent::warn can lack them; its acquisition is then empty.
  [[nodiscard]] bool has_images() const { return acquisition.projections != nullptr; }
  /// Which of a shift's two numbers lies across the axis.
  [[nodiscard]] std::size_t across_the_axis() const { return standing.transpose ? 1 : 0; }
};

/// What to do if no projection is found.
enum class Absent : std::uint8_t { refuse, warn };

/// Reads no pixels. Throws InputError, naming the key or the file, for whatever is wrong.
OpenScan open_scan(const ScanSettings& settings, Absent absent = Absent::refuse);

/// Gives a scan that has its images another geometry. It keeps its sources of pixels.
void set_geometry(OpenScan& scan, const GeometrySettings& geometry);

/// The scan as `recon info` and reports show it: the settings, and its size.
Json scan_json(const OpenScan& scan);

}  // namespace recon::io
