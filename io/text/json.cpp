#include "io/text/json.hpp"

#include <nlohmann/json.hpp>

#include "io/system/limits.hpp"

namespace recon::io {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program's own documents
std::string indented(const Json& json, const std::string& margin) {
  if (!json.is_structured() || json.empty()) return compact_text(json);
  const bool one_line = json.is_array() && json.front().is_number();
  const std::string inner = margin + "  ";
  std::string text(1, json.is_array() ? '[' : '{');
  for (const auto& [key, value] : json.items()) {
    if (text.size() > 1) text += one_line ? ", " : ",";
    if (!one_line) text += inner;
    if (json.is_object()) text += compact_text(key) + ": ";
    text += indented(value, inner);
  }
  return text + (one_line ? "" : margin) + (json.is_array() ? ']' : '}');
}

}  // namespace

Json parse_untrusted(std::string_view text, const std::filesystem::path& origin) {
  require_at_most(origin, std::ssize(text), kMostTextBytes, "bytes of JSON");
  check_text_limits(origin, text);
  check_structure_limits(origin, text);
  return Json::parse(text, nullptr, false);
}

std::string compact_text(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string readable_text(const Json& json) { return indented(json, "\n") + '\n'; }

}  // namespace recon::io
