#include "io/volumes/nrrd_writer.hpp"

#include <nlohmann/json.hpp>

#include "io/volumes/own_fields.hpp"

namespace recon::io {
namespace {

std::string vector_text(Vec3 v) { return fmt::format("({},{},{})", v.x + 0.0, v.y + 0.0, v.z + 0.0); }

std::string header_lines(const VolumeGrid& grid, const Json& fields, const NrrdData& data) {
  const std::string length = fields.value("recon_length_unit", "mm");
  std::string text = fmt::format(
      "NRRD0004\n"
      "type: {}\n"
      "dimension: 3\n"
      "space: left-posterior-superior\n"
      "sizes: {} {} {}\n"
      "space directions: {} {} {}\n"
      "space origin: {}\n"
      "space units: {}\n"
      "sample units: {}\n"
      "kinds: domain domain domain\n"
      "endian: little\n"
      "encoding: {}\n",
      std::array{"float", "uint16", "uint8"}[static_cast<std::size_t>(data.type)], grid.size[0], grid.size[1],
      grid.size[2], vector_text(grid.step(0)), vector_text(grid.step(1)), vector_text(grid.step(2)),
      vector_text(grid.origin()), fmt::format(R"("{0}" "{0}" "{0}")", length),
      fields.contains("recon_unit") ? field_text(fields["recon_unit"]) : "1/" + length,
      data.gzip ? "gzip" : "raw");
  if (data.type != VoxelType::float32 && fields.contains("recon_window")) {
    const Json& window = fields["recon_window"];
    text += fmt::format("old min: {}\nold max: {}\n", window[0].get<double>(), window[1].get<double>());
  }
  if (!data.file.empty()) text += fmt::format("data file: {}\n", data.file);
  for (const auto& [key, value] : fields.items()) text += fmt::format("{}:={}\n", key, field_text(value));
  return text;
}

/// A blank comment takes up the room that is left.
std::string padded_header(const std::string& lines, Index bytes) {
  return padded_to(bytes - 2, lines + '#') + "\n\n";
}

}  // namespace

std::string nrrd_header(const VolumeGrid& grid, const Json& fields, const NrrdData& data,
                        std::optional<Index> room) {
  const std::string lines = header_lines(grid, fields, data);
  return data.file.empty() ? padded_header(lines, room.value_or(room_for(lines))) : lines;
}

std::string describe_size(const std::array<Index, 3>& size) {
  return fmt::format("the volume of {} x {} x {} voxels", size[0], size[1], size[2]);
}

NrrdWriter::NrrdWriter(PendingFile& file, const VolumeGrid& grid, const Json& fields)
    : file_(&file), grid_(grid), header_bytes_(room_for(header_lines(grid, fields, {}))) {
  file.reserve(place().offset_of(grid.size[2]), describe_size(grid.size));
}

void NrrdWriter::write(Range slices, std::span<const float> voxels) {
  file_->write(place().offset_of(slices.begin), std::as_bytes(voxels));
}

void NrrdWriter::read_back(Index slice, std::span<float> voxels) const {
  SliceFile(place()).read(slice, voxels);
}

SlicePlace NrrdWriter::place(bool shared) const {
  return {shared ? file_->shared_path() : file_->working_path(), header_bytes_, grid_.slice_voxels()};
}

void NrrdWriter::finish(const Json& fields) {
  file_->write_text(padded_header(header_lines(grid_, fields, {}), header_bytes_));
}

}  // namespace recon::io
