#pragma once

// These read XML with tags in any letter case and any namespace, and numbers as people write them.

#include <filesystem>
#include <optional>
#include <pugixml.hpp>
#include <string_view>
#include <vector>

#include "recon/core/error.hpp"

namespace recon::io {

bool is_named(pugi::xml_node node, std::string_view name);
/// Finds them at any depth, in the file's order.
std::vector<pugi::xml_node> all_named(pugi::xml_node within, std::string_view name);
/// The node is empty if there is none.
pugi::xml_node first_named(pugi::xml_node within, std::string_view name);

/// Every failure is an InputError that names the file.
class XmlFile {
 public:
  explicit XmlFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }

  /// Parses the node's text.
  [[nodiscard]] double number(pugi::xml_node node) const;
  /// Returns the number in the first tag of that name.
  [[nodiscard]] std::optional<double> find(pugi::xml_node within, std::string_view name) const;
  [[nodiscard]] double need(pugi::xml_node within, std::string_view name) const;
  [[nodiscard]] std::optional<double> attribute(pugi::xml_node node, std::string_view name) const;

 private:
  [[nodiscard]] double parsed(std::string_view name, std::string_view text) const;

  std::filesystem::path path_;
  pugi::xml_document document_;
};

}  // namespace recon::io
