#pragma once

// The title of a table's column says what its numbers are.

#include <filesystem>
#include <initializer_list>

#include "io/text/tables/number_table.hpp"

namespace recon::io {

/// Tells whether one of `parts`, in lower case, stands anywhere in the title.
bool title_has(const NumberColumn& column, std::initializer_list<std::string_view> parts);

/// Tells whether the title has a word such as "angle" or "theta".
bool title_has_angle_word(const NumberColumn& column);

/// Either the title or the unit may say so.
bool is_called_angle(const NumberColumn& column);

/// The title may have no other word than a unit.
bool is_called_just_angle(const NumberColumn& column);

/// An index has a title such as "No.", "view" or "image number".
bool is_called_index(const NumberColumn& column);

/// A reading is what logs hold beside the geometry, such as a time, a temperature or the tube's voltage.
bool is_called_a_reading(const NumberColumn& column);

/// Returns the degrees in one unit of the column, as its cells, its title or the lines above the table state
/// it, or else 1. Throws InputError, naming the file, if that is ambiguous or cannot be converted.
double degrees_per_unit(const NumberColumn& column, const NumberTable& table,
                        const std::filesystem::path& path);

/// Returns the size in mm of the unit of length that its cells or its title state, if any.
std::optional<double> stated_length_unit_mm(const NumberColumn& column);

}  // namespace recon::io
