#include "app/core/viewing/export_volume.hpp"

#include <nlohmann/json.hpp>

#include "io/volumes/open_volume.hpp"
#include "io/volumes/own_fields.hpp"
#include "io/volumes/pending_volume.hpp"
#include "recon/core/error.hpp"
#include "recon/volume/hash.hpp"

namespace recon::app {
namespace {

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

/// Returns a source for part of a volume. The part needs a hash of its own, which takes an extra pass.
io::VolumeSource source_for(const io::ImageFile& volume, const std::array<Range, 3>& voxels,
                            const std::function<void(double)>& step) {
  const io::ImageLayout& layout = volume.layout();
  const auto read = [&volume, voxels, rows = std::vector<float>()](Index k, std::span<float> slice) mutable {
    const auto [across, lines, slices] = voxels;
    const Index width = volume.layout().size.columns;
    rows.resize(lines.size() * width);
    volume.read(slices.begin + k, lines, std::span(rows));
    for (Index j = 0; j < lines.size(); ++j)
      std::copy_n(&rows[j * width + across.begin], across.size(), &slice[j * across.size()]);
  };
  io::VolumeSource source{part_of(layout.volume_grid(), voxels), io::provenance_fields(layout), read, {}};
  if (source.grid.size != layout.volume_grid().size)
    source.fields["recon_cropped_from"] = {voxels[0].begin, voxels[1].begin, voxels[2].begin};
  std::vector<float> slice(source.grid.slice_voxels());
  std::vector<Digest> digests;
  for (Index k = 0; k < source.grid.size[2]; ++k) {
    source.read(k, slice);
    digests.push_back(slice_digest(slice));
    step(static_cast<double>(k + 1) / static_cast<double>(source.grid.size[2]));
  }
  source.fields["recon_hash"] = volume_hash(digests);
  return source;
}

}  // namespace

VolumeGrid part_of(const VolumeGrid& whole, const std::array<Range, 3>& voxels) {
  for (int axis = 0; axis < 3; ++axis) {
    if (voxels[axis].empty() || voxels[axis] != voxels[axis].clamped(whole.size[axis])) {
      throw InputError("the part to export is empty, or outside the volume, along {}", "xyz"[axis]);
    }
  }
  return whole.part(voxels);
}

Warnings export_volume(const io::ImageFile& volume, const ExportRequest& request, const std::stop_token& stop,
                       const std::function<void(double)>& progress) {
  io::PendingVolume target(request.output, request.settings, request.replace);
  io::refuse_overwriting(target.name().existing_files(), io::files_of_volume(volume));
  io::refuse_overwriting(target.name().existing_files(), request.inputs);
  const io::ImageLayout& layout = volume.layout();
  const VolumeGrid grid = part_of(layout.volume_grid(), request.voxels);
  const auto step = [&](double share) {
    throw_if_stopped(stop);
    progress(share);
  };
  io::PendingFile copy(request.output, request.replace);
  Warnings warnings = target.warnings();
  const bool own_raw_file = !layout.sequential && !layout.scaled() && volume.path().extension() == ".nrrd" &&
                            !layout.field("recon_hash").empty();
  if (own_raw_file && target.is_plain_nrrd() && grid.size == layout.volume_grid().size) {
    copy_bytes(volume.path(), copy, step);
    copy.publish();
    return warnings;
  }
  target.require_room(grid, copy);
  constexpr double kHashShare = 0.25;
  io::VolumeSource source =
      source_for(volume, request.voxels, [&](double share) { step(kHashShare * share); });
  source.inputs = request.inputs.empty() ? std::span(&volume.path(), 1) : std::span(request.inputs);
  Context context;
  context.threads = available_cores();
  context.stop = stop;
  const io::Storage storage =
      target.write(source, context, [&](double share) { step(std::lerp(kHashShare, 1, share)); });
  target.publish();
  if (std::string warning = io::clipping_warning(storage, grid); !warning.empty())
    warnings.push_back(std::move(warning));
  return warnings;
}

}  // namespace recon::app
