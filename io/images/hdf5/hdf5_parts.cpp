#include "io/images/hdf5/hdf5_parts.hpp"

#include <array>

#include "io/images/hdf5/hdf5_library.hpp"
#include "io/system/limits.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// Returns where the library finds a file that `holder` names, or else where it should be.
std::filesystem::path find_part(const std::filesystem::path& holder, const std::filesystem::path& name) {
  if (name == ".") return holder;
  const std::filesystem::path own = name.is_absolute() ? name.filename() : name;
  std::error_code ignored;
  for (const auto& place : {holder.parent_path() / name, holder.parent_path() / own, own,
                            canonical(holder, ignored).parent_path() / own}) {
    if (exists(place, ignored)) return place;
  }
  return holder.parent_path() / name;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` limits it
void visit_parts(hid_t dataset, const std::function<void(hid_t)>& visit, Index depth, VirtualParts& visited) {
  visit(dataset);
  for (const auto& part : virtual_parts(dataset)) {
    const auto& [file, name] = part;
    if (visited.contains(part) || !exists(file) || name.find('%') != std::string::npos) continue;
    require_at_most(file, depth, kMostNesting, "levels of nesting");
    const H5Id data = H5Dopen2(H5Id(open_hdf5_file(file)), name.c_str(), H5P_DEFAULT);
    if (data < 0)
      throw InputError("{} takes values from {} in {}, which is absent or damaged",
                       holder_of(dataset).string(), name, file.string());
    visit_parts(data, visit, depth + 1, visited);
    visited.insert(part);
  }
}

}  // namespace

bool holds_numbers(hid_t dataset) {
  const H5T_class_t kind = H5Tget_class(H5Id(H5Dget_type(dataset)));
  return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM;
}

std::filesystem::path holder_of(hid_t object) {
  std::array<char, 4096> name{};
  H5Fget_name(object, name.data(), name.size());
  return name.data();
}

VirtualParts virtual_parts(hid_t dataset) {
  if (!holds_numbers(dataset)) return {};
  const H5Id creation = H5Dget_create_plist(dataset);
  std::size_t count = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &count);
  const std::filesystem::path holder = holder_of(dataset);
  VirtualParts parts;
  std::array<char, 4096> text{};
  for (std::size_t n = 0; n < count; ++n) {
    H5Pget_virtual_filename(creation, n, text.data(), text.size());
    const std::string file = text.data();
    H5Pget_virtual_dsetname(creation, n, text.data(), text.size());
    if (file.find('%') == std::string::npos) parts.emplace(find_part(holder, file), text.data());
  }
  return parts;
}

void for_each_hdf5_part(hid_t dataset, const std::function<void(hid_t)>& visit) {
  VirtualParts visited;
  visit_parts(dataset, visit, 1, visited);
}

}  // namespace recon::io
