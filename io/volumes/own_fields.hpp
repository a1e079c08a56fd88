#pragma once

// recon adds fields to a volume's header, under keys that begin with "recon_".

#include "io/images/image_file.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// Returns recon_origin_mm and recon_steps_mm, for formats that cannot place their voxels.
Json placement_fields(const VolumeGrid& grid);

/// Returns recon_slice and recon_slices, which give a file's place in its series.
Json slice_fields(const VolumeGrid& grid, Index slice);

/// Returns the fields that say how a volume was made, and not how that one file holds it.
Json provenance_fields(const ImageLayout& layout);

/// Gives whole numbers their values back, and voxels their place, as the layout's fields record them.
void apply_own_fields(ImageLayout& layout);

/// Returns a field's value on one line of ASCII: a string as it is, all else as JSON.
std::string field_text(const Json& value);
/// Adds a field whose text stands on one line of a header, as field_text() has made it.
void add_field_text(ImageLayout& layout, std::string_view key, std::string_view text);
/// Adds recon's fields from the text of a JSON object. Any other text adds nothing.
void add_json_fields(ImageLayout& layout, std::string_view json, const std::filesystem::path& origin);

/// A header that is written before the run needs this room for its text, which grows with what the run finds.
Index room_for(std::string_view text);
/// Fills the room with blanks.
std::string padded_to(Index room, std::string text);

}  // namespace recon::io
