#include "app/core/runs/labels.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <regex>

#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"

namespace recon::app {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kUnits{
    {{"_per_mm", "/mm"}, {"_kev", "keV"}, {"_mm", "mm"}, {"_deg", "°"}, {"_px", "px"}}};

/// A key's own name may say too little, and users may know it by other words.
struct KeyWords {
  std::string_view path;
  std::string_view label;
  std::string_view also;
};

constexpr std::array<KeyWords, 28> kKeyWords{{
    {"projections.count", "Views in all", "number of projections"},
    {"projections.flat", "", "bright field, white reference, gain, shading"},
    {"projections.dark", "", "dark field, offset"},
    {"projections.bin", "Binning", "undersample, downsample, quick"},
    {"projections.view_stride", "Use every nth view", "undersample, quick"},
    {"projections.crop_px", "Crop the images", "border"},
    {"projections.min_is_white", "Negatives", "invert"},
    {"geometry.source_to_axis_mm", "", "SOD, FOD, source to object"},
    {"geometry.source_to_detector_mm", "", "SDD, SID, FDD"},
    {"geometry.pixel_mm", "", "pitch, size"},
    {"geometry.axis_column_px", "", "centre, center of rotation, COR, misalignment, post-alignment"},
    {"geometry.axis_tilt_deg", "", "roll, skew"},
    {"geometry.central_row_px", "", "optical axis"},
    {"volume.size", "", "region of interest, ROI, crop"},
    {"volume.voxel_mm", "", "resolution, size"},
    {"volume.center_mm", "Volume centre", "center, region of interest, ROI"},
    {"volume.turn_deg", "", "straighten, rotate, align"},
    {"corrections.auto", "", "improve, automatic"},
    {"corrections.rings", "", "artefact, artifact, stripes"},
    {"corrections.outliers", "", "zingers, hot pixels"},
    {"corrections.beam_hardening", "", "cupping, BHC"},
    {"corrections.denoise", "", "smoothing, noise reduction"},
    {"corrections.water_per_mm", "", "Hounsfield, HU"},
    {"reconstruction.filter", "", "smoothing, kernel"},
    {"reconstruction.start", "Start from", ""},
    {"output.type", "Output type", "bits, depth, export"},
    {"output.window", "Output range", "dynamic range, histogram, export"},
    {"output.format", "Output format", "export"},
}};

KeyWords words_of(const io::Key& key) {
  const auto* found = std::ranges::find(kKeyWords, key.path(), &KeyWords::path);
  return found == kKeyWords.end() ? KeyWords{} : *found;
}

void capitalize(std::string& text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
}

/// Returns where a message names the key. The section may be missing if the key's name is not an ordinary
/// word.
Range mention_of(const io::Key& key, std::string_view message) {
  std::string name = key.path();
  if (message.find(name) == std::string_view::npos && key.name.find('_') != std::string_view::npos)
    name = key.name;
  const std::size_t at = message.find(name);
  if (at == std::string_view::npos) return {};
  return {static_cast<Index>(at), static_cast<Index>(at + name.size())};
}

}  // namespace

