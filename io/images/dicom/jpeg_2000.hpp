#pragma once

#include <string_view>

namespace recon::io {

/// The codestream of a grey JPEG 2000 image, without the JP2 boxes that may be around it. Empty if its header
/// claims segments or tiles that it cannot hold, since GDCM would read or allocate them.
std::string_view jpeg_2000_codestream(std::string_view image);

}  // namespace recon::io
