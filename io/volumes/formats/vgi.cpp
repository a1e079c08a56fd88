// VGSTUDIO and myVGL read this header beside raw voxels.

#include <fmt/ranges.h>

#include "io/volumes/own_fields.hpp"
#include "io/volumes/raw_sink.hpp"

namespace recon::io {
namespace {

std::string vgi_header(const StoredVolume& volume) {
  const VolumeGrid& grid = volume.grid;
  const Storage& storage = volume.storage;
  const std::array range = storage.whole_numbers() ? std::array{0.0, storage.greatest()} : storage.window;
  // How the format turns a volume is not published, so the exact place also stands in the description.
  Json record = volume.short_fields();
  record.update(placement_fields(grid));
  record.update(volume.long_fields());
  const auto half = [&](int axis) { return static_cast<double>(grid.size[axis]) / 2; };
  return fmt::format(
      "{{volume1}}\n"
      "[representation]\n"
      "size = {size}\n"
      "datatype = {type}\n"
      "datarange = {range}\n"
      "bitsperelement = {bits}\n"
      "[file1]\n"
      "SkipHeader = 0\n"
      "FileFormat = raw\n"
      "Size = {size}\n"
      "Name = {data}\n"
      "Datatype = {type}\n"
      "datarange = {range}\n"
      "BitsPerElement = {bits}\n"
      "{{volumeprimitive1}}\n"
      "[geometry]\n"
      "status = visible\n"
      "relativeposition = 0 0 0\n"
      "position = {position}\n"
      "resolution = {voxel}\n"
      "scale = 1 1 1\n"
      "center = {center}\n"
      "rotate = 0 0 0\n"
      "unit = mm\n"
      "[volume]\n"
      "volume = volume1\n"
      "[description]\n"
      "text = {record}\n",
      fmt::arg("size", fmt::format("{}", fmt::join(grid.size, " "))),
      fmt::arg("type", storage.whole_numbers() ? "unsigned integer" : "float"),
      fmt::arg("range", fmt::format("{} {}", range[0], range[1])),
      fmt::arg("bits", 8 * voxel_bytes(storage.type)),
      fmt::arg("data", volume.name.data_file().filename().string()),
      fmt::arg("position", fmt::format("{} {} {}", grid.center_mm.x + 0.0, grid.center_mm.y + 0.0,
                                       grid.center_mm.z + 0.0)),
      fmt::arg("voxel", fmt::format("{}", fmt::join(grid.voxel_mm, " "))),
      fmt::arg("center", fmt::format("{} {} {}", half(0), half(1), half(2))),
      fmt::arg("record", compact_text(record)));
}

std::unique_ptr<FormatSink> open_vgi_sink(const StoredVolume& volume, VolumeFiles& files) {
  return open_raw_sink(volume, files, vgi_header);
}

}  // namespace

extern const VolumeFormat kVgiFormat{.key = "vgi",
                                     .label = "Raw with a .vgi header",
                                     .endings = {".vgi"},
                                     .open = open_vgi_sink,
                                     .layout = FileLayout::detached,
                                     .states_range = true};

}  // namespace recon::io
