#pragma once

// Settings in words, for people who have not read the scan file's manual.

#include <string>
#include <vector>

#include "io/scan/scan_file.hpp"
#include "io/text/json.hpp"

namespace recon::app {

/// "Source to axis" and "mm" for source_to_axis_mm.
std::string label_of(const io::Key& key);
std::string unit_of(const io::Key& key);

/// The key that a message names first, if any.
const io::Key* key_named_in(std::string_view message);
/// The message as a sentence, with labels in the place of keys.
std::string with_labels(std::string message);

/// A phrase for each key that differs, such as "Filter: ram-lak → hann".
std::vector<std::string> describe_changes(const io::Json& from, const io::Json& to);

/// What turns the scan that was opened into `document`. It is read again, so they hold even if its file has
/// changed.
std::vector<std::string> overrides_for(const io::ScanSource& opened, const io::Json& document);
/// The same as arguments of `recon`, after the scan's own name.
std::vector<std::string> scan_arguments(const io::ScanSource& opened, const io::Json& document);

/// One line for a POSIX shell.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace recon::app
