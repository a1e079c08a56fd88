#pragma once

// No file may exceed these limits, so that a damaged or hostile one costs little time and memory.
// docs/scan-file.md lists them.

#include <filesystem>
#include <string_view>

#include "recon/core/index.hpp"

namespace recon::io {

/// This limits one image.
inline constexpr Index kMostPixels = Index{1} << 28;
/// This limits the views of a scan, and the images of any file.
inline constexpr Index kMostPages = 250'000;
/// This limits an OLE file, and counts its folders too.
inline constexpr Index kMostStreams = 1'000'000;

inline constexpr Index kMostTextBytes = 64 * kMiB;
inline constexpr Index kMostTextLines = 1'000'000;
inline constexpr Index kMostTextValues = 4'000'000;
inline constexpr Index kMostNesting = 64;
/// This limits one object or table.
inline constexpr Index kMostKeys = 1000;
/// Some programs write a few for each image.
inline constexpr Index kMostHeaderKeys = 30'000;

inline constexpr Index kMostDicomElements = 1'000'000;
/// An element that is out of order costs DCMTK a search through those before it.
inline constexpr Index kMostDicomFlaws = 10'000;

/// A step of a trial may take this much of the processor's time, and add this much memory.
inline constexpr Index kMostTrialSeconds = 4;
inline constexpr Index kMostTrialBytes = 300 * kMiB;

/// Deflate, and LZW as TIFF has it, can shrink their data by these factors at most.
inline constexpr Index kDeflateRatio = 1032;
inline constexpr Index kLzwRatio = 4096;

/// Each throws an InputError that names the file. `what` is, for example, "lines".
void require_at_most(const std::filesystem::path& file, Index count, Index most, std::string_view what);
/// The file's `stored` bytes are said to unpack to `claimed`.
void require_holds(const std::filesystem::path& file, Index claimed, Index stored, Index most_ratio);

/// Checks the lines and the values of any text.
void check_text_limits(const std::filesystem::path& file, std::string_view text);
/// Checks the nesting and the keys of JSON or TOML, whose parsers recurse or search.
void check_structure_limits(const std::filesystem::path& file, std::string_view text);

}  // namespace recon::io
