#include "io/volumes/volume_format.hpp"

#include <fmt/ranges.h>

// This is the table of output formats, in the order in which users see them. The first is the default.
#define RECON_VOLUME_FORMATS(FORMAT) \
  FORMAT(kNrrdFormat)                \
  FORMAT(kDetachedNrrdFormat)        \
  FORMAT(kTiffStackFormat)           \
  FORMAT(kTiffSeriesFormat)          \
  FORMAT(kNiftiFormat)               \
  FORMAT(kMetaImageFormat)           \
  FORMAT(kDetachedMetaImageFormat)   \
  FORMAT(kDicomFormat)               \
  FORMAT(kVgiFormat)                 \
  FORMAT(kZarrFormat)

namespace recon::io {

#define RECON_DECLARE(name) extern const VolumeFormat name;
RECON_VOLUME_FORMATS(RECON_DECLARE)

std::span<const VolumeFormat* const> volume_formats() {
#define RECON_ADDRESS(name) &(name),
  static constexpr std::array kFormats{RECON_VOLUME_FORMATS(RECON_ADDRESS)};
  return kFormats;
}

std::vector<const char*> words_for(VolumeFormatId /*type*/) {
  std::vector<const char*> keys;
  for (const VolumeFormat* format : volume_formats()) keys.push_back(format->key);
  return keys;
}

std::string list_endings(const std::function<bool(const VolumeFormat&)>& chosen) {
  std::vector<std::string> endings;
  for (const VolumeFormat* format : volume_formats()) {
    if (chosen && !chosen(*format)) continue;
    const std::string ending(*format->endings.begin());
    endings.push_back(std::ranges::count(endings, ending) > 0 ? "s_%04d" + ending : ending);
    if (format->compression == Compression::by_name) endings.push_back(ending + ".gz");
  }
  if (endings.size() < 2) return fmt::to_string(fmt::join(endings, ""));
  return fmt::format("{} or {}", fmt::join(endings.begin(), endings.end() - 1, ", "), endings.back());
}

}  // namespace recon::io
