#include "io/output/nrrd_writer.hpp"

#include <nlohmann/json.hpp>

#include "io/output/gzip_stream.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

constexpr Index kRoomToGrow = 512;
/// The voxels start at a page boundary.
constexpr Index kAlignment = 4096;

std::string vector_text(Vec3 v) { return fmt::format("({},{},{})", v.x + 0.0, v.y + 0.0, v.z + 0.0); }

/// Teem unescapes "\n" and "\\" in a value, and pynrrd nothing. JSON can spell both without those pairs.
std::string value_text(const Json& value) {
  const std::string json = compact_text(value);
  std::string text;
  for (std::size_t n = 0; n < json.size(); ++n) {
    text += json[n];
    if (json[n] != '\\') continue;
    const char escaped = json[++n];
    text += escaped == 'n' || escaped == '\\' ? fmt::format("u{:04x}", escaped == 'n' ? 10 : 92)
                                              : std::string(1, escaped);
  }
  return value.is_string() ? text.substr(1, text.size() - 2) : text;
}

std::string header_lines(const VolumeGrid& grid, const Json& fields, bool gzip) {
  std::string text = fmt::format(
      "NRRD0004\n"
      "type: float\n"
      "dimension: 3\n"
      "space: left-posterior-superior\n"
      "sizes: {} {} {}\n"
      "space directions: {} {} {}\n"
      "space origin: {}\n"
      "space units: \"mm\" \"mm\" \"mm\"\n"
      "sample units: {}\n"
      "kinds: domain domain domain\n"
      "endian: little\n"
      "encoding: {}\n",
      grid.size[0], grid.size[1], grid.size[2], vector_text(grid.step(0)), vector_text(grid.step(1)),
      vector_text(grid.step(2)), vector_text(grid.origin()),
      fields.contains("recon_unit") ? value_text(fields["recon_unit"]) : "1/mm", gzip ? "gzip" : "raw");
  for (const auto& [key, value] : fields.items()) text += fmt::format("{}:={}\n", key, value_text(value));
  return text;
}

}  // namespace

NrrdWriter::NrrdWriter(PendingFile& file, const VolumeGrid& grid, const Json& fields, bool gzip)
    : file_(&file),
      grid_(grid),
      header_bytes_(round_up(std::ssize(header_lines(grid, fields, gzip)) + kRoomToGrow, kAlignment)) {
  if (gzip) {
    gzip_ = std::make_unique<GzipStream>(file, header_bytes_);
    return;
  }
  file.reserve(offset_of(grid.size[2]),
               fmt::format("the volume of {} x {} x {} voxels", grid.size[0], grid.size[1], grid.size[2]));
}

NrrdWriter::~NrrdWriter() = default;

void NrrdWriter::write(Range slices, std::span<const float> voxels) {
  if (gzip_) {
    gzip_->append(std::as_bytes(voxels));
  } else {
    file_->write(offset_of(slices.begin), std::as_bytes(voxels));
  }
}

void NrrdWriter::read_back(Index slice, std::span<float> voxels) const {
  InputFile(file_->working_path()).read(offset_of(slice), std::as_writable_bytes(voxels));
}

void NrrdWriter::finish(const Json& fields) {
  if (gzip_) gzip_->finish();
  // A blank comment takes up the room that is left.
  std::string header = header_lines(grid_, fields, gzip_ != nullptr) + '#';
  if (std::ssize(header) + 2 > header_bytes_) throw Error("the NRRD header outgrew its room");
  header.resize(header_bytes_ - 2, ' ');
  file_->write_text(header + "\n\n");
}

}  // namespace recon::io
