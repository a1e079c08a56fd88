#include "app/core/output/snapshot.hpp"

#include <nlohmann/json.hpp>

#include "io/volumes/nrrd_writer.hpp"

namespace recon::app {

Snapshot::Snapshot(std::filesystem::path path, bool replace, const VolumeGrid& grid)
    : path_(std::move(path)), slice_(grid.slice(grid.size[2] / 2)) {
  io::require_extension(path_, ".nrrd");
  const io::PendingFile trial(path_, replace);
}

void Snapshot::update(const Iteration& iteration) {
  constexpr double kLeastSeconds = 0.25;
  if (since_last_ && since_last_->seconds() < kLeastSeconds && iteration.done < iteration.count) return;
  io::PendingFile file(path_, true);
  const io::Json fields{{"recon_iteration", iteration.done}};
  io::NrrdWriter writer(file, slice_, fields);
  writer.write({0, 1}, iteration.middle_slice());
  writer.finish(fields);
  file.publish();
  since_last_.emplace();
}

}  // namespace recon::app
