#pragma once

// These functions read how a volume was made from the volume itself.

#include "io/images/image_file.hpp"
#include "io/text/json.hpp"

namespace recon::app {

/// Returns the keys that make the volume again, without the defaults. It is null if the volume has no
/// settings.
io::Json recorded_settings(const io::ImageFile& volume, const std::filesystem::path& scan = {});

/// Gives a line for each setting that has a value other than its default, such as "Filter: hann".
std::vector<std::string> describe_settings(const io::Json& keys);

struct FrameSeries {
  std::vector<std::filesystem::path> frames;
  Index own = 0;
};

/// Lists the frames that lie beside a volume of a time series, under its name with other numbers. For any
/// other volume there are none.
FrameSeries frames_beside(const io::ImageFile& volume);

}  // namespace recon::app
