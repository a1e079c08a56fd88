#include "io/scan/settings_json.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

template <class Type, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

/// These limits lie beyond any real scan, yet sums and products of a few such numbers stay exact and finite.
constexpr double kLargestNumber = 1e12;
constexpr double kSmallestPositive = 1e-12;

[[noreturn]] void reject(const Key& key, const Json& value, std::string_view wanted) {
  const bool not_finite = value.is_number() && !std::isfinite(value.get<double>());
  throw InputError("{} must be {}, not {:.60} ({})", key.path(), wanted,
                   not_finite ? fmt::to_string(value.get<double>()) : compact_text(value), key.help);
}

template <class Number>
Number decode_number(const Key& key, const Json& json) {
  constexpr bool kWhole = std::is_integral_v<Number>;
  if (key.usual == kTrueIsAuto && json == true) reject(key, json, "a number");
  if (key.usual > 0 && json.is_boolean()) return static_cast<Number>(json.get<bool>() ? key.usual : 0);
  if (key.usual > 0 && !json.is_number()) reject(key, json, "true, false or a number");
  const double value = json.is_number() ? json.get<double>() : NAN;
  if (!std::isfinite(value) || (kWhole && value != std::floor(value)))
    reject(key, json, kWhole ? "a whole number" : "a number");
  if (std::abs(value) > kLargestNumber) reject(key, json, fmt::format("within {:g} of 0", kLargestNumber));
  if (key.bound == Bound::positive && value < kSmallestPositive) {
    reject(key, json, value > 0 ? fmt::format("at least {:g}", kSmallestPositive) : "above 0");
  }
  if (key.bound == Bound::not_negative && value < 0) reject(key, json, "0 or more");
  return static_cast<Number>(value);
}

template <class Choice>
Choice decode_choice(const Key& key, const Json& json) {
  const auto words = words_for(Choice{});
  const auto word = std::ranges::find(words, json.is_string() ? lower_case(json.get<std::string>()) : "");
  if (word == words.end()) {
    reject(key, json, fmt::format("{}\"{}\"", words.size() > 1 ? "one of " : "", fmt::join(words, "\", \"")));
  }
  return static_cast<Choice>(word - words.begin());
}

template <class Value>
Value decode(const Key& key, const Json& json);

template <class Array>
Array decode_array(const Key& key, const Json& json) {
  Array values{};
  const bool one = key.one_for_all && !json.is_array();
  if (!one && (!json.is_array() || json.size() != values.size())) {
    reject(key, json,
           fmt::format("{}a list of {} numbers", key.one_for_all ? "a number or " : "", values.size()));
  }
  for (std::size_t n = 0; n < values.size(); ++n)
    values[n] = decode<typename Array::value_type>(key, one ? json : json[n]);
  return values;
}

template <class Item>
std::vector<Item> decode_list(const Key& key, const Json& json) {
  if (!json.is_array()) reject(key, json, "a list in square brackets");
  std::vector<Item> items;
  for (const Json& item : json) items.push_back(decode<Item>(key, item));
  return items;
}

template <class Value>
Value decode(const Key& key, const Json& json) {
  if constexpr (kIs<Value, std::optional>) {
    return decode<typename Value::value_type>(key, json);
  } else if constexpr (kIs<Value, OrAuto>) {
    if constexpr (std::is_same_v<Value, OrAuto<std::vector<double>>>) {
      // A polynomial that is off leaves its argument as it is.
      if (key.usual > 0 && json == false) return {{0, 1}};
    }
    const bool automatic = json == "auto" || (key.usual == kTrueIsAuto && json == true);
    return automatic ? Value{.automatic = true} : Value{decode<decltype(Value::value)>(key, json)};
  } else if constexpr (std::is_same_v<Value, bool>) {
    if (!json.is_boolean()) reject(key, json, "true or false");
    return json.get<bool>();
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return decode_number<Value>(key, json);
  } else if constexpr (std::is_enum_v<Value>) {
    return decode_choice<Value>(key, json);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    if (!json.is_string()) reject(key, json, "a file name in quotes");
    return json.get<std::string>();
  } else if constexpr (std::is_same_v<Value, FileSet>) {
    return json.is_array() ? FileSet{"", decode_list<std::string>(key, json)}
                           : FileSet{decode<std::string>(key, json), {}};
  } else if constexpr (kIs<Value, std::vector>) {
    return decode_list<typename Value::value_type>(key, json);
  } else {
    return decode_array<Value>(key, json);
  }
}

/// Returns null for what is not set.
template <class Value>
Json encode(const Value& value) {
  if constexpr (kIs<Value, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIs<Value, OrAuto>) {
    return value.automatic ? Json("auto") : encode(value.value);
  } else if constexpr (std::is_enum_v<Value>) {
    return words_for(value)[static_cast<std::size_t>(value)];
  } else if constexpr (std::is_same_v<Value, FileSet>) {
    if (value.empty()) return {};
    Json names;
    for (const std::string& name : value.list) names.push_back(utf8_name(name));
    return value.list.empty() ? Json(utf8_name(value.pattern)) : names;
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return utf8_name(value);
  } else {
    return value;
  }
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t n = 1; n < costs.size(); ++n) {
      const std::size_t cost =
          std::min({costs[n] + 1, costs[n - 1] + 1, diagonal + (letter == b[n - 1] ? 0 : 1)});
      diagonal = std::exchange(costs[n], cost);
    }
  }
  return costs.back();
}

