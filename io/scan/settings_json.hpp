#pragma once

// These functions convert settings to and from a document of sections and keys.

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// This is the version of the scan file, the report and the NRRD's own fields.
inline constexpr int kFormatVersion = 1;

/// Leaves out what is not set.
Json to_json(const ScanSettings& settings);

/// This is the same without the corrections that nobody has set, so that corrections.auto may yet try them.
Json saved_keys(const ScanSettings& settings);

/// Leaves out the defaults too.
Json given_keys(const ScanSettings& settings);

/// Overrides each key that `other` has.
void lay_over(Json& document, const Json& other);

/// Throws InputError for an unknown key, with the nearest known one, and for keys that contradict each other.
void check_keys(const Json& document);

/// Checks the keys, and throws InputError for a value of the wrong kind.
ScanSettings settings_from_json(const Json& document);

/// Does the same over existing settings, which keep the values that the document lacks.
void read_settings(const Json& document, ScanSettings& settings);

/// Returns null if the document lacks the key.
Json setting_in(const Json& document, const Key& key);

/// Null removes the key. Any other value sets "section.key" in the document, and removes the keys of any way
/// of giving the geometry that it replaces.
void override_setting(Json& document, std::string_view path, Json value);

}  // namespace recon::io
