#pragma once

// The values of a dataset may lie in other files. The caller holds the library's lock.

#include <hdf5.h>

#include <filesystem>
#include <functional>
#include <set>
#include <string>

namespace recon::io {

bool holds_numbers(hid_t dataset);

/// Returns the file that an object is in.
std::filesystem::path holder_of(hid_t object);

/// Each part is a file and the name of a dataset in it.
using VirtualParts = std::set<std::pair<std::filesystem::path, std::string>>;

/// Parts that are named by a pattern are left out.
VirtualParts virtual_parts(hid_t dataset);

/// Visits the dataset, its parts and theirs, each once. Throws InputError where the library would take zeros
/// for a part that it cannot open, or follow a ring of parts until the stack ends.
void for_each_hdf5_part(hid_t dataset, const std::function<void(hid_t)>& visit);

}  // namespace recon::io