const Key& known_key(std::string_view section, std::string_view name) {
  const auto exact = std::ranges::find_if(
      all_keys(), [&](const Key& key) { return key.name == name && key.section == section; });
  if (exact != all_keys().end()) return *exact;
  const std::string wanted = lower_case(name);
  const Key& nearest = *std::ranges::min_element(all_keys(), {}, [&](const Key& key) {
    // A name that lacks only its ending, such as its unit, is nearer than its length suggests.
    const std::size_t distance =
        key.name.starts_with(wanted) && key.name != wanted ? 1 : edit_distance(wanted, key.name);
    return 2 * distance + (key.section == section ? 0 : 1);
  });
  throw InputError("unknown key {}{}{}. Did you mean {}?", section, section.empty() ? "" : ".", name,
                   nearest.path());
}

bool contradict(const Key& first, const Key& second) {
  const auto [a, b] = std::minmax(first.form, second.form);
  if (a == b || a == Form::any || first.section != second.section) return false;
  if (a <= Form::table) return b == Form::table;
  if (b >= Form::vectors)
    return a != Form::pitch || b != Form::rtk;  // RTK's XML leaves the pitch to the images.
  if (b == Form::pitch_at_axis) return a == Form::pitch;
  if (a == Form::arc) return first.name != "first_angle_deg" && second.name != "first_angle_deg";
  return a >= Form::angle_steps;
}

bool is_open(const ScanSettings& settings, const Key& key) {
  return key.section == "corrections" && settings.corrections.is_open(key.name);
}

void check_format_version(const Json& version) {
  if (version == kFormatVersion) return;
  const bool later = version.is_number() && version > kFormatVersion;
  throw InputError("format_version is {}, and this recon reads the number {}{}", compact_text(version),
                   kFormatVersion, later ? ". Install a later recon" : "");
}

}  // namespace

void check_keys(const Json& document) {
  std::vector<const Key*> given;
  for (const auto& [section, keys] : document.items()) {
    if (section == "format_version") {
      check_format_version(keys);
      continue;
    }
    if (!keys.is_object()) known_key("", section);
    for (const auto& item : keys.items()) given.push_back(&known_key(section, item.key()));
  }
  for (const Key* a : given) {
    for (const Key* b : given) {
      if (contradict(*a, *b))
        throw InputError("{} and {} cannot both be given. Remove one", a->path(), b->path());
    }
  }
}

Json to_json(const ScanSettings& settings) {
  Json document = Json::object();
  for_each_setting(settings, [&](const Key& key, const auto& field) {
    Json value = encode(field);
    // A strength of 1 is written as `true`, but any other usual amount is clearer as a number.
    if (key.usual > 0 && (value == 0 || (value == 1 && key.usual == 1))) value = value == 1;
    const bool is_undecided = settings.corrections.at<bool>("auto") && is_open(settings, key);
    if (!value.is_null() && !is_undecided) document[key.section][key.name] = std::move(value);
  });
  return document;
}

Json saved_keys(const ScanSettings& settings) {
  Json document = to_json(settings);
  for (const Key& key : all_keys()) {
    if (is_open(settings, key)) document[key.section].erase(key.name);
  }
  return document;
}

void read_settings(const Json& document, ScanSettings& settings) {
  check_keys(document);
  for_each_setting(settings, [&]<class Value>(const Key& key, Value& field) {
    const Json value = setting_in(document, key);
    if (value.is_null()) return;
    field = decode<Value>(key, value);
    if (key.section == "corrections") settings.corrections.state(key.name);
  });
}

Json given_keys(const ScanSettings& settings) {
  const Json all = to_json(settings);
  const Json defaults = to_json(ScanSettings{});
  Json document = Json::object();
  for (const Key& key : all_keys()) {
    const bool bars_auto = key.section == "corrections" && settings.corrections.at<bool>("auto") &&
                           settings.corrections.is_barred(key.name);
    if (Json value = setting_in(all, key);
        !value.is_null() && (bars_auto || value != setting_in(defaults, key)))
      document[key.section][key.name] = std::move(value);
  }
  return document;
}

void lay_over(Json& document, const Json& other) {
  for (const Key& key : all_keys()) {
    if (Json value = setting_in(other, key); !value.is_null())
      override_setting(document, key.path(), std::move(value));
  }
}

ScanSettings settings_from_json(const Json& document) {
  ScanSettings settings;
  read_settings(document, settings);
  return settings;
}

Json setting_in(const Json& document, const Key& key) {
  const auto section = document.find(key.section);
  return section != document.end() && section->contains(key.name) ? section->at(key.name) : Json();
}

void override_setting(Json& document, std::string_view path, Json value) {
  const std::size_t dot = path.find('.');
  const Key& key = known_key(dot == std::string_view::npos ? "" : path.substr(0, dot), path.substr(dot + 1));
  Json& section = document[key.section];
  if (!section.is_object()) section = Json::object();
  if (value.is_null()) {
    section.erase(key.name);
    return;
  }
  for (const Key& other : all_keys()) {
    if (contradict(key, other)) section.erase(other.name);
  }
  // A source's distance replaces a parallel beam, and the other way round.
  const auto is_parallel = [](const Json& beam) {
    return beam.is_string() && lower_case(beam.get<std::string>()) == "parallel";
  };
  if (key.name == "beam" && is_parallel(value)) {
    for (const char* distance : {"source_to_axis_mm", "source_to_detector_mm"}) section.erase(distance);
  } else if (key.name.starts_with("source_to_") && is_parallel(section.value("beam", Json()))) {
    for (const char* parallel : {"beam", "axis_to_detector_mm"}) section.erase(parallel);
  }
  section[key.name] = std::move(value);
}

}  // namespace recon::io
