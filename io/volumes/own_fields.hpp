#pragma once

// recon adds fields to a volume's header, under keys that begin with "recon_".

#include "io/images/image_file.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// Returns recon_origin_mm and recon_steps_mm, for formats that cannot place their voxels.
Json placement_fields(const VolumeGrid& grid);

/// Returns the fields that say how a volume was made, and not how that one file holds it.
Json provenance_fields(const ImageLayout& layout);

/// Gives whole numbers their values back, and voxels their place, as the layout's fields record them.
void apply_own_fields(ImageLayout& layout);

/// Returns a field's value on one line of ASCII: a string as it is, all else as JSON.
std::string field_text(const Json& value);

}  // namespace recon::io
