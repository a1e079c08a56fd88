#pragma once

// Each output format describes itself in one file of formats/, and has one line in volume_format.cpp.

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "io/volumes/output_settings.hpp"
#include "io/volumes/own_files.hpp"
#include "recon/core/index.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::io {

class FormatSink;
struct StoredVolume;
struct VolumeFiles;

enum class FileLayout : std::uint8_t {
  single,    ///< One file holds everything.
  detached,  ///< The named file is a header, and the voxels lie beside it in a .raw file.
  series,    ///< Each slice has a numbered file.
  folder,    ///< The name is that of a folder, which holds nothing else.
};

enum class Compression : std::uint8_t {
  none,
  by_setting,  ///< The voxels are compressed if output.compress is set.
  by_name,     ///< The whole file is compressed if its name has ".gz" after the usual ending.
};

struct VolumeFormat {
  const char* key;    ///< This is the value of output.format.
  const char* label;  ///< The app and the messages call the format by this name.
  /// The endings are in lower case, and recon chooses the first. If a series shares them with another format,
  /// a "%d" in the name selects the series.
  std::initializer_list<std::string_view> endings;
  /// The volume and the files outlive the sink.
  std::unique_ptr<FormatSink> (*open)(const StoredVolume& volume, VolumeFiles& files);

  FileLayout layout = FileLayout::single;
  Compression compression = Compression::none;
  /// A format with only one type of voxel uses it in place of float32, and refuses the others.
  std::optional<VoxelType> only_type = std::nullopt;
  Index longest_edge = INT32_MAX;
  /// Writing takes the memory of this many stored slices.
  Index slice_copies = 2;
  /// Returns what each writing thread takes beyond that.
  Index (*more_bytes)(const VolumeGrid& grid, VoxelType type) = nullptr;
  /// No slice can be written before the volume's hash is known.
  bool needs_hash = false;
  /// The header states the range of the values even if they are floats.
  bool states_range = false;
  /// An automatic window has steps of one Hounsfield unit, if the values fit.
  bool whole_hounsfield_units = false;
  /// The readers of a detached header drop these characters from the start of the data file's name.
  std::string_view dropped_initials = {};  // NOLINT(readability-redundant-member-init): formats may omit it
  /// Says what recon wrote into a file that begins with `start`, or nothing if the file has another format.
  /// A format needs this only if recon's keys do not stand in those first bytes as text.
  std::optional<OwnFile> (*recognize)(const std::filesystem::path& file, std::string_view start) = nullptr;
  /// For a folder, this returns something in it that recon did not write, or the folder itself if it is no
  /// volume of recon's. The path is empty if the folder may be deleted.
  std::filesystem::path (*find_stranger)(const std::filesystem::path& folder) = nullptr;
};

/// A VolumeFormatId is an index into this table.
std::span<const VolumeFormat* const> volume_formats();

inline const VolumeFormat& volume_format(VolumeFormatId id) {
  return *volume_formats()[static_cast<std::size_t>(id)];
}

/// Lists the endings of all formats, or of the chosen ones, as in ".nrrd, s_%04d.tif or .vgi".
std::string list_endings(const std::function<bool(const VolumeFormat&)>& chosen = {});

}  // namespace recon::io
