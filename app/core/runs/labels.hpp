#pragma once

// These functions put settings and findings into words, for people who have not read the scan file's manual.

#include <string>
#include <vector>

#include "io/scan/scan_file.hpp"
#include "io/text/json.hpp"
#include "recon/inspection/finding.hpp"

namespace recon::app {

/// For source_to_axis_mm, these return "Source to axis" and "mm".
std::string label_of(const io::Key& key);
std::string unit_of(const io::Key& key);

/// Says whether each word of the search is in the key's label, its help, or what other programs call it.
bool matches_search(const io::Key& key, std::string_view search);

/// Returns the key that a message names first, or null.
const io::Key* key_named_in(std::string_view message);
/// Returns the message as a sentence, with labels in the place of keys.
std::string with_labels(std::string message, bool as_sentence = true);

/// Gives a setting's value as a person would say it.
std::string value_words(const io::Json& value);

/// Returns a phrase for each key that differs, such as "Filter: ram-lak → hann".
std::vector<std::string> describe_changes(const io::Json& from, const io::Json& to);

/// Returns the overrides that turn the opened scan into `document`. The scan file is read again, so they hold
/// even if it has changed.
std::vector<std::string> overrides_for(const io::ScanSource& opened, const io::Json& document);
/// Returns the scan's name and the same overrides, as arguments of `recon`.
std::vector<std::string> scan_arguments(const io::ScanSource& opened, const io::Json& document);

/// Joins and quotes the words as one line for a POSIX shell.
std::string shell_line(const std::vector<std::string>& words);

/// Gives a sentence such as "Measured “Axis column”: 174.5 → 176.52 ± 0.03."
std::string describe_finding(const Finding& finding);

/// Gives the words for a button that applies "section.key=VALUE".
std::string describe_remedy(std::string_view remedy);

}  // namespace recon::app
