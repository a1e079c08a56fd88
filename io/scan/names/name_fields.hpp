#pragma once

// The names of a series have the same words. What tells them apart is the numbers between those.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace recon::io {

/// This is a file's name, split into numbers and the words round them.
struct ParsedName {
  struct Number {
    std::string sign;  ///< This stands before the digits, and may be only a hyphen.
    std::string whole;
    std::string fraction;
  };

  explicit ParsedName(const std::filesystem::path& file);

  std::vector<std::string>
      words;  ///< They are in lower case. One precedes each number, and one ends the name.
  std::vector<Number> numbers;
  /// This is the name with a 0 for each number and each word of the calendar, such as "PM" or "Jan".
  std::string shape;
  std::string calendar;  ///< This joins those words.
};

/// A field is one of the numbers in the names of a series.
struct NameField {
  enum class Kind : std::uint8_t {
    whole,
    counter,  ///< It is whole, and has been found to give the files' order.
    real,     ///< It has a fraction or a sign.
    angle,    ///< The name says that it is one.
    reading,  ///< It is a time or a date, or has a unit of another kind.
  };

  Kind kind = Kind::whole;
  std::string label;           ///< This is the word before it.
  std::vector<double> values;  ///< Each file has one.
  double precision = 1;        ///< This is the worth of the last digit.

  /// Returns the values in rising order, each once.
  [[nodiscard]] std::vector<double> distinct() const;
};

/// Returns the fields that differ among these names, from left to right. Names of several shapes have none.
std::vector<NameField> varying_fields(std::span<const ParsedName> names);

/// Returns the value that occurs most often, and how often. There must be one.
template <class Value>
std::pair<Value, std::size_t> commonest(const std::vector<Value>& values) {
  std::map<Value, std::size_t> counts;
  for (const Value& value : values) ++counts[value];
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

}  // namespace recon::io
