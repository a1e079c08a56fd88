#pragma once

#include "io/scan/describe_geometry.hpp"
#include "io/text/json.hpp"
#include "recon/projections/mends.hpp"

namespace recon::io {

/// These keys were not given, and have their plain values. The inspection may measure the first two.
struct LeftOpen {
  bool axis_column = false;
  bool axis_tilt = false;
  bool central_row = false;
};

/// This is a scan whose files have been found and whose headers have been read.
struct OpenScan {
  ScanSettings settings;  ///< The defaults of [geometry] are filled in, as far as they are known.
  ImageSize size;         ///< This measures the whole, turned image. It is zero if unknown.
  Index views = 0;        ///< This counts skipped views too. It is zero if unknown.
  std::optional<VolumeGrid> placement;  ///< The first image's header says this of its pixels.
  Acquisition acquisition;
  /// These are the images as their files hold them, before they are turned, cropped or binned.
  Acquisition stored;
  /// These are turned, cropped and thinned out, but not yet mended or binned. The inspection looks at them.
  Acquisition unmended;
  std::vector<Index> kept_views;  ///< Each view of the acquisition is this one of the files'.
  Mends mends;
  LeftOpen left_open;
  ViewTables tables;
  Orientation
      upright_turn;  ///< The acquisition's images were given this turn after the settings' own turn and crop.
  std::vector<std::filesystem::path> files;       ///< A run reads all of these. The settings' file is first.
  std::vector<std::filesystem::path> view_files;  ///< These are the ones that hold the projections.
  std::vector<std::string> notes;                 ///< These are the reader's remarks.
  Warnings warnings;
  std::shared_ptr<const std::vector<OpenScan>>
      stacked;  ///< These are the other scans of a stack, if there are any.

  /// Only a scan opened with Absent::warn can lack images; its acquisition is then empty.
  [[nodiscard]] bool has_images() const { return acquisition.projections != nullptr; }
  /// Returns which of a shift's two numbers lies across the axis.
  [[nodiscard]] std::size_t across_the_axis() const { return upright_turn.transpose ? 1 : 0; }
};

/// With `warn`, a scan opens although its images are absent, or a note refuses its volume.
enum class Absent : std::uint8_t { refuse, warn };

/// Reads no pixels. Throws InputError, naming the key or the file, for whatever is wrong.
OpenScan open_scan(const ScanSettings& settings, Absent absent = Absent::refuse);

/// Lists the files that the settings name or match as projections, without opening any.
std::vector<std::filesystem::path> projection_files(const ScanSettings& settings);

/// Applies other settings, which must name the same files, to a scan that has its images. It touches no disk.
OpenScan with_settings(OpenScan scan, ScanSettings settings);
OpenScan with_geometry(const OpenScan& scan, const GeometrySettings& geometry);

/// This is 1 unless the scan is a time series.
Index frame_count(const OpenScan& scan);
/// Gives a frame's views, counted as in the acquisition. Throws InputError if there is no such frame.
Range frame_views(const OpenScan& scan, Index frame);

/// Returns the scan as `recon info` and reports show it: the settings, and its size.
Json scan_json(const OpenScan& scan);

}  // namespace recon::io
