#pragma once

#include "io/scan/describe_geometry.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// A scan whose files have been found and whose headers have been read.
struct OpenScan {
  ScanSettings settings;  ///< with the defaults of [geometry] filled in, as far as they are known
  ImageSize size;         ///< of the whole, turned image; zero if unknown
  Index views = 0;        ///< skipped ones too; zero if unknown
  std::optional<VolumeGrid> placement;  ///< what the first image's header says of its pixels
  Acquisition acquisition;
  /// These are the images as their files hold them, before they are turned, cropped or binned.
  Acquisition stored;
  ViewTables tables;
  Orientation
      upright_turn;  ///< how the acquisition's images were turned after the settings' own turn and crop
  std::vector<std::filesystem::path> files;  ///< all that a reconstruction reads, the settings' own first
  std::vector<std::filesystem::path> view_files;  ///< those of them that hold the projections
  Warnings warnings;

  /// Only a scan opened with Absent::warn can lack them; its acquisition is then empty.
  [[nodiscard]] bool has_images() const { return acquisition.projections != nullptr; }
  /// Which of a shift's two numbers lies across the axis.
  [[nodiscard]] std::size_t across_the_axis() const { return upright_turn.transpose ? 1 : 0; }
};

/// What to do if no projection is found.
enum class Absent : std::uint8_t { refuse, warn };

/// Reads no pixels. Throws InputError, naming the key or the file, for whatever is wrong.
OpenScan open_scan(const ScanSettings& settings, Absent absent = Absent::refuse);

/// Gives a scan that has its images other settings, which must name the same files. It touches no disk.
OpenScan with_settings(OpenScan scan, ScanSettings settings);
OpenScan with_geometry(const OpenScan& scan, const GeometrySettings& geometry);

/// The scan as `recon info` and reports show it: the settings, and its size.
Json scan_json(const OpenScan& scan);

}  // namespace recon::io
