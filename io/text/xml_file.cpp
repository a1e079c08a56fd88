#include "io/text/xml_file.hpp"

#include <algorithm>

#include "io/system/limits.hpp"
#include "io/text/tables/number_table.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

bool same_name(std::string_view qualified, std::string_view name) {
  return lower_case(qualified.substr(qualified.find(':') + 1)) == lower_case(name);
}

class NestingCheck final : public pugi::xml_tree_walker {
 public:
  explicit NestingCheck(const std::filesystem::path& file) : file_(&file) {}

  bool for_each(pugi::xml_node& /*node*/) override {
    require_at_most(*file_, depth(), kMostNesting, "levels of nesting");
    return true;
  }

 private:
  const std::filesystem::path* file_;
};

}  // namespace

bool is_named(pugi::xml_node node, std::string_view name) { return same_name(node.name(), name); }

std::vector<pugi::xml_node> all_named(pugi::xml_node within, std::string_view name) {
  std::vector<pugi::xml_node> found;
  within.find_node([&](pugi::xml_node node) {
    if (is_named(node, name)) found.push_back(node);
    return false;
  });
  return found;
}

pugi::xml_node first_named(pugi::xml_node within, std::string_view name) {
  return within.find_node([&](pugi::xml_node node) { return is_named(node, name); });
}

XmlFile::XmlFile(std::filesystem::path path) : path_(std::move(path)) {
  const std::string text = read_text(path_);
  const pugi::xml_parse_result result = document_.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
  if (!result) {
    throw InputError("{}, line {}, is not valid XML: {}", path_.string(),
                     1 + std::ranges::count(text.substr(0, result.offset), '\n'),
                     lower_case(result.description()));
  }
  NestingCheck check(path_);
  document_.traverse(check);
}

double XmlFile::parsed(std::string_view name, std::string_view text) const {
  const auto value = parse_number(trimmed(text));
  if (!value) throw InputError("{}: {} is \"{:.60}\", which is no number", path_.string(), name, text);
  return *value;
}

double XmlFile::number(pugi::xml_node node) const { return parsed(node.name(), node.child_value()); }

std::optional<double> XmlFile::find(pugi::xml_node within, std::string_view name) const {
  const pugi::xml_node node = first_named(within, name);
  return *node.child_value() == '\0' ? std::nullopt : std::optional(number(node));
}

double XmlFile::need(pugi::xml_node within, std::string_view name) const {
  const auto value = find(within, name);
  if (!value) throw InputError("{} lacks the tag {}", path_.string(), name);
  return *value;
}

std::optional<double> XmlFile::attribute(pugi::xml_node node, std::string_view name) const {
  const pugi::xml_attribute found =
      node.find_attribute([&](pugi::xml_attribute own) { return same_name(own.name(), name); });
  return *found.value() == '\0' ? std::nullopt : std::optional(parsed(name, found.value()));
}

}  // namespace recon::io