std::string value_words(const io::Json& value) {
  const auto word = [](const io::Json& item) {
    if (item.is_number()) return fmt::format("{:.6g}", item.get<double>());
    if (item.is_boolean()) return std::string(item.get<bool>() ? "on" : "off");
    return item.is_string() ? item.get<std::string>() : "default";
  };
  if (!value.is_array()) return word(value);
  if (value.empty() || value.size() > 4) return fmt::format("{} items", value.size());
  std::vector<std::string> words(value.size());
  std::ranges::transform(value, words.begin(), word);
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string unit_of(const io::Key& key) {
  for (const auto& [suffix, unit] : kUnits) {
    if (key.name.ends_with(suffix)) return std::string(unit);
  }
  return "";
}

std::string label_of(const io::Key& key) {
  if (const std::string_view own = words_of(key).label; !own.empty()) return std::string(own);
  const auto* const unit =
      std::ranges::find_if(kUnits, [&](const auto& known) { return key.name.ends_with(known.first); });
  std::string label(key.name.substr(0, key.name.size() - (unit == kUnits.end() ? 0 : unit->first.size())));
  if (key.section == "frames") label = "frame " + label;
  if (key.section == "stack") label = "stack " + label;
  std::ranges::replace(label, '_', ' ');
  capitalize(label);
  return label;
}

bool matches_search(const io::Key& key, std::string_view search) {
  const std::string known =
      io::lower_case(fmt::format("{} {} {} {}", label_of(key), key.path(), key.help, words_of(key).also));
  const std::string words = io::lower_case(search);
  return std::ranges::all_of(io::split(words, ' '),
                             [&](std::string_view word) { return known.find(word) != std::string::npos; });
}

const io::Key* key_named_in(std::string_view message) {
  const io::Key* first = nullptr;
  for (const io::Key& key : io::all_keys()) {
    const Range at = mention_of(key, message);
    if (at.empty()) continue;
    // One key's name may begin with another's.
    const Range known = first == nullptr ? at : mention_of(*first, message);
    if (std::pair(at.begin, -at.end) <= std::pair(known.begin, -known.end)) first = &key;
  }
  return first;
}

std::string with_labels(std::string message, bool as_sentence) {
  // A message that begins with a file's name keeps its letter case.
  if (message.find_first_of("./_") >= message.find(' ')) capitalize(message);
  // The app has fields in the place of the command line's option.
  static const std::regex assignment("--set ([a-z_]+\\.[a-z_]+)=");
  io::replace_all(message, "add --set projections.inspect=false", "turn projections.inspect off");
  message = std::regex_replace(message, assignment, "setting $1 to ");
  while (const io::Key* key = key_named_in(message)) {
    const Range at = mention_of(*key, message);
    message.replace(at.begin, at.size(), "“" + label_of(*key) + "”");
  }
  return !as_sentence || message.ends_with('.') || message.ends_with('?') ? message : message + '.';
}

std::vector<std::string> describe_changes(const io::Json& from, const io::Json& to) {
  std::vector<std::string> changes;
  for (const io::Key& key : io::all_keys()) {
    const io::Json before = io::setting_in(from, key);
    const io::Json after = io::setting_in(to, key);
    if (before != after)
      changes.push_back(fmt::format("{}: {} → {}", label_of(key), value_words(before), value_words(after)));
  }
  return changes;
}

std::vector<std::string> overrides_for(const io::ScanSource& opened, const io::Json& document) {
  // As text, a name loses its bytes that are not UTF-8. That is no change, and must not override the name.
  const auto as_text = [](const io::Json& keys) { return io::Json::parse(io::compact_text(keys)); };
  return io::overrides_between(as_text(io::ScanSource::locate(opened.file).read()), as_text(document));
}

std::vector<std::string> scan_arguments(const io::ScanSource& opened, const io::Json& document) {
  const io::ScanSource source = io::ScanSource::locate(opened.file);
  std::vector<std::string> words{std::filesystem::absolute(source.file).string()};
  for (std::string& assignment : overrides_for(source, document)) {
    words.insert(words.end(), {"--set", std::move(assignment)});
  }
  return words;
}

std::string shell_line(const std::vector<std::string>& words) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";
  std::string line;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && word.find_first_not_of(kPlain) == std::string::npos;
    line += line.empty() ? "" : " ";
    if (plain) {
      line += word;
      continue;
    }
    line += '\'';
    const bool is_text = io::utf8_length(word) == word.size();
    for (const unsigned char c : word) {
      if (c >= 0x80 && !is_text) {
        line += fmt::format(R"sh('"$(printf '\{:o}')"')sh", unsigned{c});  // A clipboard holds only text.
      } else {
        line += c == '\'' ? "'\\''" : std::string(1, static_cast<char>(c));
      }
    }
    line += '\'';
  }
  return line;
}

std::string describe_finding(const Finding& finding) {
  const bool measured = finding.kind == Finding::Kind::measured;
  return fmt::format(
      "{}: {} → {}.",
      with_labels(fmt::format("{} {}", measured ? "Measured" : "Mended", finding.subject), false),
      finding.before, finding.after);
}

std::string describe_remedy(std::string_view remedy) {
  const auto [key, value] = io::parse_override(remedy);
  if (value.is_null()) return with_labels("Clear " + key, false);
  return fmt::format("{} to {}", with_labels("Set " + key, false), value_words(value));
}

}  // namespace recon::app
