#include "io/images/zarr/zarr_location.hpp"

#include <fmt/ranges.h>

#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/text/units.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

/// The array may lie in a folder of its level, as in "scale0/image".
constexpr int kMostFoldersToLevel = 2;

fs::path level_folder(const ZarrNode& group, const Json& dataset) {
  const fs::path name = dataset.at("path").get<std::string>();
  if (name.empty() || name.is_absolute() || std::ranges::count(name, "..") > 0)
    throw InputError("{} names a level outside itself: \"{:.60}\"", group.folder.string(), name.string());
  return group.folder / name;
}

/// Coordinates, angles and tables often lie beside an image.
bool may_hold_image(const fs::path& folder) {
  if (!is_zarr(folder) || folder.filename() == "OME") return false;
  const ZarrNode node(folder);
  return !node.is_array() || node.metadata["shape"].size() > 1;
}

ZarrNode find_image_or_array(const fs::path& path) {
  ZarrNode node(path);
  for (Index depth = 0; !node.is_array() && node.multiscales().empty(); ++depth) {
    require_at_most(path, depth, kMostNesting, "levels of nesting");
    std::vector<fs::path> found;
    std::error_code error;
    std::ranges::copy_if(fs::directory_iterator(node.folder, error), back_inserter(found), may_hold_image);
    std::ranges::sort(found);
    if (found.empty()) throw InputError("{} is a Zarr group that holds no images", node.folder.string());
    if (found.size() > 1)
      throw InputError("{} is a Zarr group that holds several images. Name one, such as {} or {}",
                       node.folder.string(), found[0].string(), found[1].string());
    node = ZarrNode(found.front());
  }
  return node;
}

void transform_axes(std::vector<ZarrAxis>& axes, const Json& transformations, const fs::path& folder) {
  for (const Json& each : transformations) {
    const std::string kind = each.at("type");
    if (kind == "identity") continue;
    if ((kind != "scale" && kind != "translation") || !each.contains(kind))
      throw InputError("{} is placed by a \"{:.40}\", and recon reads only a listed scale and translation",
                       folder.string(), kind);
    const std::vector<double> values = each[kind];
    if (values.size() != axes.size())
      throw InputError("{} has {} axes, but a {} of {} numbers", folder.string(), axes.size(), kind,
                       values.size());
    for (std::size_t n = 0; n < axes.size(); ++n) {
      axes[n].first = kind == "scale" ? axes[n].first * values[n] : axes[n].first + values[n];
      if (kind == "scale") axes[n].step *= values[n];
    }
  }
}

}  // namespace

ZarrLocation::ZarrLocation(const fs::path& path)
    : array(find_image_or_array(path)), attributes(array.attributes) {
  if (!array.is_array()) {
    const ZarrNode group = array;
    group.interpret([&] { take_image(group, group.multiscales().at(0)); });
    return;
  }
  axes.resize(array.metadata["shape"].size());
  const Json names = array.metadata.value("dimension_names", attributes.value("_ARRAY_DIMENSIONS", Json()));
  for (std::size_t n = 0; names.is_array() && n < std::min(names.size(), axes.size()); ++n) {
    if (names[n].is_string()) axes[n].name = lower_case(names[n].get<std::string>());
  }
  std::error_code error;
  fs::path above = canonical(array.folder, error);
  for (int up = 0; up < kMostFoldersToLevel && !placed && is_zarr(above = above.parent_path()); ++up) {
    const ZarrNode group(above);
    if (group.multiscales().empty()) continue;
    group.interpret([&] {
      const Json image = group.multiscales().at(0);
      for (Index number = 0; const Json& dataset : image.at("datasets")) {
        if (equivalent(level_folder(group, dataset), array.folder, error)) {
          level = number;
          take_image(group, image);
          return;
        }
        ++number;
      }
    });
  }
}

void ZarrLocation::take_image(const ZarrNode& group, const Json& image) {
  const Json& dataset = image.at("datasets").at(level);
  if (!array.is_array()) array = ZarrNode(level_folder(group, dataset));
  attributes = group.attributes;
  if (image.contains("coordinateSystems"))
    throw InputError("{} has the coordinate systems of OME-Zarr 0.6, and recon reads up to 0.5",
                     group.folder.string());
  // The first versions had no list of axes, and always these five.
  const Json listed = image.value("axes", Json{"t", "c", "z", "y", "x"});
  if (listed.size() != array.metadata.at("shape").size())
    throw InputError("{} lists {} axes, but {} has {}", group.folder.string(), listed.size(),
                     array.folder.string(), array.metadata.at("shape").size());
  axes.clear();
  for (const Json& each : listed) {
    ZarrAxis& axis = axes.emplace_back();
    axis.name = lower_case((each.is_string() ? each : each.at("name")).get<std::string>());
    if (each.is_string()) continue;
    if (const Json type = each.value("type", Json()); type == "time" || type == "channel") axis.name = type;
    if (const Json unit = each.value("unit", Json()); !unit.is_null()) axis.unit = unit;
  }
  for (const Json* holder : {&dataset, &image})
    transform_axes(axes, holder->value("coordinateTransformations", Json()), group.folder);
  placed = true;
}

std::optional<VolumeGrid> ZarrLocation::grid(const ImageLayout& layout, std::array<Index, 3> kept) const {
  if (!placed) return std::nullopt;
  std::array<ZarrAxis, 3> own;
  std::string names;
  for (std::size_t n = 0; n < 3; ++n) {
    if (const Index axis = kept[2 - n]; axis >= 0 && !axes[axis].is_time()) own[n] = axes[axis];
    names += own[n].name;
  }
  std::array<Vec3, 3> directions = VolumeGrid{}.axes;
  if (std::ranges::is_permutation(names, std::string_view("xyz")) && names.size() == 3)
    std::ranges::transform(names, directions.begin(),
                           [](char name) { return VolumeGrid{}.axes[name - 'x']; });
  // The format has no turns, so recon keeps them in a field of its own.
  if (const Json steps = attributes.value("recon_steps_mm", Json());
      names == "xyz" && steps.is_array() && steps.size() == 9 &&
      std::ranges::all_of(steps, &Json::is_number)) {
    for (std::size_t n = 0; n < 3; ++n)
      directions[n] = unit(Vec3{steps[3 * n], steps[3 * n + 1], steps[3 * n + 2]});
  }
  Vec3 origin;
  std::array<Vec3, 3> steps;
  for (std::size_t n = 0; n < 3; ++n) {
    const std::string& word = own[n].unit;
    const std::optional<double> mm = word.empty() || word.starts_with("pixel") ? 1 : length_unit_mm(word);
    if (!mm)
      throw InputError("{} measures an axis in \"{:.40}\", which is no unit of length that recon knows",
                       array.folder.string(), word);
    steps[n] = own[n].step * *mm * directions[n];
    origin = origin + own[n].first * *mm * directions[n];
    if (!std::isnormal(norm(steps[n])) || !std::isfinite(norm(origin)))
      throw InputError("{} has voxels of {:g} mm, or no finite place", array.folder.string(),
                       own[n].step * *mm);
  }
  return grid_from_steps(layout, origin, steps);
}

}  // namespace recon::io
