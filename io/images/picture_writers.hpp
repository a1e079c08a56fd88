#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "io/images/image_file.hpp"
#include "recon/projections/source.hpp"

namespace recon::io {

/// By this text chunk recon knows its own pictures.
inline constexpr std::string_view kOwnPngMark{"tEXtSoftware\0recon", 18};

// Both throw ResourceError on failure.

void write_grey_png(const std::filesystem::path& path, ImageSize size, std::span<const std::uint8_t> pixels);

void write_tiff(const std::filesystem::path& path, ImageSize size, PixelType type,
                std::span<std::byte> pixels, bool compress);

class TiffHandle;

/// Ends the current page, with whatever other tags it has been given, and returns false if that fails. The
/// strip is all of its pixels, as they are to be stored. The tags follow it in the file, unless `tags_first`
/// is set.
[[nodiscard]] bool write_tiff_page(const TiffHandle& tiff, ImageSize size, SampleType type,
                                   std::span<std::byte> strip, bool deflated, bool tags_first = false);

}  // namespace recon::io
