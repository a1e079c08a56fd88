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

bool makes_series(const Job& job) {
  const io::FrameSettings& frames = job.settings.frames;
  return frames.views && !job.is_frame && (!frames.index || io::VolumeName::has_number(job.output));
}

Job job_of_frame(Job series, Index frame) {
  if (frame != series.settings.frames.index.value_or(0)) series.preview.clear();
  series.settings.frames.index = frame;
  series.is_frame = true;
  series.output = io::VolumeName::of_frame(series.output, frame);
  series.report.clear();
  series.snapshot.clear();
  return series;
}

std::vector<std::filesystem::path> existing_volume_files(const Job& job, Index first_frame) {
  const bool compress = job.settings.output.compress;
  if (!makes_series(job)) return io::VolumeName(job.output, compress).existing_files();
  const auto files_of = [&](Index frame) {
    return io::VolumeName(io::VolumeName::of_frame(job.output, frame), compress).existing_files();
  };
  if (const auto chosen = job.settings.frames.index) return files_of(*chosen);
  constexpr Index kLongestGap = 100;
  std::vector<std::filesystem::path> files;
  for (Index frame = first_frame, last = frame; frame < last + kLongestGap; ++frame) {
    const auto own = files_of(frame);
    if (!own.empty()) last = frame;
    std::ranges::copy(own, back_inserter(files));
  }
  return files;
}

std::vector<std::filesystem::path> existing_outputs(const Job& job) {
  std::vector<std::filesystem::path> files = existing_volume_files(job);
  for (const auto& file : {job.report, job.preview, job.snapshot}) {
    if (std::error_code ignored; exists(file, ignored)) files.push_back(file);
  }
  return files;
}

}  // namespace recon::app
