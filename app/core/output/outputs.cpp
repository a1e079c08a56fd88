#include "app/core/output/outputs.hpp"

#include "io/system/checkpoint_file.hpp"
#include "io/system/journal.hpp"

namespace recon::app {
namespace {

bool is_same_name(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code error;
  return !a.empty() && a.filename() == b.filename() &&
         equivalent(a.parent_path() / ".", b.parent_path() / ".", error);
}

}  // namespace

Outputs::Outputs(const Job& job)
    : converted(job.output, job.settings.output, job.replace),
      volume(job.output, job.replace || converts(),
             job.resume && job.settings.method.is_analytic() ? io::Unfinished::stays
                                                             : io::Unfinished::vanishes) {
  io::require_extension(job.preview, ".png");
  const auto is_report = [&](const std::filesystem::path& path) { return is_same_name(path, job.report); };
  if (std::ranges::any_of(std::array{job.output, converted.name().data_file(), job.preview, job.snapshot,
                                     io::partial_name_for(job.output), io::Journal::path_for(job.output),
                                     io::CheckpointFile::path_for(job.output)},
                          is_report)) {
    throw InputError("the report needs a name of its own");
  }
  if (is_same_name(job.snapshot, job.output)) throw InputError("the snapshot needs a name of its own");
  if (!job.report.empty()) report.emplace(job.report, job.replace);
  if (!job.preview.empty()) preview.emplace(job.preview, job.replace);
}

Job job_of_frame(Job series, Index frame) {
  series.settings.frames.index = frame;
  series.output = io::VolumeName::of_frame(series.output, frame);
  series.report.clear();
  series.snapshot.clear();
  if (frame > 0) series.preview.clear();
  return series;
}

std::vector<std::filesystem::path> existing_volume_files(const Job& job) {
  const bool compress = job.settings.output.compress;
  if (!job.settings.frames.is_series()) return io::VolumeName(job.output, compress).existing_files();
  std::vector<std::filesystem::path> files;
  for (Index frame = 0;; ++frame) {
    const auto own = io::VolumeName(io::VolumeName::of_frame(job.output, frame), compress).existing_files();
    if (own.empty()) return files;
    std::ranges::copy(own, back_inserter(files));
  }
}

std::vector<std::filesystem::path> existing_outputs(const Job& job) {
  std::vector<std::filesystem::path> files = existing_volume_files(job);
  for (const auto& file : {job.report, job.preview, job.snapshot}) {
    if (std::error_code ignored; exists(file, ignored)) files.push_back(file);
  }
  return files;
}

}  // namespace recon::app
