#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "io/images/hdf5/hdf5_id.hpp"

namespace recon::io {

/// Fills a buffer with a dataset's or an attribute's values, as this type. It is negative on failure.
using ReadAs = std::function<herr_t(hid_t type, void* out)>;

/// Empty unless there is just one string. Throws InputError if that is damaged.
std::string string_of(const std::filesystem::path& path, const H5Id& type, const H5Id& space,
                      const ReadAs& read);

/// Whether an attribute is too short for the place of a string of variable length, which the library would
/// read all the same.
bool is_shorter_than_its_string(hid_t attribute);

}  // namespace recon::io
