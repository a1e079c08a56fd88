#include "io/images/dicom/jpeg_2000.hpp"

#include "io/system/input_file.hpp"

namespace recon::io {
namespace {

/// The marks of the codestream's start and of its first segment, which has the sizes.
constexpr std::string_view kCodestreamStart = "\xFF\x4F\xFF\x51";
/// As far as the count of components.
constexpr std::size_t kCodestreamSizesBytes = 42;

bool holds_its_tiles(std::string_view stream) {
  const auto at = [&](std::size_t place) { return Index{whole_number(stream.substr(place, 4), true)}; };
  constexpr Index kLeastTileBytes = 14;
  Index room = std::ssize(stream) / kLeastTileBytes;
  for (const std::size_t axis : {0, 4}) {
    const Index extent = at(8 + axis) - at(32 + axis);
    const Index tile = at(24 + axis);
    if (extent < 1 || tile < 1) return false;
    room /= ceil_div(extent, tile);
  }
  return room > 0 && whole_number(stream.substr(40, 2), true) == 1;
}

/// Each is a mark and a length, until the mark of the first tile's data.
bool holds_its_segments(std::string_view stream) {
  constexpr std::uint32_t kData = 0xFF93;
  for (std::size_t at = 2; at + 4 <= stream.size(); at += 2 + whole_number(stream.substr(at + 2, 2), true)) {
    const std::uint32_t mark = whole_number(stream.substr(at, 2), true);
    if (mark == kData) return true;
    if (mark < 0xFF50 || mark > 0xFF90) return false;
  }
  return false;
}

}  // namespace

std::string_view jpeg_2000_codestream(std::string_view image) {
  image.remove_prefix(std::min(image.find(kCodestreamStart), image.size()));
  return image.size() >= kCodestreamSizesBytes && holds_its_tiles(image) && holds_its_segments(image) ? image
                                                                                                      : "";
}

}  // namespace recon::io
