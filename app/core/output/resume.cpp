#include "app/core/output/resume.hpp"

#include <fmt/ranges.h>

#include "app/core/output/record.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/locks.hpp"
#include "io/system/pending_file.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> changes_since(const io::Json& before, const io::Json& now) {
  std::vector<std::string> changes;
  const auto changed = [&](const std::string& pointer) {
    const io::Json::json_pointer at(pointer);
    return before.contains(at) != now.contains(at) || (now.contains(at) && before[at] != now[at]);
  };
  if (changed("/build")) changes.emplace_back("the build of recon");
  if (changed("/inputs")) changes.emplace_back("the input files");
  for (const io::Key& key : io::all_keys()) {
    if (changed(fmt::format("/settings/{}/{}", key.section, key.name))) changes.push_back(key.path());
  }
  return changes;
}

std::string watched_inputs(const io::OpenScan& scan) {
  try {
    return inputs_digest(scan);
  } catch (const InputError& error) {
    throw InputError("--resume {}", error.what());
  }
}

bool is_ours(const io::Journal& journal) { return journal.origin().contains("build"); }

/// Refuses to overwrite files with the names of the kept ones. Without a journal of ours, they are somebody
/// else's.
void refuse_strangers(const fs::path& output) {
  for (const fs::path& file :
       {io::partial_name_for(output), io::Journal::path_for(output), io::CheckpointFile::path_for(output)}) {
    std::error_code absent;
    if (fs::file_size(file, absent) > 0 && !absent) {
      throw InputError(
          "{} exists, but no journal of an interrupted run goes with it. Delete it, or give --force",
          file.string());
    }
  }
}

void count_seen_voxels(const VolumeMask& mask, const VolumeGrid& grid, Index slice,
                       std::span<const float> voxels, Statistics& statistics) {
  std::vector<VoxelRun> lines(grid.size[1]);
  mask.fill({slice, slice + 1}, lines);
  for (Index j = 0; j < grid.size[1]; ++j)
    statistics.add(voxels.subspan(j * grid.size[0] + lines[j].begin, lines[j].end - lines[j].begin));
}

}  // namespace

Resumption::Resumption(const fs::path& output, const Report& report, bool replace)
    : lock_(report.scan.settings.method.is_analytic()
                ? nullptr
                : std::make_unique<io::PendingFile>(output, true, io::Unfinished::stays)),
      checkpoint_path_(io::CheckpointFile::path_for(output)),
      journal_(io::Journal::path_for(output)),
      // The origin goes through text, as the journal's copy has, so that the two compare equal.
      origin_(io::Json::parse(io::compact_text({{"format_version", io::kFormatVersion},
                                                {"build", build_digest()},
                                                {"inputs", watched_inputs(report.scan)},
                                                {"settings", voxel_settings(report.scan.settings)}}))) {
  if (!is_ours(journal_) && !replace) refuse_strangers(output);
  if (!is_ours(journal_) || journal_.digests().empty()) {
    std::error_code absent;
    fs::remove(checkpoint_path_, absent);
    journal_.begin(origin_, [](Index) { return false; });
    return;
  }
  if (const auto changes = changes_since(journal_.origin(), origin_); !changes.empty()) {
    throw InputError(
        "cannot resume {}, because this has changed since the interrupted run: {}. To start afresh, delete "
        "{} and {}",
        output.string(), fmt::join(changes, ", "),
        (fs::exists(checkpoint_path_) ? checkpoint_path_ : io::partial_name_for(output)).string(),
        io::Journal::path_for(output).string());
  }
}

void Resumption::recover(const io::SliceFile& file, const Resolved& resolved, VolumeSink* replay,
                         const Context& context) {
  const VolumeGrid& grid = resolved.grid;
  const VolumeMask mask =
      grid.masked ? resolved.method->field_of_view(resolved.scan, grid) : VolumeMask(grid);
  const Index slices = grid.size[2];
  kept_.digests.resize(slices);
  std::vector<float> voxels(grid.slice_voxels());
  std::vector<Index> damaged;
  for (Index k = 0; k + 1 < slices; ++k) {
    if (!journal_.digests().contains(k)) continue;
    throw_if_stopped(context.stop);
    file.read(k, voxels);
    const Digest digest = slice_digest(voxels);
    if (hex_text(digest) != journal_.digests().at(k)) {
      damaged.push_back(k);
      continue;
    }
    kept_.digests[k] = digest;
    count_seen_voxels(mask, grid, k, voxels, kept_.statistics);
    if (replay != nullptr) replay->write({k, k + 1}, voxels);
  }
  if (!damaged.empty()) {
    context.warn(fmt::format("the kept slice {} is damaged or missing{}, and is made again", damaged.front(),
                             damaged.size() > 1 ? fmt::format(", like {} more", damaged.size() - 1) : ""));
  }
  journal_.begin(origin_, [&](Index k) { return k >= 0 && k < slices && kept_.digests[k] != Digest{}; });
}

Checkpoints& Resumption::recover_checkpoint(const Context& context) {
  const bool expected = !journal_.digests().empty();
  // The journal has no slices. It has one line as the sign that there is something to resume.
  journal_.begin(origin_, [](Index slice) { return slice == 0; });
  checkpoint_ = std::make_unique<io::CheckpointFile>(
      checkpoint_path_, io::compact_text(origin_), [this] { journal_.add(0, "checkpoint"); }, context.stop);
  if (expected && !checkpoint_->has_one())
    context.warn(
        fmt::format("{} is damaged or missing, so the iterations start afresh", checkpoint_path_.string()));
  return *checkpoint_;
}

void Resumption::note_digests(Range slices, std::span<const Digest> digests) {
  for (Index k = slices.begin; k < slices.end; ++k) journal_.add(k, hex_text(digests[k - slices.begin]));
}

bool can_resume(const fs::path& output) {
  return !io::Journal(io::Journal::path_for(output)).digests().empty();
}

void discard_kept(const fs::path& output) {
  const fs::path journal = io::Journal::path_for(output);
  if (!is_ours(io::Journal(journal))) return;
  std::error_code ignored;
  if (!io::remove_unless_in_use(io::partial_name_for(output))) return;
  fs::remove(io::CheckpointFile::path_for(output), ignored);
  fs::remove(journal, ignored);
}

}  // namespace recon::app
