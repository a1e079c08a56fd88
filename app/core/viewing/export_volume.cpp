#include "app/core/viewing/export_volume.hpp"

#include <nlohmann/json.hpp>

#include "io/output/nrrd_writer.hpp"
#include "recon/core/error.hpp"
#include "recon/volume/hash.hpp"

namespace recon::app {
namespace {

VolumeGrid part_of(const VolumeGrid& whole, const std::array<Range, 3>& voxels) {
  for (int axis = 0; axis < 3; ++axis) {
    if (voxels[axis].empty() || voxels[axis] != voxels[axis].clamped(whole.size[axis])) {
      throw InputError("the part to export is empty, or outside the volume, along {}", "xyz"[axis]);
    }
  }
  return whole.part(voxels);
}

void copy_bytes(const std::filesystem::path& from, io::PendingFile& to,
                const std::function<void(double)>& step) {
  const io::InputFile file(from);
  to.require_room(file.size(), "the volume");
  std::vector<std::byte> bytes;
  for (Index offset = 0; offset < file.size(); offset += std::ssize(bytes)) {
    bytes.resize(std::min(16 * kMiB, file.size() - offset));
    file.read(offset, bytes);
    to.write(offset, bytes);
    step(static_cast<double>(offset + std::ssize(bytes)) / static_cast<double>(file.size()));
  }
}

void copy_voxels(const io::ImageFile& volume, const ExportRequest& request, const VolumeGrid& grid,
                 io::PendingFile& to, const std::function<void(double)>& step) {
  const auto [across, lines, slices] = request.voxels;
  io::Json fields = io::Json::object();
  for (const auto& [key, value] : volume.layout().fields) {
    const bool is_json = value.starts_with('{') || value.starts_with('[');
    if (key.starts_with("recon_"))
      fields[key] = is_json ? io::Json::parse(value, nullptr, false) : io::Json(value);
  }
  if (grid.size != volume.layout().volume_grid().size)
    fields["recon_cropped_from"] = {across.begin, lines.begin, slices.begin};

  io::NrrdWriter writer(to, grid, fields, request.compress);
  const Index width = volume.layout().size.columns;
  std::vector<float> rows(lines.size() * width);
  std::vector<float> slice(grid.slice_voxels());
  std::vector<Digest> digests;
  for (Index k = 0; k < slices.size(); ++k) {
    volume.read(slices.begin + k, lines, std::span(rows));
    for (Index j = 0; j < lines.size(); ++j)
      std::copy_n(&rows[j * width + across.begin], across.size(), &slice[j * across.size()]);
    digests.push_back(slice_digest(slice));
    writer.write({k, k + 1}, slice);
    step(static_cast<double>(k + 1) / static_cast<double>(slices.size()));
  }
  fields["recon_hash"] = volume_hash(digests);
  writer.finish(fields);
}

}  // namespace

void export_volume(const io::ImageFile& volume, const ExportRequest& request, const std::stop_token& stop,
                   const std::function<void(double)>& progress) {
  io::require_extension(request.output, ".nrrd");
  io::refuse_overwriting(request.output, std::array{volume.path()});
  const io::ImageLayout& layout = volume.layout();
  const VolumeGrid grid = part_of(layout.volume_grid(), request.voxels);
  const auto step = [&](double share) {
    throw_if_stopped(stop);
    progress(share);
  };
  io::PendingFile file(request.output, true);
  const bool own_raw_file =
      !layout.sequential && volume.path().extension() == ".nrrd" &&
      std::ranges::count(layout.fields, "recon_hash", [](const auto& field) { return field.first; }) > 0;
  if (own_raw_file && !request.compress && grid.size == layout.volume_grid().size) {
    copy_bytes(volume.path(), file, step);
  } else {
    copy_voxels(volume, request, grid, file, step);
  }
  file.publish();
}

}  // namespace recon::app
