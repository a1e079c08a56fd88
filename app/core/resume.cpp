#include "app/core/resume.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include "io/scan/settings_json.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;

/// Two builds of one version may round differently.
std::string build_digest() {
  const io::InputFile program("/proc/self/exe");
  std::vector<std::byte> bytes(program.size());
  program.read(0, bytes);
  return hex_text(digest_of(bytes));
}

/// No program can set the time of a file's last change back, so this notices every edit without reading.
std::string inputs_digest(const io::OpenScan& scan) {
  std::string stamps;
  for (const fs::path& file : scan.files) {
    if (file == scan.settings.file) continue;  // its settings are compared by themselves
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) io::throw_cannot_open(file);
    stamps +=
        fmt::format("{} {} {}.{} {}.{}\n", file.filename().string(), status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return hex_text(digest_of(std::as_bytes(std::span(stamps))));
}

std::vector<std::string> changes_since(const io::Json& before, const io::Json& now) {
  std::vector<std::string> changes;
  const auto changed = [&](const std::string& pointer) {
    const io::Json::json_pointer at(pointer);
    return before.contains(at) != now.contains(at) || (now.contains(at) && before[at] != now[at]);
  };
  if (changed("/build")) changes.emplace_back("the build of recon");
  if (changed("/device_kind"))
    changes.push_back(fmt::format("the kind of device (it was {})",
                                  io::compact_text(before.value("device_kind", io::Json()))));
  if (changed("/inputs")) changes.emplace_back("the input files");
  for (const io::Key& key : io::all_keys()) {
    if (changed(fmt::format("/settings/{}/{}", key.section, key.name))) changes.push_back(key.path());
  }
  return changes;
}

Statistics kept_statistics(const FdkSetup& setup, Index slice, std::span<const float> voxels,
                           const Threads& threads) {
  std::vector<VoxelRun> mask(setup.grid.size[1]);
  setup.mask.fill({slice, slice + 1}, mask);
  return masked_statistics(voxels, setup.grid.size[0], mask, threads);
}

}  // namespace

Resumption::Resumption(const fs::path& output, const Report& report)
    : journal_(io::Journal::path_for(output)),
      // Through text, as the journal's copy has been.
      origin_(io::Json::parse(io::compact_text({{"format_version", io::kFormatVersion},
                                                {"build", build_digest()},
                                                {"device_kind", report.device_kind},
                                                {"inputs", inputs_digest(report.scan)},
                                                {"settings", io::to_json(report.scan.settings)}}))) {
  if (journal_.digests().empty()) return;
  if (const auto changes = changes_since(journal_.origin(), origin_); !changes.empty()) {
    throw InputError(
        "cannot resume {}, because this has changed since the interrupted run: {}. To start afresh, delete "
        "{}",
        output.string(), fmt::join(changes, ", "), io::Journal::path_for(output).string());
  }
}

KeptSlices Resumption::recover(const io::NrrdWriter& file, const FdkSetup& setup, VolumeSink* replay,
                               const RunOptions& options) {
  KeptSlices kept;
  const Threads threads(options.threads);
  std::vector<float> voxels(setup.grid.slice_voxels());
  for (Index k = 0; k + 1 < setup.grid.size[2] && journal_.digests().contains(k); ++k) {
    throw_if_stopped(options.stop);
    file.read_back(k, voxels);
    const Digest digest = slice_digest(voxels);
    if (hex_text(digest) != journal_.digests().at(k)) {
      options.warn(fmt::format("the kept slice {} is damaged, so the run goes on from there", k));
      break;
    }
    kept.digests.push_back(digest);
    kept.statistics.merge(kept_statistics(setup, k, voxels, threads));
    if (replay != nullptr) replay->write({k, k + 1}, voxels);
  }
  journal_.begin(origin_, std::ssize(kept.digests));
  return kept;
}

void Resumption::note_written(Range slices, std::span<const Digest> digests) {
  for (Index k = slices.begin; k < slices.end; ++k) journal_.add(k, hex_text(digests[k - slices.begin]));
}

bool can_resume(const fs::path& output) {
  return !io::Journal(io::Journal::path_for(output)).digests().empty();
}

void discard_kept(const fs::path& output) {
  const fs::path journal = io::Journal::path_for(output);
  // Without a journal of ours beside it, a file of that name is somebody else's.
  if (!io::Journal(journal).origin().contains("build")) return;
  std::error_code ignored;
  if (io::remove_unless_in_use(io::partial_name_for(output))) fs::remove(journal, ignored);
}

}  // namespace recon::app
