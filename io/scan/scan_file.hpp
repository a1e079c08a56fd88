#pragma once

#include <span>

#include "io/scan/scan_source.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// Reads a scan (see ScanSource), then applies overrides of the form "section.key=VALUE".
ScanSettings load_settings(const std::filesystem::path& scan, std::span<const std::string> overrides = {});

/// Returns a document with only the keys that the overrides set.
Json document_of(std::span<const std::string> overrides);

/// Throws InputError for overrides that would be wrong for any scan.
void check_overrides(std::span<const std::string> overrides);

/// Returns a TOML file's keys without checking them.
Json parse_scan_file(const std::filesystem::path& path);
Json parse_scan_text(std::string_view text, const std::filesystem::path& path);

/// Returns the overrides that set each of a document's keys.
std::vector<std::string> overrides_of(const Json& document);

ScanSettings with_overrides(const ScanSettings& settings, std::span<const std::string> overrides);

std::vector<std::string> overrides_between(const Json& from, const Json& to);

/// Makes the settings' paths relative to another folder.
void move_to_folder(ScanSettings& settings, const std::filesystem::path& folder);

std::string toml_value(const Json& value);
/// Returns the key and its value, with its meaning as a comment.
std::string key_line(const Key& key, const Json& value);

/// Returns the settings as a scan file, with each key's meaning beside it.
std::string scan_file_text(const ScanSettings& settings);
/// Does the same for just the keys of a document.
std::string scan_file_text(const Json& document);

/// Splits "section.key=VALUE". An empty value gives null, which removes the key.
std::pair<std::string, Json> parse_override(std::string_view assignment);

}  // namespace recon::io
