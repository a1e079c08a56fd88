#include "app/core/runs/work_folder.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "app/core/output/record.hpp"
#include "app/core/runs/history.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;

/// Lists the app's volumes, oldest first. Only a volume with a run's name and a report beside it counts.
std::vector<KeptVolume> kept_volumes(const fs::path& work_folder) {
  std::map<std::pair<fs::file_time_type, fs::path>, Index> by_age;
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator(work_folder, ignored)) {
    for (fs::path& path : run_reports_in(folder.path())) {
      if (fs::is_regular_file(path.replace_extension(".nrrd"), ignored))
        by_age[{fs::last_write_time(path), path}] = static_cast<Index>(fs::file_size(path));
    }
  }
  std::vector<KeptVolume> volumes;
  volumes.reserve(by_age.size());
  for (const auto& [key, bytes] : by_age) volumes.push_back({key.second, bytes});
  return volumes;
}

/// Returns whether the volume is as its run left it, and the same run would read the same files today.
bool can_make_again(const fs::path& volume) {
  try {
    const fs::path file = fs::path(volume).replace_extension(".json");
    const io::Json report = io::parse_untrusted(io::read_text(file), file);
    const io::Json& record = report.at("record");
    io::Json given = report.at("given");
    given.erase("output");
    Job job;
    job.output = volume;
    job.settings = io::settings_from_json(given);
    job.settings.file = job.settings.folder = io::resolve_path("/", record.at("folder"));
    return report.at("version").get<std::string>() == version() &&
           record.at("output") == output_digest(job) &&
           record.at("inputs") == inputs_digest(io::open_scan(job.settings));
  } catch (const std::exception&) {
    return false;
  }
}

bool is_pinned(const fs::path& volume) {
  try {
    return VolumeNotes::of(volume).pinned;
  } catch (const InputError&) {
    return true;  // It may be.
  }
}

}  // namespace

std::vector<KeptVolume> prune(const fs::path& work_folder, Index cap_bytes,
                              std::span<const fs::path> spared) {
  const std::vector<KeptVolume> volumes = kept_volumes(work_folder);
  Index excess = -cap_bytes;
  for (const KeptVolume& volume : volumes) excess += volume.bytes;

  std::vector<KeptVolume> irreplaceable;
  for (const KeptVolume& volume : volumes) {
    if (excess <= 0) break;
    if (std::ranges::count(spared, volume.file) > 0 || is_pinned(volume.file)) continue;
    if (std::error_code ignored; !can_make_again(volume.file)) {
      irreplaceable.push_back(volume);
    } else if (fs::remove(volume.file, ignored)) {
      excess -= volume.bytes;
    }
  }
  std::size_t needed = 0;
  while (excess > 0 && needed < irreplaceable.size()) excess -= irreplaceable[needed++].bytes;
  irreplaceable.resize(needed);
  return irreplaceable;
}

}  // namespace recon::app
