#pragma once

// These functions read how a volume was made from the volume itself, and from what lies beside it.

#include "io/images/image_file.hpp"
#include "io/text/json.hpp"

namespace recon::app {

/// Returns the keys that make the volume again, without the defaults. It is null if the volume has no
/// settings.
io::Json recorded_settings(const io::ImageFile& volume, const std::filesystem::path& scan = {});

/// Gives a line for each setting that has a value other than its default, such as "Filter: hann".
std::vector<std::string> describe_settings(const io::Json& keys);

/// Returns when the volume's run ended, in seconds since 1970. No volume holds that, so it comes from a
/// report that has the volume's hash, and the name of the volume or of its folder.
std::optional<std::int64_t> finishing_time(const io::ImageFile& volume);

struct FrameSeries {
  std::vector<std::filesystem::path> frames;
  Index own = 0;
};

/// Lists the frames that lie beside a volume of a time series, under its name with other numbers. For any
/// other volume there are none.
FrameSeries frames_beside(const io::ImageFile& volume);

}  // namespace recon::app
