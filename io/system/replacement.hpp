#pragma once

// A file that replaces another takes its permissions, and must reach the disk before the older one goes.

#include <sys/types.h>

#include <filesystem>

#include "io/system/input_file.hpp"

namespace recon::io {

/// Gives `file` the owner, group, mode and access list of `older`, as far as this user may, and never lets
/// anyone else in whom `older` kept out. `extra` is added to the mode. Does nothing if there is no such file.
void copy_permissions(const std::filesystem::path& older, const Descriptor& file, mode_t extra = 0);

/// Starts to send the file to the disk, and does not wait.
void begin_flush(const Descriptor& file);

/// Waits until the disk has the file. Returns false if it fails, with errno set.
[[nodiscard]] bool flush_to_disk(const Descriptor& file);

/// Does the same for the names in a folder, where the file system can.
void flush_folder(const std::filesystem::path& folder);

/// Returns whether anything has this name, even a link that leads nowhere.
bool is_taken(const std::filesystem::path& name);

}  // namespace recon::io
